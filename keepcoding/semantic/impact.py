"""Find the files that depend on a change and the tests to run, and say whether that answer is complete."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from keepcoding.domain.paths import OWN_FOLDER
from keepcoding.domain.text import counted
from keepcoding.ecosystems.registry import ecosystem_of
from keepcoding.git.repository import Repository
from keepcoding.semantic import record
from keepcoding.semantic.changes import what_changed
from keepcoding.semantic.graph import CodeGraph, open_graph
from keepcoding.semantic.incomplete import incomplete_reasons
from keepcoding.semantic.index import Progress
from keepcoding.semantic.nodes import CodeNode, Step
from keepcoding.semantic.reach import first_by_path, reach
from keepcoding.semantic.readers import is_unread
from keepcoding.semantic.record_lookup import RecordLookup, StaleError
from keepcoding.semantic.sources import id_of

Method = Literal["learned", "static"]
_STATIC = "Tests were chosen from the static graph"


@dataclass(frozen=True)
class Impact:
    changed_files: list[str]
    changed_symbols: list[str]
    files: list[str]  # nearest first
    tests: list[str]
    reasons: list[str]  # why the graph cannot tell
    method: Method
    method_note: str
    degraded: dict[str, str]
    steps: dict[str, Step]  # how each file was first reached

    @property
    def complete(self) -> bool:
        return not self.reasons

    def why(self, path: str) -> str:
        return self.steps[path].why if path in self.steps else ""

    def origin(self, path: str) -> str | None:
        return self.steps[path].chain()[-1].node.path if path in self.steps else None


class Member(NamedTuple):
    """One node of a correction radius."""

    node: CodeNode
    distance: int
    is_test: bool
    why: str
    via: CodeNode | None  # the node that it was reached from


class _Selection(NamedTuple):
    tests: dict[str, Step]
    method: Method
    note: str


def impact_of(graph: CodeGraph, seeds: Sequence[CodeNode]) -> Impact:
    """Return what an edit to these nodes could break."""
    changed = list(dict.fromkeys(seed.path for seed in seeds))
    reached = first_by_path(reach(graph, seeds))
    selection = _select_tests(graph, seeds, reached)
    # A test that the learned record rules out is not a dependant, whatever it imports.
    steps = {path: step for path, step in reached.items() if not graph.is_test(path)} | selection.tests
    nearest_first = sorted(steps.keys() - graph.deleted, key=lambda path: (steps[path].distance, path))
    return Impact(
        changed_files=changed,
        changed_symbols=[str(seed) for seed in seeds if seed.symbol],
        files=[path for path in nearest_first if steps[path].before],
        tests=[path for path in nearest_first if path in selection.tests],
        reasons=incomplete_reasons(graph, changed, steps),
        method=selection.method,
        method_note=selection.note,
        degraded={path: file.degraded for path, file in graph.files.items() if file.degraded},
        steps=steps,
    )


def impact_of_change(
    repo: Repository, old_tree: str, new_tree: str, progress: Progress | None = None
) -> Impact:
    """Return what the difference between two Git trees could break, including through deleted and renamed files."""
    changes = [each for each in repo.changes(old_tree, new_tree) if not each.path.startswith(OWN_FOLDER)]
    old_ids = {change.path: id_of(change.old) for change in changes}
    if is_unread(repo, new_tree, old_ids):
        return Impact(list(old_ids), [], [], [], [], "static", "No code changed.", {}, {})
    deleted = {change.path: old_ids[change.path] or "" for change in changes if change.new is None}
    with open_graph(repo, new_tree, progress, deleted) as graph:
        changed = what_changed(graph, old_ids)
        impact = impact_of(graph, changed.seeds)
    return replace(impact, changed_files=list(old_ids), changed_symbols=list(map(str, changed.symbols)))


def radius(graph: CodeGraph, seeds: Sequence[CodeNode], hops: int) -> list[Member]:
    """Return the seeds, their dependants within `hops`, and the tests that use any of those directly."""
    steps = reach(graph, seeds, hops + 1)
    return [
        Member(
            step.node,
            step.distance,
            graph.is_test(step.node.path),
            step.why,
            step.before.node if step.before else None,
        )
        for step in steps
        if step.distance <= hops or graph.is_test(step.node.path)
    ]


def _select_tests(graph: CodeGraph, seeds: Sequence[CodeNode], reached: dict[str, Step]) -> _Selection:
    static = {path: step for path, step in reached.items() if graph.is_test(path)}
    try:
        learned = record.load(graph.repo)
    except record.UnusableRecordError as problem:
        return _Selection(static, "static", f"{_STATIC}: the learned record {problem}.")
    if learned is None:
        could_learn = any(ecosystem_of(path).tracer for path in static)
        return _Selection(
            static, "static", _STATIC + ("; nothing has been learned yet." if could_learn else ".")
        )

    lookup = RecordLookup(graph, learned)
    # Even an old record adds tests that reach the code in ways that no import shows.
    seen = first_by_path(step for seed in seeds for step in lookup.tests_executing(seed))

    def from_the_graph(cause: str) -> _Selection:
        return _Selection(seen | static, "static", f"{_STATIC}: the learned record {cause}.")

    unknown = [seed for seed in seeds if not lookup.knows(seed)]
    if len(unknown) == len(seeds):
        return from_the_graph("covers only edits inside functions that it saw the tests execute")
    try:
        current = lookup.current_tests
    except StaleError as cause:
        return from_the_graph(f"is stale, as {cause} it was made")

    needed = first_by_path(reach(graph, unknown))
    unseen = {path: step for path, step in static.items() if path not in seen}
    added = {path: step for path, step in unseen.items() if path in needed or path not in current}
    if unseen and len(added) == len(unseen):
        return from_the_graph("does not cover this change")
    note = "Tests were chosen from the learned record"
    if added:
        note += f", and {counted(len(added), 'test file')} that it does not cover from the static graph"
    return _Selection(added | seen, "learned", f"{note}.")
