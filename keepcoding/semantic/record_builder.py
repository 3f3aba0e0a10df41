"""Turn the lines of a trace into the learned record."""

import re
from functools import reduce
from itertools import pairwise
from operator import or_

from keepcoding.domain.paths import is_in_test_folder
from keepcoding.ecosystems.parsing.facts import FUNCTION_KINDS, Definition
from keepcoding.semantic.graph import CodeGraph
from keepcoding.semantic.nodes import CodeNode
from keepcoding.semantic.reach import reach
from keepcoding.semantic.record import LearnedRecord
from keepcoding.semantic.traces import IMPORT, Place, Traces

Function = tuple[str, str]  # path and qualified name
Masks = dict[Function, int]

_CACHE_NAME = re.compile(r"(?i)cache|memo(?!ry)|singleton|_instances?\b")


class RecordBuilder:
    """A lambda or a nested function counts as the function around it."""

    def __init__(self, graph: CodeGraph, traces: Traces) -> None:
        self._graph = graph
        self._traces = traces
        self._functions: dict[Place, Function | None] = {}
        self._definitions: dict[Function, Definition] = {}
        self._caches: set[Function] = set()
        self._executed: Masks = {}

    def record(self) -> LearnedRecord:
        tests = sorted(filter(self._graph.is_test, self._traces.finished_tests()))
        masks = self._traces.masks(tests)
        helpers = {
            bucket: self._tests_importing(bucket, masks)
            for bucket in self._traces.serves
            if bucket.startswith(IMPORT) and is_in_test_folder(bucket.removeprefix(IMPORT))
        }
        masks |= helpers
        on_import: dict[str, set[str]] = {}
        fills: dict[Function, set[tuple[Function, Function]]] = {}
        for bucket, places in self._traces.calls:
            function = self._function_at(places[0])
            if function and bucket.startswith(IMPORT) and not helpers.get(bucket):
                on_import.setdefault(function[0], set()).add(function[1])
            elif function and masks.get(bucket):
                self._executed[function] = self._executed.get(function, 0) | masks[bucket]
                stack = [function, *filter(None, map(self._function_at, places))]
                fills.setdefault(function, set()).update(
                    pair for pair in pairwise(stack) if pair[1] in self._caches
                )
        return LearnedRecord(
            {path: self._graph.ids[path] for path in self._graph.paths},
            tests,
            _by_path(self._executed),
            _by_path(self._behind_caches(fills)),
            {path: sorted(names) for path, names in on_import.items()},
        )

    def _tests_importing(self, bucket: str, masks: dict[str, int]) -> int:
        """Return the tests that loaded a module among the tests, import it, or ran any of its functions."""
        module = bucket.removeprefix(IMPORT)
        users = self._traces.serves[bucket] | {
            step.node.path for step in reach(self._graph, [CodeNode(module)])
        }
        users |= {each for each, places in self._traces.calls if places[0][0] == module}
        return reduce(or_, (masks.get(user, 0) for user in users))

    def _behind_caches(self, fills: dict[Function, set[tuple[Function, Function]]]) -> Masks:
        """The suite runs in one process, so only the first test to ask a cache runs the code that fills it.

        A test that asked the same cache, and never ran what that cache calls, was served the earlier result.
        """
        using = {cache: self._tests_using(cache) for cache in self._caches}
        behind: Masks = {}
        for function, pairs in fills.items():
            for filler, cache in pairs:
                if served := using[cache] & ~self._executed.get(filler, 0) & ~self._executed[function]:
                    behind[function] = behind.get(function, 0) | served
        return behind

    def _tests_using(self, cache: Function) -> int:
        mask = self._executed.get(cache, 0)
        if self._definitions[cache].caching == "decorator":  # A hit never enters it, so use its callers.
            word = cache[1].rpartition(".")[2]
            for function, tests in self._executed.items():
                if self._definitions[function].uses.edge_to(word):
                    mask |= tests
        return mask

    def _function_at(self, place: Place) -> Function | None:
        if place not in self._functions:
            path, line = place
            self._functions[place] = None
            definitions = self._graph.outline(path).definitions
            for each in definitions:
                if each.start_line <= line <= each.end_line and each.kind in FUNCTION_KINDS:
                    function = self._functions[place] = (path, each.name)
                    self._definitions[function] = each
                    if each.caching or _uses_shared_cache(each, definitions):
                        self._caches.add(function)
        return self._functions[place]


def _uses_shared_cache(function: Definition, in_file: list[Definition]) -> bool:
    """Return whether a function uses a cache in a module or a class. A cache in an instance seldom outlives a test."""
    names = [each.name for each in in_file if each.kind == "variable" and function.uses.edge_to(each.name)]
    if function.uses.edge_to("cls"):
        names += function.uses.values.split()
    return any(map(_CACHE_NAME.search, names))


def _by_path(masks: Masks) -> dict[str, dict[str, str]]:
    by_path: dict[str, dict[str, str]] = {}
    for (path, name), mask in masks.items():
        by_path.setdefault(path, {})[name] = f"{mask:x}"
    return by_path
