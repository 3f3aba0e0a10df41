"""Find the users of a symbol: the code that mentions its name, in the files where that name can refer to it."""

from collections.abc import Iterator
from typing import NamedTuple

from keepcoding.domain.paths import name_of
from keepcoding.ecosystems.parsing.facts import EVERYTHING, Uses
from keepcoding.ecosystems.parsing.resolver import Link
from keepcoding.semantic.graph import CodeGraph, rules_for
from keepcoding.semantic.limits import MAX_FILES_SEARCHED_BY_SYMBOL, MAX_SYMBOLS_EXAMINED
from keepcoding.semantic.nodes import CodeNode


class User(NamedTuple):
    node: CodeNode
    edge: str
    through: str = ""  # the file that passed the name on, if that is not where it was defined


class _Binding(NamedTuple):
    """In `path` the symbol is called `word`, and importers reach it through the name `handle`."""

    path: str
    word: str
    handle: str
    reexported: bool = True
    through: str = ""


class UserSearch:
    def __init__(self, graph: CodeGraph) -> None:
        self._graph = graph
        self._searched: set[str] = set()
        self._examined = 0

    def users_of(self, node: CodeNode) -> list[User] | None:
        """Return the users of a symbol, or None if the search would exceed its limits."""
        *scopes, word = (node.symbol or "").split(".")
        if node.kind == "method" and not rules_for(node.path).has_extension_methods:
            users = self._search(node.path, scopes[-1], word)
        else:
            users = self._search(node.path, word, None)
        return users and [user for user in users if user.node != node]

    def _search(self, path: str, word: str, method: str | None) -> list[User] | None:
        """Search for `word`. With `method`, `word` is the class, because a method's name alone is too common."""
        users: list[User] = []
        bindings = [_Binding(path, word, word)]
        module = name_of(path).partition(".")[0]
        seen = {bindings[0][:4]}
        for binding in bindings:
            importers = self._graph.dependants.get(binding.path, {}) if binding.reexported else {}
            looked_into = self._searched.union(importers)
            self._examined += len(self._graph.outline(binding.path).definitions) + len(importers)
            if len(looked_into) > MAX_FILES_SEARCHED_BY_SYMBOL or self._examined > MAX_SYMBOLS_EXAMINED:
                return None
            self._searched = looked_into
            users += self._mentions(binding, module) if method is None else self._callers(binding, method)
            through = "" if binding.path == path else binding.path
            for importer, kind in importers.items():
                for onward in self._seen_from(importer, kind, binding):
                    if onward is None:
                        users.append(User(CodeNode(importer), kind, through))
                    elif onward[:4] not in seen:
                        seen.add(onward[:4])
                        bindings.append(onward._replace(through=through))
        return users

    def _seen_from(self, importer: str, kind: str, binding: _Binding) -> Iterator[_Binding | None]:
        """Yield the names under which an importer sees the symbol, or None if the use cannot be followed by name."""
        if kind == "package":
            return
        if kind == "extends":
            yield binding._replace(path=importer)
        elif self._graph.files[importer].degraded:
            yield None
        else:
            for link in self._graph.links(importer):
                if link.target == binding.path and link.kind not in ("package", "extends"):
                    yield from _through(link, importer, binding)

    def _callers(self, binding: _Binding, method: str) -> Iterator[User]:
        path, word, _, _, through = binding
        for each in self._graph.outline(path).definitions:
            knows_the_class = each.name.split(".")[-2:-1] == [word] or each.uses.edge_to(word)
            if knows_the_class and (edge := each.uses.edge_to(method)):
                yield User(CodeNode(path, each.name, each.kind), edge, through)

    def _mentions(self, binding: _Binding, module: str) -> Iterator[User]:
        path, word, handle, _, through = binding
        outline = self._graph.outline(path)
        reflective = rules_for(path).reflection

        def edge_from(uses: Uses) -> str | None:
            hands_it_on = handle != word and (uses.passes_on(handle) or uses.passes_on(module))
            if hands_it_on or any(f" {each} " in uses.calls for each in reflective):
                return uses.edge_to(word) or "may_use"
            return uses.edge_to(word)

        for definition in outline.definitions:
            if edge := edge_from(definition.uses):
                yield User(CodeNode(path, definition.name, definition.kind), edge, through)
        if edge := edge_from(outline.top_level):
            yield User(CodeNode(path), edge, through)


def _through(link: Link, importer: str, binding: _Binding) -> Iterator[_Binding | None]:
    word, handle = binding.word, binding.handle
    if link.name == EVERYTHING:
        yield _Binding(importer, word, handle, link.reexported)
    elif link.name == handle and link.alias:
        yield _Binding(importer, link.alias if word == handle else word, link.alias, link.reexported)
    elif link.name in ("", "default"):
        yield _Binding(importer, word, link.alias, link.reexported) if link.alias not in ("", word) else None
