"""Colour source lines with Pygments."""

import posixpath
from collections.abc import Sequence
from functools import lru_cache

from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.util import ClassNotFound

from keepcoding.dashboard.page_context import Json
from keepcoding.domain.text import printable

# Lexers are slow, and some take far longer than linear time on a long line of generated code.
_MAX_COLUMNS = 400
_MAX_CHARACTERS = 60_000
_FORMATTER = HtmlFormatter(nowrap=True, classprefix="t-")


def coloured(lines: Sequence[Json], path: str) -> list[Markup]:
    """Return the HTML of each line's `text`. In a diff, each side of each hunk is read as code of its own."""
    name = posixpath.basename(path)
    html = [escape(printable(line["text"])) for line in lines]
    if sum(map(len, html)) > _MAX_CHARACTERS:
        return html
    hunks: list[list[int]] = [[]]
    for index, line in enumerate(lines):
        if line.get("kind") == "note" or line.get("skipped"):
            hunks.append([])
        if line.get("kind") != "note" and len(line["text"]) <= _MAX_COLUMNS:
            hunks[-1].append(index)
    for hunk in hunks:
        has_old_side = any(lines[index].get("kind") == "removed" for index in hunk)
        for other_side in ("added", "removed") if has_old_side else ("removed",):
            side = [index for index in hunk if lines[index].get("kind") != other_side]
            source = "".join(printable(lines[index]["text"]) + "\n" for index in side)
            for index, markup in zip(side, _highlighted(name, source), strict=False):
                html[index] = markup
    return html


@lru_cache(maxsize=2000)
def _highlighted(name: str, source: str) -> list[Markup]:
    """Return nothing where the language is unknown, or where its lexer has lost or added a line."""
    if not (lexer := source and _lexer_for(name)):
        return []
    lines = highlight(source, lexer, _FORMATTER).split("\n")[:-1]
    return list(map(Markup, lines)) if len(lines) == source.count("\n") else []


def _lexer_for(name: str) -> Lexer | None:
    """A search takes milliseconds, so files with the same suffix share one."""
    suffix = posixpath.splitext(name)[1]
    return _lexer_named(f"file{suffix}" if suffix not in ("", ".txt") else name)


@lru_cache(maxsize=200)
def _lexer_named(name: str) -> Lexer | None:
    try:
        return get_lexer_for_filename(name, stripnl=False)
    except ClassNotFound:
        return None
