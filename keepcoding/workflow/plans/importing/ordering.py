"""Find which groups of a Markdown plan wait for which: by their order, and by words such as "depends on T012"."""

import re
from collections.abc import Iterator

from keepcoding.domain.text import one_line
from keepcoding.workflow.plans.importing.task_list import TaskGroup, flattened

_REFERENCE = re.compile(
    r"\b(?:(?P<kind>T(?=\d\d)|US|user story |phase |step |stage |task |milestone )|(?<![\w.]))"
    r"(?P<number>\d+(?:\.\d+)*)\b",
    re.IGNORECASE,
)
_DEPENDENCY = re.compile(
    r"(?<!no )(?<!not )\b(?:depends(?: on)?|depend on|dependenc(?:y|ies)(?=\**:)|blocked by"
    r"|(?P<loose>requires|after)(?= (?:T\d|US\d|(?:user story|phase|step|task)s? \d)))[*_:\s]*"
    r"(?P<targets>(?:(?!\b(?:parallel|before|but|can|may|not?|independent|blocks)\b)[^.;\u2014(\n]|\.\d)*)",
    re.IGNORECASE,
)
_ONLY_NUMBERS = re.compile(r"(?i)(?:(?:task|step|phase)s?|and|[\d.,&+#\s_*)])+")
_STORY = re.compile(r"user story \d+", re.IGNORECASE)

_Name = tuple[str, str]  # such as ("phase", "2"), or ("", "2") for a bare number


def link_groups(groups: list[TaskGroup], labels: list[str], other_text: list[str]) -> list[str]:
    """Set each group's dependencies, and return a note on each stated one that could not be followed.

    `labels` are the groups' headings as written, and `other_text` is what lies outside the groups.
    Each group's key is its position.
    """
    _follow_the_order(groups, labels)
    named: dict[_Name, TaskGroup] = {}
    for group, label in zip(groups, labels, strict=True):
        for name in [*_names(label, leading=True), *(each for each in _names(label) if each[0] == "us")]:
            named.setdefault(name, group)
            named.setdefault(("", name[1]), group)
    for group in groups:
        for task in flattened(group.tasks):
            for name in _names(task.headline, leading=True) if task.status != "note" else ():
                if name[0] != "step":  # steps are numbered within their task
                    named.setdefault(name, group)

    lines: list[tuple[TaskGroup | None, str]] = [(None, text) for text in other_text]
    lines += [
        (group, text) for group, label in zip(groups, labels, strict=True) for text in _texts(group, label)
    ]
    return list(dict.fromkeys(note for owner, text in lines for note in _link(owner, text, named)))


def _texts(group: TaskGroup, label: str) -> list[str]:
    return [label, *(task.text for task in flattened(group.tasks))]


def _follow_the_order(groups: list[TaskGroup], labels: list[str]) -> None:
    """Make each group follow the one before. Consecutive user stories do not follow each other."""
    before: list[str] = []
    stories: list[str] = []
    for group, label in zip(groups, labels, strict=True):
        if _STORY.search(label):
            group.follows = before
            stories.append(group.key)
        else:
            group.follows, before, stories = stories or before, [group.key], []


def _link(owner: TaskGroup | None, text: str, named: dict[_Name, TaskGroup]) -> Iterator[str]:
    for line in text.splitlines():
        for stated in _DEPENDENCY.finditer(line[:2000]):
            subject = owner or _group_named(next(_names(line[: stated.start()]), ("", "")), named)
            # A bare number is a task only where nothing else is said: not in "depends on Python 3".
            names = [
                name
                for name in _names(stated["targets"])
                if name[0] or _ONLY_NUMBERS.fullmatch(stated["targets"])
            ]
            targets = [_group_named(name, named) for name in names]
            if subject and stated["loose"]:  # "after Task 3" may only be a remark about later work
                targets = [each if each and int(each.key) <= int(subject.key) else None for each in targets]
            if subject:
                subject.needs += [each.key for each in targets if each and each is not subject]
            if not subject or not all(targets):
                yield f"A dependency that could not be followed: {one_line(line.removeprefix('- '))}"


def _group_named(name: _Name, named: dict[_Name, TaskGroup]) -> TaskGroup | None:
    return named.get(name) or (named.get(("", name[1])) if name[0] in ("task", "step", "phase") else None)


def _names(text: str, *, leading: bool = False) -> Iterator[_Name]:
    found = [_REFERENCE.match(text.lstrip("*[ "))] if leading else _REFERENCE.finditer(text)
    for each in filter(None, found):
        yield (each["kind"] or "").strip().lower().replace("user story", "us"), each["number"]
