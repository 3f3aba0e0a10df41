"""Watch a run of the test suite, and turn what the tracer wrote into the learned record."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from keepcoding.domain.errors import KeepCodingError
from keepcoding.git.repository import Repository
from keepcoding.semantic.graph import CodeGraph, open_graph
from keepcoding.semantic.record_builder import RecordBuilder
from keepcoding.semantic.sources import Sources
from keepcoding.semantic.traces import Traces
from keepcoding.system.resources import bundled
from keepcoding.system.scratch import scratch_folder

# pytest finds the plugin by this entry point only where it can also import it, so it can never fail to load.
_METADATA = {
    "METADATA": "Metadata-Version: 2.1\nName: keep-coding-tracer\nVersion: 1\n",
    "entry_points.txt": "[pytest11]\nkeep_coding_tracer = keep_coding_tracer_plugin\n",
}


@dataclass
class LearningRun:
    folder: Path  # the command must be able to write here
    root: Path
    tests_recorded: int = 0
    functions_recorded: int = 0
    problem: str = ""  # why nothing was recorded, where a test suite did run

    def environment(self, base: Mapping[str, str] | None = None) -> dict[str, str]:
        """What to add to the command's environment."""
        import_path = [str(self.folder), (base or {}).get("PYTHONPATH", "")]
        additions = {
            "PYTHONPATH": os.pathsep.join(filter(None, import_path)),
            "KEEP_CODING_TRACE_ROOT": str(self.root),
        }
        if (
            "PYTEST_CURRENT_TEST" in os.environ
        ):  # the tracer would take the suite for one test's child process
            additions["PYTEST_CURRENT_TEST"] = ""
        return additions


@contextlib.contextmanager
def learning(repo: Repository, tree: str | None = None, root: Path | None = None) -> Iterator[LearningRun]:
    """Learn from the command run inside the block, on `tree` (or the work tree) checked out at `root`."""
    with scratch_folder("trace") as folder:
        lesson = LearningRun(folder, root or repo.root)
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


def _absorb(graph: CodeGraph, traces: Traces, before: dict[str, str], lesson: LearningRun) -> None:
    if edited := [path for path in graph.files if before.get(path, graph.ids[path]) != graph.ids[path]]:
        lesson.problem = f"{edited[0]} changed while the tests ran"
        return
    learned = RecordBuilder(graph, traces).record()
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
