"""Parse Spec Kit and OpenSpec `tasks.md` files and plain checklists: headings with `- [ ]` items under them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from markdown_it import MarkdownIt

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.text import counted, one_line
from keepcoding.workflow.plans.importing.task_list import Format, ImportedTask, TaskGroup, TaskList, no_tasks

MAX_LINES = 20_000
MAX_CHARACTERS = 1_000_000

_FRONT_MATTER = re.compile(r"\A\s*---\n(?=[\w-]+:).*?\n---\n", re.DOTALL)
_COMMENT = re.compile(r"(`[^`\n]+`)|<!--(?:(?!<!--).)*?-->", re.DOTALL)  # in a code span, it is text
# What a web page, a word processor or a terminal leaves in copied text.
_ODD_SPACE = re.compile(r"[\xa0\u2000-\u200a\u202f\u3000]")
_INVISIBLE = re.compile(r"[\u200b\ufeff]|\x1b\[[\d;]*m")
_LOOSE_BOX = re.compile(
    r"^( *+|\t*+)(?:([-*+]|\d+[.)])|[\u2022\u25e6\u2013])?( *+)"
    r"(?:\[ *+([xX\u2713\u2714]?)\ufe0f? *+\](?![(\[:])|([\u2610-\u2612]))",
    re.MULTILINE,
)
_STRAY_BOX = re.compile(r"^[>|].*\[ \]", re.MULTILINE)
_BOX = re.compile(r"\[([ xX~/-]?)\](?![(\[:])\s*(\S.*)", re.DOTALL)
_SPEC_KIT_ID = re.compile(r"[*\[]*T\d{2,}", re.IGNORECASE)
_OPENSPEC_ID = re.compile(r"\**\d+\.\d+")
_NUMBERING = re.compile(
    r"(?:(?:final )?(?:phase|step|stage)(?: \d[\w.]*| [A-Z]\b)?\s*[-:.\u2013\u2014]"
    r"|\d+(?:\.\d+)*[.):]|\d+(?:\.\d+)+)\s+",
    re.IGNORECASE,
)
_STORY = re.compile(r"user story \d+\s*[-:\u2013\u2014]?\s*", re.IGNORECASE)
_LABEL = re.compile(
    r"^\*\*(?:story )?(goal|purpose|independent test)(?: criteria)?(?:\*\*:|:\*\*)(.+(?:\n(?!\*\*).+)*)",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(eq=False)
class _Heading:
    text: str
    level: int
    labels: dict[str, str] = field(default_factory=dict)


_TaskWithHeadings = tuple[ImportedTask, tuple[_Heading, ...]]  # with the headings above it, outermost first


def read_markdown(text: str) -> TaskList:
    if len(text) > MAX_CHARACTERS or text.count("\n") > MAX_LINES:
        message = f"A Markdown task list has at most {MAX_LINES:,} lines and {MAX_CHARACTERS:,} characters."
        raise RefusedError("too-large", message, "Split it, and import one part at a time.")
    text = _normalise(text)
    placed = list(_tasks(text))
    if not placed:
        raise no_tasks("no line is a `- [ ]` item")
    kind, left_out = _format_of([task for task, _ in placed]), []
    if strays := len(_STRAY_BOX.findall(text)):
        left_out.append(f"{counted(strays, 'line')} with `[ ]` in a table or a quotation")
    if kind == "spec-kit":  # its closing checklists are about the document, not the work
        working = {above for task, above in placed if _SPEC_KIT_ID.match(task.text)}
        if others := sum(above not in working for _, above in placed):
            left_out.append(f"{counted(others, 'checklist item')} under headings with no numbered task")
        placed = [(task, above) for task, above in placed if above in working]

    sections = _sections(placed)
    if kind == "checklist" and len(sections) == 1:
        groups = [
            TaskGroup(str(number), _plain(task.text), [task]) for number, (task, _) in enumerate(placed)
        ]
    else:
        groups = [
            _group(str(number), heading, tasks) for number, (heading, tasks) in enumerate(sections.items())
        ]
    headings = sections if len(sections) == len(groups) else [None] * len(groups)
    _link_dependencies(
        groups, [bool(kind == "spec-kit" and each and _STORY.search(each.text)) for each in headings]
    )
    return TaskList(kind, _title(placed), groups, left_out)


def _title(placed: list[_TaskWithHeadings]) -> str:
    """Return the heading that is above every task, unless it names a phase."""
    top = placed[0][1][:1]
    if not top or any(above[:1] != top for _, above in placed) or _NUMBERING.match(top[0].text):
        return ""
    return re.sub(r"(?i)^(?:implementation )?tasks\b\s*[-:]?\s*", "", _plain(top[0].text))


def _normalise(text: str) -> str:
    """Rewrite near-Markdown checkboxes, such as `-[ ]` or `• [✓]`, so that no task is missed."""

    def item(box: re.Match[str]) -> str:
        indent, bullet, gap, tick, ballot_box = box.groups()
        is_done = tick or ballot_box in ("\u2611", "\u2612")
        return f"{indent}{bullet or '-'}{gap or ' '}[{'x' if is_done else ' '}]"

    text = _ODD_SPACE.sub(" ", _INVISIBLE.sub("", text))
    return _LOOSE_BOX.sub(item, _COMMENT.sub(r"\1", _FRONT_MATTER.sub("", text)))


def _tasks(text: str) -> Iterator[_TaskWithHeadings]:
    """Yield the top-level tasks. An item with no checkbox, or a later paragraph, is a detail of the task above it."""
    parser = MarkdownIt("zero", {"maxNesting": 100}).enable(["heading", "lheading", "list", "fence", "hr"])
    above: tuple[_Heading, ...] = ()
    items: list[ImportedTask | None] = []  # for each open list item, the task that it belongs to
    heading_task: ImportedTask | None = None  # a task written as a heading, `### T001 ...`
    heading_level, starts_item = 0, False
    for opening, token in pairwise(parser.disable("inline").parse(text)):
        if opening.type == "list_item_open":
            items.append(items[-1] if items else heading_task)
            starts_item = True
        elif opening.type == "list_item_close":
            items.pop()
        if token.type != "inline":
            continue
        content, owner = token.content.strip(), items[-1] if items else heading_task
        box = _BOX.match(content)
        task = ImportedTask(box[2], box[1].lower() == "x") if box else ImportedTask(content)
        if opening.type == "heading_open" and not items:
            level = int(opening.tag[1])
            if heading_task and level > heading_level:
                continue
            above = tuple(each for each in above if each.level < level)
            heading_task, heading_level = task if _SPEC_KIT_ID.match(task.text) else None, level
            if heading_task:
                yield heading_task, above
            else:
                above += (_Heading(content, level),)
        elif box and items and starts_item:
            items[-1] = task
            if owner:
                owner.subtasks.append(task)
            else:
                yield task, above
        elif owner:
            owner.text += f"\n{content}"
        elif above:
            above[-1].labels |= {label.lower(): value.strip() for label, value in _LABEL.findall(content)}
        starts_item = False


def _format_of(tasks: list[ImportedTask]) -> Format:
    if 3 * sum(bool(_SPEC_KIT_ID.match(task.text)) for task in tasks) >= len(tasks):
        return "spec-kit"
    numbered = sum(bool(_OPENSPEC_ID.match(task.text)) for task in tasks)
    return "openspec" if 2 * numbered >= len(tasks) else "checklist"


def _sections(placed: list[_TaskWithHeadings]) -> dict[_Heading | None, list[ImportedTask]]:
    """Group tasks by their outermost numbered heading, or else by the first heading level that separates them."""
    depth = next((depth for depth in range(1, 7) if len({above[:depth] for _, above in placed}) > 1), 6)
    sections: dict[_Heading | None, list[ImportedTask]] = {}
    for task, above in placed:
        numbered = next((each for each in above if _NUMBERING.match(each.text.lstrip("*"))), None)
        sections.setdefault(numbered or next(reversed(above[:depth]), None), []).append(task)
    return sections


def _group(key: str, heading: _Heading | None, tasks: list[ImportedTask]) -> TaskGroup:
    if heading is None:
        return TaskGroup(key, _plain(tasks[0].text), tasks)
    title = _STORY.sub("", _plain(heading.text)) or _plain(heading.text)
    title = re.sub(r"(?i)\s*\(priority:? P\d+\).*|\s*\[US\d+\]", "", title)
    labels = heading.labels
    purpose = labels.get("goal") or labels.get("purpose", "")
    return TaskGroup(key, title, tasks, purpose, labels.get("independent test", ""))


def _link_dependencies(groups: list[TaskGroup], is_story: list[bool]) -> None:
    """Make each group depend on the one before. Consecutive user stories do not depend on each other."""
    before: list[str] = []
    stories: list[str] = []
    for group, story in zip(groups, is_story, strict=True):
        if story:
            group.needs = before
            stories.append(group.key)
        else:
            group.needs, before, stories = stories or before, [group.key], []


def _plain(text: str) -> str:
    line = one_line(text.partition("\n")[0].replace("**", ""), 200)
    numbering = _NUMBERING.match(line)
    return line[numbering.end() :] if numbering else line
