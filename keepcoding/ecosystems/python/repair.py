"""Blank the valid Python that the grammar cannot read, so that the rest of the file is still understood."""

import ast
import re
import warnings
from collections.abc import Iterator
from itertools import accumulate

from keepcoding.ecosystems.parsing.syntax import Parses, RepairedSource, Span

_TYPE_PARAMETERS = re.compile(
    rb"^[ \t]*+(?:async |)(?:def|class|type) +\w+(\[(?:[^][]|\[[^][]*+\])*+\])", re.M
)
_WORD = re.compile(rb"[A-Za-z_]\w*")
_BACKSLASH_OR_BREAK = re.compile(rb"[\\\n]")


def repair(source: bytes, parses: Parses) -> RepairedSource | None:
    """The grammar lacks defaults of type parameters, and misreads some escapes and some continuation lines."""
    data = bytearray(source)
    hidden = [found.span(1) for found in _TYPE_PARAMETERS.finditer(source) if b"=" in found[1]]
    for span in hidden:
        _blank(data, span, b"[_]")
    try:
        with warnings.catch_warnings(action="ignore"):
            suspects = list(_suspect_expressions(bytes(data)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        suspects = []  # Either the file is broken, or it needs a later Python than ours.
    unreadable = [span for span in suspects if not parses(_in_a_block(source, span))]
    for spans in (unreadable, suspects):  # Some errors show only in their context.
        attempt = data.copy()
        for span in spans:
            _blank(attempt, span, b"(_)")
        if parses(bytes(attempt)):
            hidden = sorted([*hidden, *spans])
            names = [word.span() for span in hidden for word in _WORD.finditer(source, *span)]
            return RepairedSource(bytes(attempt), hidden, names)
    return None


def _suspect_expressions(source: bytes) -> Iterator[Span]:
    """Yield the outermost expressions that hold a backslash or a line break."""
    starts = [0, *accumulate(map(len, source.splitlines(keepends=True)))]
    pending: list[ast.AST] = [ast.parse(source.decode())]
    for node in pending:
        if not isinstance(node, ast.expr):
            pending += ast.iter_child_nodes(node)
        elif node.end_lineno and node.end_col_offset:
            span = (
                starts[node.lineno - 1] + node.col_offset,
                starts[node.end_lineno - 1] + node.end_col_offset,
            )
            if _BACKSLASH_OR_BREAK.search(source, *span):
                yield span


def _in_a_block(source: bytes, span: Span) -> bytes:
    line = source[source.rfind(b"\n", 0, span[0]) + 1 : span[0]]
    indent = line[: len(line) - len(line.lstrip())] or b" "
    return b"if _:\n%b(%b)\n%b_\n" % (indent, source[slice(*span)], indent)


def _blank(data: bytearray, span: Span, placeholder: bytes) -> None:
    """Replace a span by a name in brackets. Every line keeps its number."""
    start, end = span
    inside = re.sub(rb"[^\n]", b" ", data[start + 1 : end - 1]).replace(b" ", placeholder[1:2], 1)
    data[start:end] = placeholder[:1] + inside + placeholder[2:]
