"""Watch a run of some or all tests, and turn what the tracer wrote into the learned record."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from keepcoding.domain.errors import KeepCodingError
from keepcoding.ecosystems.registry import ECOSYSTEMS
from keepcoding.git.repository import Repository
from keepcoding.semantic import record
from keepcoding.semantic.graph import CodeGraph, open_graph
from keepcoding.semantic.record_builder import RecordBuilder
from keepcoding.semantic.record_lookup import RecordLookup, StaleError
from keepcoding.semantic.sources import Sources
from keepcoding.semantic.traces import Traces
from keepcoding.system.scratch import scratch_folder

TRACERS = [ecosystem.load(ecosystem.tracer) for ecosystem in ECOSYSTEMS if ecosystem.tracer]


@dataclass
class LearningRun:
    folder: Path  # The command must be able to write here.
    root: Path
    tests_recorded: int = 0
    functions_recorded: int = 0
    problem: str = ""  # why nothing was recorded, where a test suite did run

    def environment(self, base: Mapping[str, str] | None = None) -> dict[str, str]:
        """Return the variables to add to the command's environment."""
        additions = {"KEEP_CODING_TRACE_ROOT": str(self.root)}
        for tracer in TRACERS:
            additions |= tracer.variables(self.folder, base or {})
        return additions


@contextlib.contextmanager
def learning(repo: Repository, tree: str | None = None, root: Path | None = None) -> Iterator[LearningRun]:
    """Learn from the command run inside the block, on `tree` (or the work tree) checked out at `root`."""
    with scratch_folder("trace") as folder:
        run = LearningRun(folder, root or repo.root)
        for tracer in TRACERS:
            tracer.install(folder)
        before = Sources.of(repo, None).ids if tree is None else {}
        yield run
        try:
            traces = Traces.read(run.folder)
            if traces.finished_tests():
                with open_graph(repo, tree) as graph:
                    _save_record(graph, traces, before, run)
        except (OSError, KeepCodingError) as error:  # Learning is optional, and must not fail a gate.
            run.problem = str(error)


def _save_record(graph: CodeGraph, traces: Traces, before: dict[str, str], run: LearningRun) -> None:
    if edited := [path for path in graph.files if before.get(path, graph.ids[path]) != graph.ids[path]]:
        run.problem = f"{edited[0]} changed while the tests ran"
        return
    learned = RecordBuilder(graph, traces).record()
    if all(map(graph.is_test, learned.executed)):
        run.problem = "the tests executed no function of this repository; they may import an installed copy"
        return
    # Git cannot give uncommitted content back once it is edited, so it is hashed now.
    on_disk = graph.index.sources.on_disk
    graph.index.fingerprints([graph.blob(path) for path in learned.executed if graph.ids[path] in on_disk])
    _with_earlier_tests(graph, learned).save(graph.repo)
    run.tests_recorded = len(learned.tests)
    run.functions_recorded = sum(map(len, learned.executed.values()))


def _with_earlier_tests(graph: CodeGraph, learned: record.LearnedRecord) -> record.LearnedRecord:
    """Keep what is known of the tests that did not run this time, as far as no change since could have altered it."""
    with contextlib.suppress(record.UnusableRecordError, StaleError):
        older = record.load(graph.repo)
        if older and not set(older.tests) <= set(learned.tests):
            return learned.with_tests_of(older, RecordLookup(graph, older).current_tests)
    return learned
