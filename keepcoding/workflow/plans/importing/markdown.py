"""Group a Markdown plan into phases: a Spec Kit, OpenSpec or Kiro task list, a checklist, or only headings."""

import re
from collections.abc import Iterator
from itertools import chain

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.text import one_line
from keepcoding.workflow.plans.importing.ordering import link_groups
from keepcoding.workflow.plans.importing.outline import SPEC_KIT_ID, TaskSection, read_outline
from keepcoding.workflow.plans.importing.task_list import (
    Format,
    ImportedTask,
    TaskGroup,
    TaskList,
    flattened,
    no_tasks,
)

MAX_LINES = 20_000
MAX_CHARACTERS = 1_000_000

_STRAY_BOX = re.compile(r"^[>|].*\[[ xX]\](?!`).*", re.MULTILINE)
_OPENSPEC_ID = re.compile(r"\**\d+\.\d+")
_TASK_NUMBER = re.compile(r"\**(\d+(?:\.\d+)*)[.)]?\s")
_NUMBERING = re.compile(
    r"[^\w`]*(?:(?:final )?(?:phase|step|stage|task|milestone)"
    r"(?:(?: \d[\w.]*| [A-Z]\b)?\s*[-:.\u2013\u2014]| \d[\w.]*)|\d+(?:\.\d+)*[.):]|\d+(?:\.\d+)+)(?:\s+|$)",
    re.IGNORECASE,
)
_STORY = re.compile(r"user story \d+\s*[-:\u2013\u2014]?\s*", re.IGNORECASE)
_PRIORITY = re.compile(r"\s*\(priority:? P\d+\).*|\s*\[US\d+\]", re.IGNORECASE)
_LABEL = r"(?im)^\*\*(?:{})(?:\*\*:|:\*\*)(.+(?:\n(?!\*\*).+)*)"
# Headings of sections that describe the work, and are no part of it unless they have checkboxes.
_FILES = re.compile(r"(?i)(?:\w+ )?files?(?: to \w+.*| structure| changed| affected| map)?\W*")
_VERIFICATION = re.compile(
    r"(?i)(?:verification(?: \w+)?|validation|(?:acceptance|success) criteria|done when|test plan)\W*"
)
_TESTING = re.compile(r"(?i)(?:how to )?(?:test(?:s|ing)?|verify|verification)(?: \w+)?\W*")
_BACKGROUND = re.compile(
    r"(?i)(?:\w+ )?(?:overview|purpose|context|background|summary|goals?|non-goals|motivation|problem|notes?"
    r"|risks?|scope|questions|references|assumptions|constraints|dependencies|decisions|architecture|considerations"
    r"|out of scope|current state)\W*"
)


def read_markdown(text: str) -> TaskList:
    if len(text) > MAX_CHARACTERS or text.count("\n") > MAX_LINES:
        message = f"A Markdown task list has at most {MAX_LINES:,} lines and {MAX_CHARACTERS:,} characters."
        raise RefusedError("too-large", message, "Split it, and import one part at a time.")
    sections = read_outline(text)
    for section in sections:
        section.entries = _nested_by_number(section.entries)
    kind, title = _format_of([task for each in sections for task in each.tasks]), _title_section(sections)
    phases = _phase_sections(sections, kind, title)
    if not phases:
        raise no_tasks("it has no `- [ ]` item, and no heading of a step")

    (heading, members), *others = phases.items()
    if not others and kind != "spec-kit" and not _is_numbered(heading) and (items := _items_of(members)):
        labels, in_draft = [task.headline for task in items], set()
        groups = [TaskGroup(str(number), _plain(task.text), [task]) for number, task in enumerate(items)]
    else:
        labels, in_draft = [each.heading for each in phases], {*phases, *chain(*phases.values())}
        groups = [_group(str(number), *phase) for number, phase in enumerate(phases.items())]

    used = {id(task) for group in groups for task in flattened(group.tasks)}
    rest = {
        each: entries
        for each in sections
        if (entries := [one for one in each.entries if id(one) not in used])
    }
    left_out = [
        f"A checkbox in a table or a quotation: {one_line(line)}" for line in _STRAY_BOX.findall(text)
    ]
    left_out += link_groups(groups, labels, [entry.text for entries in rest.values() for entry in entries])
    left_out += _unused(rest, sections, in_draft | {title})
    files = "\n".join(entry.text for each in rest if _is_under(each, _FILES) for entry in rest[each])
    checks = (each for each in rest if _is_under(each, _VERIFICATION) or _is_under(each, _TESTING))
    verification = [entry for each in checks for entry in rest[each]]
    return TaskList(kind, _goal(title), groups, left_out, files, verification)


def _nested_by_number(entries: list[ImportedTask]) -> list[ImportedTask]:
    """Move task 2.1 under task 2, where a list does not indent it."""
    nested, parent, prefix = [], None, ""
    for entry in entries:
        number = _TASK_NUMBER.match(entry.text) if entry.status != "note" else None
        if parent and number and number[1].startswith(prefix):
            parent.subtasks.append(entry)
        else:
            nested.append(entry)
            parent, prefix = (entry, f"{number[1]}.") if number else (None, "")
    return nested


def _format_of(tasks: list[ImportedTask]) -> Format:
    if tasks and 3 * sum(bool(SPEC_KIT_ID.match(task.text)) for task in tasks) >= len(tasks):
        return "spec-kit"
    numbered = sum(bool(_OPENSPEC_ID.match(task.text)) for task in tasks)
    return "openspec" if tasks and 2 * numbered >= len(tasks) else "checklist"


def _title_section(sections: list[TaskSection]) -> TaskSection:
    """Return the section whose heading is above all the rest, or else the one before any heading."""
    tops = [each for each in sections[1:] if not each.above]
    is_title = tops and all(each.level > tops[0].level for each in tops[1:]) and not _is_numbered(tops[0])
    return tops[0] if is_title and not sections[0].tasks else sections[0]


def _goal(title: TaskSection) -> str:
    named = re.sub(
        r"(?i)^(?:implementation )?(?:tasks|plan)\b\s*[-:]?\s*| implementation plan$",
        "",
        _plain(title.heading),
    )
    return ": ".join(filter(None, [named, _label("goal", title.entries)]))


def _phase_sections(
    sections: list[TaskSection], kind: Format, title: TaskSection
) -> dict[TaskSection, list[TaskSection]]:
    """Group sections by their outermost numbered heading, or else by the first heading level that separates them."""
    work = _work_sections(sections, kind, title)
    depth = next((depth for depth in range(1, 7) if len({each.path[:depth] for each in work}) > 1), 6)
    owners = {
        each: next(filter(_is_numbered, each.path), None) or next(reversed(each.path[:depth]), each)
        for each in work
    }
    headings = set(owners.values())
    phases: dict[TaskSection, list[TaskSection]] = {}
    for section in sections:
        enclosing = (each for each in reversed(section.path) if each in headings and each is not title)
        if owner := owners.get(section) or next(enclosing, None):
            phases.setdefault(owner, []).append(section)
    return phases


def _work_sections(sections: list[TaskSection], kind: Format, title: TaskSection) -> list[TaskSection]:
    if kind == "spec-kit":  # its closing checklists are about the document, not the work
        return [each for each in sections if any(SPEC_KIT_ID.match(task.text) for task in each.tasks)]
    boxed = [each for each in sections if each.tasks]
    prose = [
        each
        for each in sections
        if not each.tasks
        and not any(_is_under(each, names, title) for names in (_BACKGROUND, _FILES, _VERIFICATION))
    ]
    # A step with no checkbox counts if it is on the level of the steps that have them.
    levels = {above.level for each in boxed for above in each.path if _is_numbered(above)}
    steps = [each for each in prose if _is_numbered(each) and (not levels or each.level in levels)]
    if boxed or steps:
        return boxed + steps
    parents = {above for each in sections for above in each.above}
    below_title = [
        each for each in prose if each.level and each is not title and (each.entries or each not in parents)
    ]
    is_a_list = title.list_items and not _BACKGROUND.fullmatch(_plain(title.heading))
    return below_title or ([title] if is_a_list else [])


def _items_of(sections: list[TaskSection]) -> list[ImportedTask]:
    """Return the tasks of a plan with one section. Where it has no checkboxes, its list items become tasks."""
    if tasks := [task for each in sections for task in each.tasks]:
        return tasks
    items = [item for each in sections for item in each.list_items]
    for item in items:
        item.text, item.status = item.text.removeprefix("- "), "open"
    return items


def _group(key: str, heading: TaskSection, members: list[TaskSection]) -> TaskGroup:
    entries = [] if heading not in members else list(heading.entries)
    for section in members:
        if section is not heading:
            entries += [ImportedTask(f"{section.heading}:", "note"), *section.entries]
    named = _plain(heading.heading) if heading.level else _plain(entries[0].text)
    title = _PRIORITY.sub("", _STORY.sub("", named) or named)
    done_when = _label("independent test(?: criteria)?", entries)
    if not any(each.tasks for each in members):
        entries = [ImportedTask(heading.heading, "done" if heading.is_ticked else "open", entries)]
    elif _PRIORITY.search(named) or re.match(r"(?i)\W*task\b", heading.heading):
        entries.insert(0, ImportedTask(heading.heading, "note"))
    return TaskGroup(key, title, entries, done_when)


def _unused(
    rest: dict[TaskSection, list[ImportedTask]], sections: list[TaskSection], known: set[TaskSection]
) -> Iterator[str]:
    """Name each heading, text and task that is in no phase. The headings of the `known` sections are in the draft."""
    for section in sections:
        entries, place = rest.get(section, []), f"`{one_line(section.heading, 80) or 'the top'}`"
        if notes := " ".join(entry.text for entry in entries if entry.status == "note").strip():
            yield f"Text under {place}: {one_line(notes)}"
        elif any(entry.code_blocks for entry in entries):
            yield f"Code under {place}"
        elif section.level and section not in known and not entries:
            yield f"The heading {place}"
        for task in flattened(entry for entry in entries if entry.status != "note"):
            yield f"Under {place}, which has no numbered task: {one_line(task.headline)}"


def _is_numbered(section: TaskSection) -> bool:
    return bool(_NUMBERING.match(section.heading.replace("**", "")))


def _is_under(section: TaskSection, names: re.Pattern[str], title: TaskSection | None = None) -> bool:
    """Return whether a heading above the section, or its own, has such a name. `Step 3: Notes` is still a step."""
    headings = (each.heading.replace("**", "") for each in section.path if each is not title)
    return any(names.fullmatch(heading.lstrip("0123456789.) ")) for heading in headings)


def _label(names: str, entries: list[ImportedTask]) -> str:
    found = (re.search(_LABEL.format(names), entry.text) for entry in entries if entry.status == "note")
    return next((each[1].strip() for each in found if each), "")


def _plain(text: str) -> str:
    line = one_line(text.partition("\n")[0].replace("**", ""), 200)
    numbering = _NUMBERING.match(line)
    return (line[numbering.end() :] if numbering else "") or line
