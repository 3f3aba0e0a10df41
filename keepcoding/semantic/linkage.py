"""`same_symbol` edges: the linker joins C and C++ files that never include one another."""

from functools import cached_property

from keepcoding.semantic.facts import Definition
from keepcoding.semantic.graph import Graph
from keepcoding.semantic.nodes import Node
from keepcoding.semantic.paths import family_of

_LINKED_KINDS = ("function", "method", "variable")


class Linkage:
    """Declarations and definitions match by qualified name, so all overloads of a name match."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def counterparts(self, node: Node) -> list[tuple[Node, str]]:
        """The other halves of a symbol, or the declarations of what a file defines, each with its reason."""
        if family_of(node.path) != "c":
            return []
        own = [each for each in self._graph.outline(node.path).definitions if _is_linked(each)]
        if node.symbol is None:
            own = [each for each in own if each.kind != "declaration"]
        else:
            own = [each for each in own if each.name == node.symbol]
        found = []
        for mine in own:
            for path, other in self._by_name[mine.name]:
                if path != node.path and (mine.kind == "declaration") != (other.kind == "declaration"):
                    sides = [f"{node.path}:{mine.start_line}", f"{path}:{other.start_line}"]
                    declared, defined = sides if mine.kind == "declaration" else reversed(sides)
                    reason = f"{mine.name} is declared at {declared} and defined at {defined}"
                    found.append((Node(path, other.name, other.kind), reason))
        return found + (
            self._unread_headers(node.path) if any(each.kind != "declaration" for each in own) else []
        )

    def _unread_headers(self, path: str) -> list[tuple[Node, str]]:
        """A header that could not be parsed may declare anything that its includer defines."""
        included = dict.fromkeys(link.target for link in self._graph.links(path))
        degraded = [
            each for each in included if each in self._graph.files and self._graph.files[each].degraded
        ]
        return [(Node(each), "presumably, as the header is degraded") for each in degraded]

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[str, Definition]]]:
        by_name: dict[str, list[tuple[str, Definition]]] = {}
        for path in (each for each in self._graph.files if family_of(each) == "c"):
            for definition in filter(_is_linked, self._graph.outline(path).definitions):
                by_name.setdefault(definition.name, []).append((path, definition))
        return by_name


def _is_linked(definition: Definition) -> bool:
    return not definition.private and definition.kind in (*_LINKED_KINDS, "declaration")
