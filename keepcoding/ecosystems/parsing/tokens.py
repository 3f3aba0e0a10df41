"""Reduce code to what it says, whatever its layout, comments, quotes, trailing commas and spare parentheses."""

import re
from bisect import bisect_left

from tree_sitter import Node

from keepcoding.ecosystems.parsing.syntax import Span, Syntax

_NODE, _LEAF = b"<", b"="
_CLOSERS = (")", "]", "}", ">")
_LOOPS = ("for_statement", "for_clause")


class TokenList:
    """The tokens of a tree, in order. Each carries its depth, so grouping counts even without brackets."""

    def __init__(self, source: bytes, root: Node, syntax: Syntax) -> None:
        self.directives: list[bytes] = []
        self._syntax = syntax
        self._synonyms = dict(syntax.synonyms)
        self._tokens: list[tuple[int, int, bytes]] = []  # position, depth, spelling
        # Not recursive: generated code nests deeper than Python's stack.
        pending = [(root, root.parent or root, 0)]
        while pending:
            node, parent, depth = pending.pop()
            if node.child_count == 0 or node.type in syntax.atoms:
                if spelling := syntax.normalize(node, parent):
                    self._tokens.append((node.start_byte, depth, _LEAF + spelling))
                continue
            children = self._meaningful(node)
            if node.type not in syntax.transparent:
                if (node.type, parent.type) in syntax.optional_when_empty and not node.named_child_count:
                    continue
                kind = self._synonyms.get(node.type, node.type).encode()
                self._tokens.append((node.start_byte, depth, _NODE + kind + _unclaimed_text(source, node)))
                depth += 1
            pending += [(child, node, depth) for child in reversed(children)]
        self._positions = [position for position, _, _ in self._tokens]

    def within(self, span: Span) -> list[bytes]:
        """Return the tokens of a span. Nodes that open at its start are left out, since they may enclose it."""
        first, last = (bisect_left(self._positions, edge) for edge in span)
        while first < last and self._positions[first] == span[0] and self._tokens[first][2].startswith(_NODE):
            first += 1
        tokens = self._tokens[first:last]
        return [b"%d%b" % (depth - tokens[0][1], spelling) for _, depth, spelling in tokens]

    def outside(self, spans: list[Span]) -> list[bytes]:
        cuts = [
            0,
            *(bisect_left(self._positions, edge) for span in spans for edge in span),
            len(self._tokens),
        ]
        kept = (self._tokens[first:last] for first, last in zip(cuts[::2], cuts[1::2], strict=True))
        return [b"%d%b" % (depth, spelling) for tokens in kept for _, depth, spelling in tokens]

    def _meaningful(self, node: Node) -> list[Node]:
        syntax, kind = self._syntax, node.type
        children = []
        for child in node.children:
            if not child.is_extra or child.is_error:
                children.append(child)
            elif syntax.directive and re.search(syntax.directive, child.text or b""):
                self.directives.append(child.text or b"")
        kinds = [child.type for child in children]
        last = len(kinds) - 1 - (bool(kinds) and kinds[-1] in _CLOSERS)
        is_trailing_comma = last > 0 and kinds[last] == "," and kinds[last - 1] not in (",", "[")
        if is_trailing_comma and (kind not in syntax.needs_its_comma or kinds.count(",") > 1):
            del children[last]
        optional = {"\n", *syntax.optional_tokens.get(kind, "")}
        if syntax.optional_semicolons and kind not in _LOOPS:
            optional.add(";")
        return [child for child in children if child.type not in optional]


def _unclaimed_text(source: bytes, node: Node) -> bytes:
    """Return the text of a node that belongs to none of its children, since it must still count."""
    edges = [node.start_byte, *(edge for child in node.children for edge in child.byte_range), node.end_byte]
    gaps = b"".join([source[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)])
    return gaps.replace(b"\\\n", b"").translate(None, b" \t\n\f;")
