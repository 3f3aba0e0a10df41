"""Cut a bounded region from the graph: some nodes, their neighbours in both directions, and the edges."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from keepcoding.semantic.graph import CodeGraph
from keepcoding.semantic.linkage import Linkage
from keepcoding.semantic.nodes import CodeNode
from keepcoding.semantic.users import UserSearch


class Edge(NamedTuple):
    """`source` depends on, contains, tests or owns `target`."""

    source: CodeNode
    kind: str
    target: CodeNode
    note: str = ""


class Region(NamedTuple):
    nodes: list[CodeNode]
    edges: list[Edge]
    truncated: bool


def matching(graph: CodeGraph, terms: Sequence[str], limit: int) -> list[CodeNode]:
    """Return the files and symbols whose names contain any of the terms, with exact matches first."""
    folded = [term.casefold() for term in terms]
    found = [CodeNode(path) for path in graph.paths if any(term in path.casefold() for term in folded)]
    for path in graph.files if folded else ():
        found += [node for node in _symbols(graph, path) if any(term in _name(node) for term in folded)]
    return sorted(found, key=lambda node: _name(node).rpartition(".")[2] not in folded)[:limit]


def expand(
    graph: CodeGraph, seeds: Sequence[CodeNode], hops: int, limit: int, owners: Mapping[str, Sequence[str]]
) -> Region:
    """Return the region within `hops` of the seeds. `owners` maps each path to the phases that changed it."""
    neighbours = _Neighbours(graph, owners)
    distances = dict.fromkeys(seeds[:limit], 0)
    edges: dict[Edge, None] = {}
    truncated = len(seeds) > limit
    pending = list(distances)
    for node in (each for each in pending if distances[each] < hops and each.kind != "phase"):
        for edge in neighbours.edges_of(node):
            other = edge.target if edge.source == node else edge.source
            if other not in distances and len(distances) < limit:
                distances[other] = distances[node] + 1
                pending.append(other)
            if other in distances:
                edges[edge] = None
            else:
                truncated = True
        if truncated:
            break
    return Region(list(distances), list(edges), truncated)


class _Neighbours:
    def __init__(self, graph: CodeGraph, owners: Mapping[str, Sequence[str]]) -> None:
        self._graph = graph
        self._owners = owners
        self._linkage = Linkage(graph)

    def edges_of(self, node: CodeNode) -> Iterator[Edge]:
        return self._of_file(node) if node.symbol is None else self._of_symbol(node)

    def _of_file(self, node: CodeNode) -> Iterator[Edge]:
        graph = self._graph
        for phase in self._owners.get(node.path, ()):
            yield Edge(CodeNode(phase, kind="phase"), "owns", node)
        for link in graph.links(node.path):
            yield self._between_files(node.path, link.kind, link.target)
        for user, kind in graph.dependants.get(node.path, {}).items():
            yield self._between_files(user, kind, node.path)
        for symbol in _symbols(graph, node.path):
            if self._holder(symbol) == node:
                yield Edge(node, "contains", symbol)

    def _between_files(self, user: str, kind: str, used: str) -> Edge:
        tests = (
            kind in ("imports", "same_package")
            and self._graph.is_test(user)
            and not self._graph.is_test(used)
        )
        return Edge(CodeNode(user), "tests" if tests else kind, CodeNode(used))

    def _of_symbol(self, node: CodeNode) -> Iterator[Edge]:
        yield Edge(self._holder(node), "contains", node)
        for other, reason in self._linkage.counterparts(node):
            first, second = sorted((node, other), key=lambda each: each.kind != "declaration")
            yield Edge(first, "same_symbol", second, reason)
        users = UserSearch(self._graph).users_of(node)
        yield from (Edge(user.node, user.edge, node) for user in users or ())
        yield from self._used_by(node)
        for member in _symbols(self._graph, node.path):
            if self._holder(member) == node:
                yield Edge(node, "contains", member)

    def _used_by(self, node: CodeNode) -> Iterator[Edge]:
        """Yield the symbols that this one mentions, from its own file and from the files that it imports."""
        graph = self._graph
        uses = [each.uses for each in graph.outline(node.path).definitions if each.name == node.symbol]
        links = [link for link in graph.links(node.path) if link.kind != "package"]
        aliases = {link.name: link.alias for link in links if link.alias}
        for path in dict.fromkeys([node.path, *(link.target for link in links)]):
            for used in _symbols(graph, path):
                word = (used.symbol or "").rpartition(".")[2]
                kinds = [each.edge_to(aliases.get(word, word)) for each in uses]
                if used != node and (kind := next(filter(None, kinds), None)):
                    yield Edge(node, kind, used)

    def _holder(self, node: CodeNode) -> CodeNode:
        owner = (node.symbol or "").rpartition(".")[0]
        definitions = self._graph.outline(node.path).definitions if owner else ()
        return next(
            (CodeNode(node.path, owner, each.kind) for each in definitions if each.name == owner),
            CodeNode(node.path),
        )


def _symbols(graph: CodeGraph, path: str) -> list[CodeNode]:
    return list(
        dict.fromkeys(CodeNode(path, each.name, each.kind) for each in graph.outline(path).definitions)
    )


def _name(node: CodeNode) -> str:
    return (node.symbol or node.path).casefold()
