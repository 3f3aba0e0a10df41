"""Look tests up in the learned record, allowing for everything that has changed since it was made."""

from functools import cached_property

from keepcoding.ecosystems.parsing.facts import FUNCTION_KINDS
from keepcoding.semantic import record
from keepcoding.semantic.changes import what_changed
from keepcoding.semantic.graph import CodeGraph
from keepcoding.semantic.incomplete import unseen_use
from keepcoding.semantic.nodes import CodeNode, Step
from keepcoding.semantic.reach import reach

_MAX_FILES_CHANGED_SINCE = 200


class StaleError(Exception):
    """The message says what changed."""


class RecordLookup:
    def __init__(self, graph: CodeGraph, learned: record.LearnedRecord) -> None:
        self._graph = graph
        self._record = learned

    def knows(self, node: CodeNode) -> bool:
        """Return whether this function ran, and only inside tests. One that runs on import affects every importer."""
        return (
            node.kind in FUNCTION_KINDS
            and node.symbol in self._record.executed.get(node.path, ())
            and node.symbol not in self._record.on_import.get(node.path, ())
        )

    def tests_executing(self, node: CodeNode) -> list[Step]:
        """Return the tests that executed a function, or any function of a class or a file."""
        steps: dict[str, Step] = {}
        for edge, masks in (("tests", self._record.executed), ("may_test", self._record.behind_cache)):
            for name, mask in masks.get(node.path, {}).items():
                if node.symbol is None or f"{name}.".startswith(f"{node.symbol}."):
                    for test in filter(self._graph.is_test, self._record.named(mask)):
                        steps.setdefault(test, Step(CodeNode(test), edge, Step(node), 1))
        return list(steps.values())

    @cached_property
    def current_tests(self) -> set[str]:
        """Return the recorded tests that would still execute the same functions. Raises StaleError."""
        graph, then = self._graph, self._record.blob_ids
        now = {path: graph.ids[path] for path in graph.paths}
        changed = {path: then.get(path) for path in sorted({*now, *then}) if now.get(path) != then.get(path)}
        if len(changed) > _MAX_FILES_CHANGED_SINCE:
            raise StaleError(f"{len(changed):,} files have changed since")
        for path in changed:
            # Importers of a file that is gone can no longer be found, but its tests are on record.
            is_gone_source = path not in graph.ids and path in self._record.executed
            is_gone_test = path not in graph.ids and path in self._record.tests
            if not (is_gone_source or is_gone_test) and unseen_use(graph, path):
                raise StaleError(f"{path} has changed since")
        seeds = what_changed(graph, changed).seeds
        unknown = [seed for seed in seeds if not self.knows(seed)]
        touched = [*reach(graph, unknown), *(step for seed in seeds for step in self.tests_executing(seed))]
        return set(self._record.tests).difference(step.node.path for step in touched)
