"""Turn the captures of a language's query into the facts of a file.

A query captures `@definition.KIND`, `@scope.*` (qualifies the names inside it), `@local` (hides them),
`@import`, `@unread` (its names are bindings, not uses), `@bases`, `@name`, `@string`, `@text` and `@test`.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from keepcoding.ecosystems.parsing.facts import FUNCTION_KINDS, Definition, Header, Outline, Uses
from keepcoding.ecosystems.parsing.syntax import COMPUTED, RepairedSource, Span, Syntax

Captures = dict[str, list[Node]]

_TYPES = ("class", "struct", "interface", "trait", "scope.type")
_HOLDERS = (*_TYPES, "module", "scope.namespace")
# Where one node is captured twice, the first of these wins.
_PRECEDENCE = {"function": 0, "declaration": 0, "variable": 2, "local": 3}
_NAME_IN_STRING = re.compile(rb"[A-Za-z_][\w.:]{0,200}")
_WORD = re.compile(rb"[A-Za-z_]\w*")
_OPENING, _DOT = b"(."


class DefinitionNode(NamedTuple):
    """A definition with its node in the syntax tree."""

    name: str
    kind: str
    node: Node
    name_span: Span
    span: Span
    lines: Span


def definitions_in(captures: Captures, syntax: Syntax) -> list[DefinitionNode]:
    """Return the definitions in file order. Anything defined inside a function counts as part of that function."""
    unread = {node.id for node in captures.get("unread", ())}
    found: list[DefinitionNode] = []
    around: list[tuple[int, str, str]] = []  # end, kind, qualified name
    for node, kind in _candidates(captures):
        while around and around[-1][0] <= node.start_byte:
            around.pop()
        _, outer_kind, outer_name = around[-1] if around else (0, "module", "")
        if outer_kind not in _HOLDERS or node.id in unread:
            continue
        name_node = None if kind == "local" else syntax.name_node(node)
        if name_node is None:
            around.append((node.end_byte, "local", ""))
            continue
        name = syntax.name(node, name_node)
        if kind == "function" and (outer_kind in _TYPES or "." in name):
            kind = "method"
        name = f"{outer_name}.{name}" if outer_name else name
        around.append((node.end_byte, kind, name))
        if not kind.startswith("scope."):
            first, last = syntax.extent(node)
            (first_row, _), (last_row, last_column) = first.start_point, last.end_point
            lines = (first_row + 1, last_row + bool(last_column))
            found.append(
                DefinitionNode(
                    name, kind, node, name_node.byte_range, (first.start_byte, last.end_byte), lines
                )
            )
    return found


def _candidates(captures: Captures) -> list[tuple[Node, str]]:
    candidates = [
        (node, capture.removeprefix("definition."))
        for capture, nodes in captures.items()
        if capture.startswith(("definition.", "scope.", "local"))
        for node in nodes
    ]
    candidates.sort(key=lambda each: (each[0].start_byte, -each[0].end_byte, _PRECEDENCE.get(each[1], 1)))
    return candidates


def extract(
    source: bytes, repaired: RepairedSource, captures: Captures, syntax: Syntax
) -> tuple[Header, Outline]:
    found = definitions_in(captures, syntax)
    mentions = _Mentions(source, repaired, captures, found)
    *own_spans, top_level_spans = _own_spans(found, len(source))
    definitions = [
        Definition(
            each.name,
            each.kind,
            *each.lines,
            mentions.within(spans),
            syntax.is_implicit(each.node, each.name.rpartition(".")[2]),
            syntax.is_private(each.node),
            syntax.caching(source[slice(*each.span)]) if each.kind in FUNCTION_KINDS else "",
        )
        for each, spans in zip(found, own_spans, strict=True)
    ]
    nodes = sorted(captures.get("import", ()), key=lambda node: node.start_byte)
    imports = dict.fromkeys(each for node in nodes for each in syntax.imports(node))
    imports.update(dict.fromkeys([*syntax.imports_in_text(source), *repaired.imports]))
    header = Header(
        [each for each in imports if each.module],
        symbol_count=len({each.name for each in found}),
        has_tests="test" in captures,
        computes_imports=COMPUTED in imports,
    )
    return header, Outline(definitions, mentions.within(top_level_spans), count_lines(source))


def count_lines(source: bytes) -> int:
    return source.count(b"\n") + (source[-1:] not in b"\n")


def _own_spans(found: list[DefinitionNode], size: int) -> list[list[Span]]:
    """Return the byte ranges of each definition, and last of the file, without the definitions nested in it."""
    owned: list[list[Span]] = [[] for _ in range(len(found) + 1)]
    around = [(len(found), size + 1)]
    position = 0
    for index, (start, end) in enumerate([*(each.span for each in found), (size, size)]):
        while around[-1][1] <= start:
            closed, closed_at = around.pop()
            owned[closed].append((position, closed_at))
            position = closed_at
        owned[around[-1][0]].append((position, start))
        position = start
        around.append((index, end))
    return owned


class _Mentions:
    """Every name in a file, in order. The byte after a name gives its role, which is faster than a query."""

    def __init__(
        self, source: bytes, repaired: RepairedSource, captures: Captures, found: list[DefinitionNode]
    ) -> None:
        self._source = source + b"\n"
        spans = {node.byte_range for node in captures.get("name", ())}
        spans.difference_update(each.name_span for each in found)
        spans.update(self._words_in_text(captures))
        if repaired.hidden:  # The placeholders that replace hidden tokens are not names.
            spans = {span for span in spans if source[slice(*span)] == repaired.parsable[slice(*span)]}
            spans.update(repaired.names)
        self._spans = sorted(spans)
        for node in captures.get("unread", ()):
            del self._spans[self._slice(node.byte_range)]
        self._bases = sorted(
            span for node in captures.get("bases", ()) for span in self._spans[self._slice(node.byte_range)]
        )

    def within(self, spans_to_read: list[Span]) -> Uses:
        source = self._source
        bases, calls, values, qualifiers = roles = list[set[bytes]]([set(), set(), set(), set()])
        for span in spans_to_read:
            for start, end in self._spans[self._slice(span)]:
                after = source[end]
                (calls if after == _OPENING else qualifiers if after == _DOT else values).add(
                    source[start:end]
                )
            first, last = (bisect_left(self._bases, (position,)) for position in span)
            bases.update(source[start:end] for start, end in self._bases[first:last])
        return Uses(*[f" {b' '.join(sorted(words)).decode()} " if words else "" for words in roles])

    def _slice(self, span: Span) -> slice:
        return slice(bisect_left(self._spans, (span[0],)), bisect_left(self._spans, (span[1],)))

    def _words_in_text(self, captures: Captures) -> Iterator[Span]:
        """Yield the words in macros, and in strings that look like names, since code may look a name up."""
        strings = [node.byte_range for node in captures.get("string", ())]
        named = [span for span in strings if _NAME_IN_STRING.fullmatch(self._source, *span)]
        for span in (*named, *(node.byte_range for node in captures.get("text", ()))):
            for word in _WORD.finditer(self._source, *span):
                yield word.span()
