"""`same_symbol` edges: the linker joins C and C++ files that never include one another."""

from collections.abc import Iterator
from functools import cached_property

from keepcoding.ecosystems.paths import family_of, is_header
from keepcoding.semantic.facts import Definition, Outline
from keepcoding.semantic.graph import Graph
from keepcoding.semantic.nodes import Node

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
        found = [half for each in own for half in self._other_halves(node.path, each)]
        if defined := [each for each in own if each.kind != "declaration"]:
            found += self._unread_headers(node.path) + self._declared_by_macros(node.path, defined)
        if node.symbol is None and not is_header(node.path):
            found += self._defined_by_macros(node.path)
        return found

    def _other_halves(self, path: str, mine: Definition) -> Iterator[tuple[Node, str]]:
        for other_path, other in self._by_name[mine.name]:
            if other_path != path and (mine.kind == "declaration") != (other.kind == "declaration"):
                sides = [f"{path}:{mine.start_line}", f"{other_path}:{other.start_line}"]
                declared, defined = sides if mine.kind == "declaration" else reversed(sides)
                reason = f"{mine.name} is declared at {declared} and defined at {defined}"
                yield Node(other_path, other.name, other.kind), reason

    def _declared_by_macros(self, path: str, defined: list[Definition]) -> list[tuple[Node, str]]:
        """`EXPORT(int, tax, (void));` may be the only declaration that `tax` has."""
        undeclared = (each for each in defined if each.kind != "method" and not self._is_declared(each.name))
        return [
            (Node(other), f"presumably, as a macro there is given {each.name}")
            for each in undeclared
            for other in self._given_to_macros.get(each.name.rpartition(".")[2], ())
            if other != path
        ]

    def _defined_by_macros(self, path: str) -> list[tuple[Node, str]]:
        """And `IMPLEMENT(tax)` may be its only definition."""
        return [
            (Node(other, name, declaration.kind), f"presumably, as a macro is given {name}")
            for name in _words_for_macros(self._graph.outline(path))
            if all(each.kind == "declaration" for _, each in self._by_name.get(name, ()))
            for other, declaration in self._by_name.get(name, ())
            if other != path
        ]

    def _is_declared(self, name: str) -> bool:
        return any(each.kind == "declaration" for _, each in self._by_name[name])

    @cached_property
    def _given_to_macros(self) -> dict[str, list[str]]:
        """For each word, the headers in which a macro may declare it."""
        headers: dict[str, list[str]] = {}
        for path in filter(is_header, self._graph.files):
            for word in _words_for_macros(self._graph.outline(path)):
                headers.setdefault(word, []).append(path)
        return headers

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


def _words_for_macros(outline: Outline) -> list[str]:
    """The words outside any definition, and in what only seems a function that is named like a macro."""
    seeming = [each.uses for each in outline.definitions if each.kind != "macro" and each.name.isupper()]
    return sorted({word for uses in (outline.top_level, *seeming) for word in " ".join(uses).split()})
