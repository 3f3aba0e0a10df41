"""One version of a file with its syntax tree, to be queried and rewritten."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from tree_sitter import Node, QueryCursor

from keepcoding.ecosystems.parsing.grammars import DamagedAssetError, syntax_of
from keepcoding.ecosystems.parsing.parser import compile_query, first_error_line, load_grammar
from keepcoding.ecosystems.parsing.syntax import Span
from keepcoding.ecosystems.parsing.tokens import TokenList

Match = dict[str, Node]  # the node of each capture


class ParsedFile:
    """The parser recovers from errors, so queries still find what is valid in a file that has some."""

    def __init__(self, language: str, source: str) -> None:
        self.language = language
        self.syntax = syntax_of(language)
        self.data = source.encode(errors="replace")
        self.problem = ""  # why some or all of the file cannot be read
        self._matches: dict[str, list[Match]] = {}
        try:
            # An editor may add the trees of embedded code.
            self.roots = [load_grammar(language).parse(self.data)]
        except DamagedAssetError as damage:
            self.roots, self.problem = [], str(damage)
        if self.roots and self.roots[0].has_error:
            self.problem = f"it has a syntax error near line {first_error_line(self.roots[0])}"

    @cached_property
    def unreadable(self) -> dict[Span, str]:
        """Return the runs of lines that hold something which the parser could not make sense of."""
        if not self.roots:
            return {(0, len(self.data)): self.data.decode()}
        parts: dict[Span, str] = {}
        pending = self.roots[:1]
        for node in pending:
            if node.is_error:
                end = self.data.find(b"\n", node.end_byte - 1)
                span = (node.start_byte - node.start_point.column, len(self.data) if end < 0 else end)
                parts[span] = parts.get(span) or self.at(span)
            else:
                pending += [child for child in node.children if child.has_error]
        return parts

    def matches(self, query: str) -> list[Match]:
        if query not in self._matches:
            self._matches[query] = [
                match for root in self.roots if query for match in self.matches_in(root, query)
            ]
        return self._matches[query]

    def matches_in(self, node: Node, query: str) -> list[Match]:
        found = QueryCursor(compile_query(self.language, query)).matches(node)
        return [{name: nodes[0] for name, nodes in captures.items()} for _, captures in found]

    def find(self, query: str, capture: str) -> list[Node]:
        """Return the nodes of one capture, in the order of the file, with outer nodes first."""
        nodes = {match[capture] for match in self.matches(query) if capture in match}
        return sorted(nodes, key=lambda node: (node.start_byte, -node.end_byte))

    def normalized(self, node: Node) -> str:
        """Return a string that stays the same when only the comments or the layout of a node change."""
        return b" ".join(TokenList(self.data, node, self.syntax).outside([])).decode(errors="replace")

    def at(self, span: Span) -> str:
        return self.data[slice(*span)].decode(errors="replace")

    def replaced(self, replacements: Mapping[Span, str]) -> str:
        """Return the text with these spans replaced. Of spans that overlap, the first and longest counts."""
        parts, done = [], 0
        for start, end in sorted(replacements, key=lambda span: (span[0], -span[1])):
            if start >= done:
                parts += [self.at((done, start)), replacements[start, end]]
                done = end
        return "".join([*parts, self.at((done, len(self.data)))])


def ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def descendants(node: Node, kind: str) -> list[Node]:
    nodes = [node]
    for each in nodes:
        nodes += each.named_children
    return [each for each in nodes if each.type == kind]


def children(node: Node | None) -> list[Node]:
    """Return the named children of a node, without comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def contains(outer: Span, node: Node) -> bool:
    return outer[0] <= node.start_byte and node.end_byte <= outer[1]
