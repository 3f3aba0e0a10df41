"""Walk from changed nodes to all that depends on them, nearest first.

From a symbol the walk goes on to the symbols that use it. Where a name cannot be followed, it widens to the
whole file, and from a whole file it goes on to every importer.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from keepcoding.ecosystems.parsing.facts import Definition
from keepcoding.semantic.graph import CodeGraph, rules_for
from keepcoding.semantic.linkage import Linkage
from keepcoding.semantic.nodes import CodeNode, Step
from keepcoding.semantic.users import User, UserSearch


def reach(graph: CodeGraph, seeds: Sequence[CodeNode], max_hops: int | None = None) -> list[Step]:
    graph.link_readers(seed.path for seed in seeds)
    return _Walk(graph).run(seeds, max_hops)


def first_by_path(steps: Iterable[Step]) -> dict[str, Step]:
    nearest: dict[str, Step] = {}
    for step in steps:
        nearest.setdefault(step.node.path, step)
    return nearest


class _Walk:
    def __init__(self, graph: CodeGraph) -> None:
        self._graph = graph
        self._search = UserSearch(graph)
        self._linkage = Linkage(graph)
        self._reached: dict[CodeNode, Step] = {}

    def run(self, seeds: Iterable[CodeNode], max_hops: int | None) -> list[Step]:
        pending = deque(Step(seed) for seed in seeds)
        while pending:
            step = pending.popleft()
            if step.node in self._reached:
                continue
            self._reached[step.node] = step
            for onward in self._from_file(step) if step.node.symbol is None else self._from_symbol(step):
                if onward.distance == step.distance:
                    pending.appendleft(onward)
                elif max_hops is None or onward.distance <= max_hops:
                    pending.append(onward)
        return list(self._reached.values())

    def _from_file(self, step: Step) -> Iterator[Step]:
        for path, kind in self._graph.dependants.get(step.node.path, {}).items():
            if (node := CodeNode(path)) not in self._reached:
                yield Step(node, kind, step, step.distance + 1)
        yield from self._counterparts(step)

    def _from_symbol(self, step: Step) -> Iterator[Step]:
        path, name = step.node.path, step.node.symbol or ""
        yield from self._counterparts(step)
        if CodeNode(path) in self._reached:
            return
        definitions = self._graph.outline(path).definitions
        own = [each for each in definitions if each.name == name]
        users = self._search.users_of(step.node)
        if (
            users is None
            or self._graph.files[path].degraded
            or self._is_reached_unnamed(step.node, own, users)
        ):
            yield Step(CodeNode(path), "contains", step, step.distance)
        for user in users or ():
            note = f"through {user.through}" if user.through else ""
            yield Step(user.node, user.edge, step, step.distance + 1, note)
        # Code that has an instance may run any method: through an operator, a base class or a computed name.
        owner = name.rpartition(".")[0]
        if holder := next((each for each in definitions if each.name == owner), None):
            yield Step(CodeNode(path, owner, holder.kind), "contains", step, step.distance)
        elif owner and step.node.kind == "method" and not self._linkage.counterparts(step.node):
            # Its type is defined elsewhere, and no declaration leads there.
            yield Step(CodeNode(path), "contains", step, step.distance)

    def _is_reached_unnamed(self, node: CodeNode, own: list[Definition], users: list[User]) -> bool:
        """Return whether a symbol may be used without being named. One that no code names is dead, or is looked up."""
        if node.kind in ("method", "declaration"):
            return False
        if any(each.implicit for each in own):
            return True
        if not users:
            # The runner finds tests, and the linker finds a function by its declaration.
            return not self._graph.is_test(node.path) and not self._linkage.counterparts(node)
        # A subclass that only tests name may also be found through its base class.
        is_subclass = rules_for(node.path).has_subclasses and any(each.uses.inherits for each in own)
        return is_subclass and all(self._graph.is_test(user.node.path) for user in users)

    def _counterparts(self, step: Step) -> Iterator[Step]:
        # Two programs may each define `setUp`, and neither depends on the other.
        came_from_a_definition = step.edge == "same_symbol" and step.node.kind == "declaration"
        for node, reason in self._linkage.counterparts(step.node):
            if node.kind == "declaration" or not came_from_a_definition:
                yield Step(node, "same_symbol", step, step.distance + 1, reason)
