"""Write GitHub's Markdown within a size limit, and escape the text of other people."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from keepcoding.domain.text import one_line

_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "|": "&#124;"})
_SYNTAX = re.compile(r"[\\`*\[\]~$]|(?<![^\W_])_|_(?![^\W_])|^[-+#=]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])")
# GitHub finds mentions, issue references and links in the rendered text, where escapes are already undone.
_FOUND_AFTER_RENDERING = re.compile(r"@|(?<!&)#(?=\d)|\bGH-(?=\d)|:(?=//)|\bwww(?=\.)", re.IGNORECASE)
_ZERO_WIDTH_SPACE = "&#8203;"


def text(words: str, limit: int = 400) -> str:
    """Return one escaped line that is safe in a paragraph, a list item or a table cell."""
    line = _SYNTAX.sub(r"\\\g<0>", one_line(words, limit).translate(_ENTITIES))
    return _FOUND_AFTER_RENDERING.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", _LIST_NUMBER.sub(r"\1\\\2", line))


def code(words: str, limit: int = 200) -> str:
    """Return a code span. Spans have no escapes, so text that would need one is shown as plain text."""
    line = one_line(words, limit)
    return text(words, limit) if not line or re.search(r"[`|<>@\\]|#\d", line) else f"`{line}`"


def prose(words: str, limit: int = 400) -> str:
    """Escape like `text`, but show what is in backticks as code, as the gates' messages expect."""
    parts = re.split(r"(?<!\S)`([^`]+)`(?![^\s.,:;)])", one_line(words, limit))
    shown = (code(part) if number % 2 else text(part, limit) for number, part in enumerate(parts))
    return re.sub(r"(?<=`) (?=[.,:;](?: |$))", "", " ".join(filter(None, shown)))


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


class Section(NamedTuple):
    title: str
    lines: Sequence[str]
    columns: Sequence[str] = ()
    weight: int = 1  # its share of the room, when not everything fits

    def render(self, max_lines: int) -> str:
        shown = self.lines[: max_lines * self.weight]
        header = [row(*self.columns), row(*("---" for _ in self.columns))] if self.columns else []
        more = len(self.lines) - len(shown)
        rest = ["", f"And {more:,} more, left out for length."] if more else []
        return "\n".join([f"## {self.title}", "", *header, *shown, *rest])


def fit_to_size(opening: str, sections: Sequence[Section], closing: str, max_bytes: int) -> str:
    """Join the document, dropping lines from the ends of the longest sections until it fits."""
    max_lines = min(max(len(section.lines) for section in sections), max_bytes // 16)
    while True:
        rendered = [section.render(max_lines) for section in sections if section.lines]
        document = "\n\n".join([opening, *rendered, closing]) + "\n"
        if len(document.encode()) <= max_bytes or max_lines == 0:
            return document
        max_lines = max_lines * 7 // 8
