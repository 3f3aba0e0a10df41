"""Watch a run of the test suite, and turn what the tracer wrote into the learned record."""

import contextlib
import os
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from keepcoding.domain.errors import KeepCodingError
from keepcoding.semantic import record
from keepcoding.semantic.facts import FUNCTION_KINDS, Definition
from keepcoding.semantic.graph import Graph, open_graph
from keepcoding.semantic.sources import Sources
from keepcoding.semantic.traces import IMPORT, Place, Traces
from keepcoding.system.git import Repository
from keepcoding.system.resources import bundled

# pytest finds the plugin by this entry point only where it can also import it, so it can never fail to load.
_METADATA = {
    "METADATA": "Metadata-Version: 2.1\nName: keep-coding-tracer\nVersion: 1\n",
    "entry_points.txt": "[pytest11]\nkeep_coding_tracer = keep_coding_tracer_plugin\n",
}


@dataclass
class Lesson:
    folder: Path  # the command must be able to write here
    root: Path
    tests_recorded: int = 0
    functions_recorded: int = 0
    problem: str = ""  # why nothing was recorded, where a test suite did run

    def environment(self, base: Mapping[str, str] | None = None) -> dict[str, str]:
        """What to add to the command's environment."""
        import_path = [str(self.folder), (base or {}).get("PYTHONPATH", "")]
        return {
            "PYTHONPATH": os.pathsep.join(filter(None, import_path)),
            "KEEP_CODING_TRACE_ROOT": str(self.root),
            "PYTEST_CURRENT_TEST": "",  # a value here means that a test started the process
        }


@contextlib.contextmanager
def learning(repo: Repository, tree: str | None = None, root: Path | None = None) -> Iterator[Lesson]:
    """Learn from the command run inside the block, on `tree` (or the work tree) checked out at `root`."""
    with tempfile.TemporaryDirectory(prefix="keep-coding-trace-", ignore_cleanup_errors=True) as folder:
        lesson = Lesson(Path(folder), root or repo.root)
        _lay_out_tracer(lesson.folder)
        before = Sources.of(repo, None).ids if tree is None else {}
        yield lesson
        try:
            traces = Traces.read(lesson.folder)
            if traces.finished_tests():
                with open_graph(repo, tree) as graph:
                    _absorb(graph, traces, before, lesson)
        except (OSError, KeepCodingError) as error:  # learning is a by-product, and must not fail a gate
            lesson.problem = str(error)


def _lay_out_tracer(folder: Path) -> None:
    for source in (bundled("assets") / "tracer").glob("*.py"):
        (folder / source.name).write_bytes(source.read_bytes())
    metadata = folder / "keep_coding_tracer-1.dist-info"
    metadata.mkdir()
    for name, text in _METADATA.items():
        (metadata / name).write_text(text)


def _absorb(graph: Graph, traces: Traces, before: dict[str, str], lesson: Lesson) -> None:
    if edited := [path for path in graph.files if before.get(path, graph.ids[path]) != graph.ids[path]]:
        lesson.problem = f"{edited[0]} changed while the tests ran"
        return
    learned = _Tally(graph, traces).record()
    if all(map(graph.is_test, learned.executed)):
        lesson.problem = (
            "the tests executed no function of this repository; they may import an installed copy"
        )
        return
    # Git cannot give uncommitted content back once it is edited, so it is hashed now.
    on_disk = graph.index.sources.on_disk
    graph.index.fingerprints([graph.blob(path) for path in learned.executed if graph.ids[path] in on_disk])
    learned.save(graph.repo)
    lesson.tests_recorded = len(learned.tests)
    lesson.functions_recorded = sum(map(len, learned.executed.values()))


class _Tally:
    def __init__(self, graph: Graph, traces: Traces) -> None:
        self._graph = graph
        self._traces = traces
        self._tests = sorted(filter(graph.is_test, traces.finished_tests()))
        self._functions: dict[Place, tuple[str, Definition] | None] = {}

    def record(self) -> record.Record:
        masks = self._traces.masks(self._tests)
        executed: dict[tuple[str, str], int] = {}
        on_import: dict[str, set[str]] = {}
        callers: dict[tuple[str, str], set[tuple[str, Definition]]] = {}
        for bucket, place, stack in self._traces.calls:
            if (found := self._function_at(place)) is None:
                continue
            function = (found[0], found[1].name)
            if bucket == IMPORT:
                on_import.setdefault(function[0], set()).add(function[1])
            elif mask := masks.get(bucket):
                executed[function] = executed.get(function, 0) | mask
                above = {found, *filter(None, map(self._function_at, stack))}
                callers[function] = callers.get(function, above) & above
        return record.Record(
            {path: self._graph.ids[path] for path in self._graph.paths},
            self._tests,
            _by_path(executed),
            _by_path(self._behind_caches(executed, callers)),
            {path: sorted(names) for path, names in on_import.items()},
        )

    def _behind_caches(
        self,
        executed: dict[tuple[str, str], int],
        callers: dict[tuple[str, str], set[tuple[str, Definition]]],
    ) -> dict[tuple[str, str], int]:
        """What only ran beneath a function that keeps its result also serves its later callers."""
        served: dict[tuple[str, str], int] = {}
        for path, cache in {each for above in callers.values() for each in above if each[1].memoises}:
            served[path, cache.name] = executed.get((path, cache.name), 0)
            if cache.memoises == "decorator":  # it is not entered again, so its callers must be found by name
                word = cache.name.rpartition(".")[2]
                for (user_path, name), mask in executed.items():
                    users = (each for each in self._graph.outline(user_path).definitions if each.name == name)
                    if any(each.uses.edge_to(word) for each in users):
                        served[path, cache.name] |= mask
        behind: dict[tuple[str, str], int] = {}
        for function, above in callers.items():
            for path, caller in above:
                if extra := served.get((path, caller.name), 0) & ~executed[function]:
                    behind[function] = behind.get(function, 0) | extra
        return behind

    def _function_at(self, place: Place) -> tuple[str, Definition] | None:
        if place not in self._functions:
            path, line = place
            functions = (
                each for each in self._graph.outline(path).definitions if each.kind in FUNCTION_KINDS
            )
            around = (each for each in functions if each.start_line <= line <= each.end_line)
            self._functions[place] = next(((path, each) for each in around), None)
        return self._functions[place]


def _by_path(masks: dict[tuple[str, str], int]) -> dict[str, dict[str, str]]:
    by_path: dict[str, dict[str, str]] = {}
    for (path, name), mask in masks.items():
        by_path.setdefault(path, {})[name] = f"{mask:x}"
    return by_path
