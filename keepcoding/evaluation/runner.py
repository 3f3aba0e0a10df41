"""Run an evaluation: check everything first, then make the missing runs and write the report."""

import hashlib
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from keepcoding.domain.errors import KeepCodingError, OperationalError
from keepcoding.domain.text import counted
from keepcoding.evaluation import prerequisites
from keepcoding.evaluation.config import ARMS, ArmName, Config, resolve
from keepcoding.evaluation.corpus import load_corpus
from keepcoding.evaluation.isolation import Isolation, plan_isolation
from keepcoding.evaluation.progress import Progress, run_jobs
from keepcoding.evaluation.records import EvaluationSession, EvaluationSettings, FrozenInput, HarnessFailure
from keepcoding.evaluation.results import LOGS, RAW, Results, open_results
from keepcoding.evaluation.runs import make_run
from keepcoding.evaluation.schedule import Pair, schedule
from keepcoding.evaluation.summary import Summary
from keepcoding.evaluation.tasks import Task
from keepcoding.evaluation.workspace import WorkspaceFactory, remove_leftovers, scratch_folder, scratch_root
from keepcoding.system import clock
from keepcoding.system.failures import explain

# After this many harness failures in a row an arm is broken, and going on would only waste tokens.
_MAX_FAILURES_IN_A_ROW = 3


@dataclass(frozen=True)
class Evaluated:
    output: Path
    summary: Summary
    new_runs: int


def evaluate(config: Config, folder: Path, jobs: int, report: Callable[[str], None]) -> Evaluated:
    corpus = load_corpus(config, folder)
    tasks = corpus.select(config.task_ids)
    prerequisites.require_arms(config, folder)
    prerequisites.require_toolchains(tasks, folder)
    prerequisites.require_extra()
    programs = prerequisites.files_named_by(config, folder)
    isolation = plan_isolation(config, folder, corpus, [scratch_root()], programs)
    session = EvaluationSession(
        started_at=clock.timestamp(),
        jobs=jobs,
        versions=prerequisites.versions(config, folder, tasks),
        program_hashes=prerequisites.program_hashes(programs),
    )
    output, repetitions = resolve(folder, config.output_directory), config.repetitions or corpus.repetitions
    pairs = schedule({task.id: task.spec.category for task in tasks}, repetitions, config.seed)

    with scratch_folder(_digest(str(output))) as scratch:
        seeds = corpus.seeds(tasks, scratch)
        inputs = {task.id: FrozenInput(sha256=task.sha256(), commit=seeds[task.id].commit) for task in tasks}
        settings = _settings(config, repetitions, isolation, inputs)
        with open_results(output, settings) as results:
            remove_leftovers(scratch)
            results.begin(session)
            runs_before = len(results.runs)
            factory = WorkspaceFactory(scratch, folder, seeds, isolation.hiding(output / LOGS, output / RAW))
            progress = Progress(report, "runs", len(pairs) * len(ARMS), runs_before)
            _Runner(factory, config, tasks, results, progress).run(pairs, jobs)

            from keepcoding.evaluation.report import write_report  # needs the extra

            return Evaluated(output, write_report(results, len(pairs)), len(results.runs) - runs_before)


def _settings(
    config: Config, repetitions: int, isolation: Isolation, tasks: Mapping[str, FrozenInput]
) -> EvaluationSettings:
    """Return the settings that must stay the same on a resume. File locations may change."""
    locations = {"output_directory", "corpus_file", "extra_tasks", "task_ids", "sandbox"}
    recorded = {**config.model_dump(mode="json", exclude={*locations, "run"}), "repetitions": repetitions}
    # These may hold keys, and a report is made to be shared.
    for values in (recorded["homeFiles"], *(recorded[arm]["environment"] for arm in ARMS)):
        values.update({name: f"sha256:{_digest(value)}" for name, value in values.items()})
    kind = "bubblewrap" if isolation.bubblewrap else "none"
    return EvaluationSettings.model_validate({"config": recorded, "isolation": kind, "tasks": tasks})


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


class _Runner:
    def __init__(
        self,
        factory: WorkspaceFactory,
        config: Config,
        tasks: Sequence[Task],
        results: Results,
        progress: Progress,
    ) -> None:
        self._factory = factory
        self._config = config
        self._tasks = {task.id: task for task in tasks}
        self._results = results
        self._progress = progress
        self._failed_tasks: dict[ArmName, set[str]] = {arm: set() for arm in ARMS}  # since its last run
        self._given_up = threading.Event()

    def run(self, pairs: Sequence[Pair], jobs: int) -> None:
        """Run each pair as one job, so that its second arm starts after its first has ended."""
        try:
            run_jobs([partial(self._pair, pair) for pair in pairs], jobs, self._progress, self._factory.stop)
        except KeyboardInterrupt:
            kept = counted(len(self._results.runs), "run")
            message = f"Interrupted, with {kept} kept in {self._results.folder}."
            raise OperationalError("interrupted", message, "Run the same command again to resume.") from None

    def _pair(self, pair: Pair) -> None:
        for arm in pair.order:
            if self._factory.stop.is_set() or self._given_up.is_set():
                return
            if (pair.task_id, pair.repetition, arm) not in self._results.runs:
                self._progress.latest = f"{pair.task_id} ({arm})"
                self._run(pair, arm)
                self._progress.advance()

    def _run(self, pair: Pair, arm: ArmName) -> None:
        started_at = clock.timestamp()
        try:
            run, logs = make_run(self._factory, self._config, self._tasks[pair.task_id], pair, arm)
        except (KeepCodingError, OSError) as error:
            failure = HarnessFailure(
                task_id=pair.task_id,
                repetition=pair.repetition,
                arm=arm,
                started_at=started_at,
                message=explain(error).message,
            )
            self._results.add_harness_failure(failure)
            self._failed_tasks[arm].add(pair.task_id)
            if len(self._failed_tasks[arm]) >= _MAX_FAILURES_IN_A_ROW:
                self._given_up.set()
        else:
            if self._factory.stop.is_set():
                return  # Ctrl-C also reaches our Git commands, so this record may be wrong
            self._results.add(run, logs)
            self._failed_tasks[arm].clear()
