"""Split Markdown into sections, each with its tasks and the text around them."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from keepcoding.workflow.plans.importing.task_list import ImportedTask

SPEC_KIT_ID = re.compile(r"[*\[]*T\d{2,}", re.IGNORECASE)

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
_BOX = re.compile(r"\[([xX]|[^\w\]]?)\](?![(\[:])(\\?\*(?=\s))?\s*(\S.*)", re.DOTALL)
# Such a paragraph is about its section, even where it follows a task.
_SECTION_LABEL = re.compile(
    r"\*\*(?:checkpoint|(?:story )?goal|purpose|independent test|files?)\b", re.IGNORECASE
)


@dataclass(eq=False)
class TaskSection:
    heading: str
    level: int
    above: tuple["TaskSection", ...] = ()  # outermost first
    entries: list[ImportedTask] = field(default_factory=list)
    list_items: list[ImportedTask] = field(default_factory=list)  # the entries that are plain list items
    is_ticked: bool = False

    @property
    def path(self) -> tuple["TaskSection", ...]:
        return (*self.above, self) if self.level else ()

    @property
    def tasks(self) -> list[ImportedTask]:
        return [entry for entry in self.entries if entry.status != "note"]


def read_outline(text: str) -> list[TaskSection]:
    """Return the sections in order. The first has level 0, and holds what comes before any heading."""
    parser = MarkdownIt("zero", {"maxNesting": 100}).enable(["heading", "lheading", "list", "fence", "hr"])
    reader = _OutlineReader()
    for token, following in pairwise([*parser.parse(_normalise(text)), Token("end", "", 0)]):
        reader.read(token, following.content.strip())
    return reader.sections


class _OutlineReader:
    def __init__(self) -> None:
        self.sections = [TaskSection("", 0)]
        self._items: list[ImportedTask | None] = []  # for each open list item, the entry that it belongs to
        self._starts_item = False
        self._last_task: ImportedTask | None = None  # takes the paragraphs that follow it
        self._heading_task: ImportedTask | None = None  # a task written as a heading, `### T001 ...`
        self._heading_level = 0

    def read(self, token: Token, text: str) -> None:
        if token.type == "list_item_open":
            self._items.append(self._items[-1] if self._items else None)
            self._starts_item = True
        elif token.type == "list_item_close":
            self._items.pop()
        elif token.type == "hr":
            self._last_task = None
        elif token.type == "fence":
            owner = (self._items[-1] if self._items else None) or self._add_note("")
            owner.code_blocks.append(token.content)
        elif token.type == "heading_open" and not self._items:
            self._read_heading(text, int(token.tag[1]))
        elif token.type in ("heading_open", "paragraph_open"):
            self._read_paragraph(text)
            self._starts_item = False

    def _read_heading(self, text: str, level: int) -> None:
        task, self._last_task = _as_task(text), None
        if self._heading_task and level > self._heading_level:
            self._heading_task.subtasks.append(task or ImportedTask(text, "note"))
            return
        above = tuple(each for each in self.sections[-1].path if each.level < level)
        task = task or ImportedTask(text)
        self._heading_task, self._heading_level = task if SPEC_KIT_ID.match(task.text) else None, level
        if self._heading_task:
            (above[-1] if above else self.sections[0]).entries.append(task)
        else:
            self.sections.append(TaskSection(task.text, level, above, is_ticked=task.status == "done"))

    def _read_paragraph(self, text: str) -> None:
        owner = self._items[-1] if self._items else None
        if self._items and self._starts_item and (task := _as_task(text)):
            self._items[-1] = task
            if parent := (owner if owner and owner.status != "note" else self._heading_task):
                parent.subtasks.append(task)
            else:
                self.sections[-1].entries.append(task)
                self._last_task = task
        elif owner:
            owner.text += f"\n{text}"
        elif self._items:
            self._items[-1] = note = self._add_note(f"- {text}")
            self.sections[-1].list_items.append(note)
        else:
            self._last_task = None if _SECTION_LABEL.match(text) else self._last_task
            self._add_note(text)

    def _add_note(self, text: str) -> ImportedTask:
        note, owner = ImportedTask(text, "note"), self._heading_task or self._last_task
        (owner.subtasks if owner else self.sections[-1].entries).append(note)
        return note


def _as_task(text: str) -> ImportedTask | None:
    """Read a checkbox. A mark other than a tick, and the star of an optional task, are kept as words."""
    if not (box := _BOX.match(text)):
        return None
    mark, star, (headline, newline, rest) = box[1].strip().lower(), box[2], box[3].partition("\n")
    headline += (" (optional)" if star else "") + (f" (marked [{mark}])" if mark not in ("", "x") else "")
    return ImportedTask(headline + newline + rest, "done" if mark == "x" else "open")


def _normalise(text: str) -> str:
    """Rewrite near-Markdown checkboxes, such as `-[ ]` or `• [✓]`, so that no task is missed."""

    def item(box: re.Match[str]) -> str:
        indent, bullet, gap, tick, ballot_box = box.groups()
        is_done = tick or ballot_box in ("\u2611", "\u2612")
        return f"{indent}{bullet or '-'}{gap or ' '}[{'x' if is_done else ' '}]"

    text = _ODD_SPACE.sub(" ", _INVISIBLE.sub("", text))
    return _LOOSE_BOX.sub(item, _COMMENT.sub(r"\1", _FRONT_MATTER.sub("", text)))
