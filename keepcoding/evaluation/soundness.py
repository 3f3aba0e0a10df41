"""Show that each verifier can tell right from wrong, with no agent involved."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from keepcoding.domain import globs
from keepcoding.domain.errors import KeepCodingError, UsageError
from keepcoding.domain.text import one_line
from keepcoding.evaluation import lock, prerequisites
from keepcoding.evaluation.config import Config
from keepcoding.evaluation.corpus import load_corpus
from keepcoding.evaluation.isolation import plan_isolation
from keepcoding.evaluation.progress import Progress, run_jobs
from keepcoding.evaluation.records import Soundness
from keepcoding.evaluation.tasks import Task
from keepcoding.evaluation.verifier import verify
from keepcoding.evaluation.workspace import RunWorkspace, WorkspaceFactory, scratch_folder, scratch_root
from keepcoding.evaluation.worktrees import overlay_files


def check_corpus(
    config: Config, folder: Path, jobs: int, report: Callable[[str], None], *, freeze: bool = False
) -> tuple[list[Soundness], Path | None]:
    """Check each task. With `freeze`, if all are sound, also write the lock file and return its path."""
    corpus = load_corpus(config, folder, may_be_unfrozen=freeze)
    if freeze and not corpus.path.is_dir():
        message = f"{corpus.path} is a manifest; only a folder of tasks has a lock file."
        raise UsageError(
            "cannot-freeze", message, "An evaluation records the hash of each of its tasks anyway."
        )
    tasks = corpus.tasks if freeze else corpus.select(config.task_ids)
    prerequisites.require_toolchains(tasks, folder)
    isolation = plan_isolation(config, folder, corpus, [scratch_root()], [])
    with scratch_folder("check") as scratch:
        factory = WorkspaceFactory(scratch, folder, corpus.seeds(tasks, scratch), isolation)
        progress = Progress(report, "tasks", len(tasks))
        checks = [partial(_check_task, factory, task, progress) for task in tasks]
        found = run_jobs(checks, jobs, progress, factory.stop)
    if not freeze or any(each.problems for each in found):
        return found, None
    return found, lock.freeze(corpus.path, {task.source: factory.seeds[task.id].commit for task in tasks})


def _check_task(factory: WorkspaceFactory, task: Task, progress: Progress) -> Soundness:
    progress.latest = task.id
    trials = {"start": _try_start}
    if task.solution:
        trials["solution"] = _try_solution
    if task.wrong_patch:
        trials["wrong"] = _try_wrong
    problems = []
    for name, trial in trials.items():
        with factory.workspace(task) as workspace:
            try:
                problems += trial(task, workspace)
            except KeepCodingError as error:
                problems.append(f"{name} could not be tried: {one_line(error.message, 400)}")
    progress.advance()
    return Soundness(task_id=task.id, tried=list(trials), problems=problems)


def _try_start(task: Task, workspace: RunWorkspace) -> list[str]:
    return [] if verify(task, workspace).problems else ["the verifier passes before any work is done"]


def _try_solution(task: Task, workspace: RunWorkspace) -> list[str]:
    overlay_files(workspace.worktree.root, task.solution)
    scope = task.spec.allowed_scope or ["**"]
    problems = [
        f"the solution edits {path}, out of scope" for path in task.solution if not globs.matches(path, scope)
    ]
    verdict = verify(task, workspace)
    if verdict.problems:
        ending = verdict.log[-1500:].decode(errors="replace")
        problems.append(f"the verifier fails the solution: {'; '.join(verdict.problems)}\n{ending}".rstrip())
    return problems


def _try_wrong(task: Task, workspace: RunWorkspace) -> list[str]:
    """Check that the wrong solution passes the visible tests and fails the verifier."""
    overlay_files(workspace.worktree.root, task.solution)
    workspace.worktree.apply(task.wrong_patch)
    problems = []
    if task.spec.visible_tests:
        finished = workspace.run(task.spec.visible_tests, task.spec.verifier.timeout_ms)
        if finished.exit_code:
            ending = finished.output[-1500:].decode(errors="replace")
            problems.append(f"the visible tests already catch the wrong solution\n{ending}".rstrip())
    if not verify(task, workspace).problems:
        problems.append("the verifier passes the wrong solution")
    return problems
