"""Find `same_symbol` edges: a linker joins files that never include one another."""

from collections.abc import Iterator
from functools import cached_property

from keepcoding.ecosystems.parsing.facts import Definition, Outline
from keepcoding.semantic.graph import CodeGraph, rules_for
from keepcoding.semantic.nodes import CodeNode

_LINKED_KINDS = ("function", "method", "variable")


class Linkage:
    """Declarations and definitions match by qualified name, so all overloads of a name match."""

    def __init__(self, graph: CodeGraph) -> None:
        self._graph = graph

    def counterparts(self, node: CodeNode) -> list[tuple[CodeNode, str]]:
        """Return the declarations of what a node defines, and the definitions of what it declares, with reasons."""
        if not rules_for(node.path).has_linker:
            return []
        own = [each for each in self._graph.outline(node.path).definitions if _is_linked(each)]
        if node.symbol is None:
            own = [each for each in own if each.kind != "declaration"]
        else:
            own = [each for each in own if each.name == node.symbol]
        found = [match for each in own for match in self._matches_of(node.path, each)]
        if defined := [each for each in own if each.kind != "declaration"]:
            found += self._unread_headers(node.path) + self._declared_by_macros(node.path, defined)
        if node.symbol is None and not self._is_header(node.path):
            found += self._defined_by_macros(node.path)
        return found

    def _matches_of(self, path: str, mine: Definition) -> Iterator[tuple[CodeNode, str]]:
        for other_path, other in self._by_name[mine.name]:
            if other_path != path and (mine.kind == "declaration") != (other.kind == "declaration"):
                sides = [f"{path}:{mine.start_line}", f"{other_path}:{other.start_line}"]
                declared, defined = sides if mine.kind == "declaration" else reversed(sides)
                reason = f"{mine.name} is declared at {declared} and defined at {defined}"
                yield CodeNode(other_path, other.name, other.kind), reason

    def _declared_by_macros(self, path: str, defined: list[Definition]) -> list[tuple[CodeNode, str]]:
        """Find the headers whose macros may declare these symbols, as `EXPORT(int, tax, (void));` does."""
        undeclared = (each for each in defined if each.kind != "method" and not self._is_declared(each.name))
        return [
            (CodeNode(other), f"presumably, as a macro there is given {each.name}")
            for each in undeclared
            for other in self._given_to_macros.get(each.name.rpartition(".")[2], ())
            if other != path
        ]

    def _defined_by_macros(self, path: str) -> list[tuple[CodeNode, str]]:
        """Find the declarations of symbols that this file's macros may define, as `IMPLEMENT(tax)` does."""
        return [
            (CodeNode(other, name, declaration.kind), f"presumably, as a macro is given {name}")
            for name in _words_for_macros(self._graph.outline(path))
            if all(each.kind == "declaration" for _, each in self._by_name.get(name, ()))
            for other, declaration in self._by_name.get(name, ())
            if other != path
        ]

    def _is_header(self, path: str) -> bool:
        return rules_for(path).has_linker and self._graph.resolver(path).is_header(path)

    def _is_declared(self, name: str) -> bool:
        return any(each.kind == "declaration" for _, each in self._by_name[name])

    @cached_property
    def _given_to_macros(self) -> dict[str, list[str]]:
        """Map each word to the headers in which a macro may declare it."""
        headers: dict[str, list[str]] = {}
        for path in filter(self._is_header, self._graph.files):
            for word in _words_for_macros(self._graph.outline(path)):
                headers.setdefault(word, []).append(path)
        return headers

    def _unread_headers(self, path: str) -> list[tuple[CodeNode, str]]:
        """A header that could not be parsed may declare anything that its includer defines."""
        included = dict.fromkeys(link.target for link in self._graph.links(path))
        degraded = [
            each for each in included if each in self._graph.files and self._graph.files[each].degraded
        ]
        return [(CodeNode(each), "presumably, as the header is degraded") for each in degraded]

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[str, Definition]]]:
        by_name: dict[str, list[tuple[str, Definition]]] = {}
        for path in (each for each in self._graph.files if rules_for(each).has_linker):
            for definition in filter(_is_linked, self._graph.outline(path).definitions):
                by_name.setdefault(definition.name, []).append((path, definition))
        return by_name


def _is_linked(definition: Definition) -> bool:
    return not definition.private and definition.kind in (*_LINKED_KINDS, "declaration")


def _words_for_macros(outline: Outline) -> list[str]:
    """Return the words outside any definition, and those in macro calls that were parsed as functions."""
    macro_calls = [each.uses for each in outline.definitions if each.kind != "macro" and each.name.isupper()]
    return sorted({word for uses in (outline.top_level, *macro_calls) for word in " ".join(uses).split()})
