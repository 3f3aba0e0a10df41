"""The checkpoint from top to bottom: take the lease, run the gates, then record a refusal or commit."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from keepcoding.domain import transitions
from keepcoding.domain.codes import EventType
from keepcoding.domain.errors import KeepCodingError, RefusedError
from keepcoding.domain.records import Attempt, Intent, PhaseStatus
from keepcoding.execution.executor import CommandExecutor
from keepcoding.gates.context import CheckpointRequest
from keepcoding.gates.pipeline import GateResults
from keepcoding.git import commits
from keepcoding.git.repository import Repository
from keepcoding.system.locks import FileLock
from keepcoding.system.telemetry import span
from keepcoding.workflow.changes import landing
from keepcoding.workflow.checkpoint.already_passed import already_passed
from keepcoding.workflow.checkpoint.attempts import (
    CheckpointResult,
    describe_landing,
    record_refusal,
    record_reverification,
    rescue_user_edits,
)
from keepcoding.workflow.checkpoint.commit import commit
from keepcoding.workflow.checkpoint.gate_run import GateRun, run_gates_until_stable
from keepcoding.workflow.checkpoint.request import load_request
from keepcoding.workflow.project.open_project import OpenProject
from keepcoding.workflow.project.select_phase import phase_to_checkpoint

_PARALLEL_WAIT_SECONDS = 3600


def checkpoint(
    project: OpenProject,
    phase_id: str | None,
    summary: str | None,
    dry_run: bool,
    untested: Mapping[str, str] = {},
) -> CheckpointResult:
    if done := already_passed(project, phase_id):
        return done
    with project.read() as records:
        phase = phase_to_checkpoint(records, project.repo, phase_id)
        is_parallel = bool(records.overview().parallel)
    # Parallel phases land one at a time. Any other second checkpoint is a mistake, and is told so at once.
    with project.lease(_PARALLEL_WAIT_SECONDS if is_parallel else 1) as lease:
        request = load_request(project, phase, summary, dry_run)
        return run_checkpoint(project, lease, replace(request, untested=untested))


def run_checkpoint(project: OpenProject, lease: FileLock, request: CheckpointRequest) -> CheckpointResult:
    """Run the gates on a phase or on the whole project, and commit what passes."""
    try:
        (commits.require_no_merge if request.dry_run else commits.require_ready_to_commit)(request.home)
    except KeepCodingError as error:
        return _could_not_check(request, error)
    try:
        with (
            span("checkpoint", phase=request.phase_id or "") as traced,
            recorded_intent(project, request.home, request.phase_id) as intent,
        ):
            executor = CommandExecutor(
                project.repo, allowed_commands=project.allowed_commands, report=project.report
            )
            run = run_gates_until_stable(request, executor, project.report)
            traced.set(outcome="passed" if run.results.passed else "failed")
            if request.dry_run or not run.results.passed:
                return record_refusal(project, intent, run)
            candidate = run.context.candidate
            if request.history.reverifying and not (candidate.changes or request.is_parallel):
                return record_reverification(project, intent, run)
            return _commit(project, lease, intent, run)
    except RefusedError as error:  # no candidate could be made, as in a merge conflict
        return _could_not_check(request, error)


def reverify_stale(project: OpenProject) -> list[CheckpointResult]:
    """Checkpoint each stale phase in turn, up to the first that is refused."""
    with project.read() as records:
        stale = records.overview().having(PhaseStatus.REVERIFY_REQUIRED)
        if not stale:  # a checkpoint re-verifies the phases that it reaches, which leaves nothing to do here
            latest = next(reversed(records.latest_passed_attempts().values()), None)
            if attempt := records.latest(Attempt, id=latest):
                return [CheckpointResult.of_earlier(attempt, attempt.phase_id, None)]
            raise RefusedError("nothing-stale", "No phase needs re-verifying.", records.next_step())
    results = []
    for phase in stale:
        results.append(checkpoint(project, phase.id, None, dry_run=False))
        if not results[-1].gates.passed:
            break
    return results


def _commit(project: OpenProject, lease: FileLock, intent: Intent, run: GateRun) -> CheckpointResult:
    rescued, passed = rescue_user_edits(project, run), describe_landing(intent, run)
    commit(project, lease, intent, passed)
    kept = passed.worktree if passed.worktree and os.path.exists(passed.worktree) else None
    landed_in = passed.root if passed.worktree else None
    return CheckpointResult(
        run.results, intent.phase_id, passed.attempt, passed.reverified, rescued, kept, landed_in
    )


@contextmanager
def recorded_intent(project: OpenProject, home: Repository, phase_id: str | None) -> Iterator[Intent]:
    """Tell the journal that a checkpoint is running. An error or Ctrl-C is recovered from like a crash."""
    with project.change() as transaction:
        phase = transaction.phases[phase_id] if phase_id else None
        intent = Intent(
            id=os.urandom(4).hex(),
            phase_id=phase_id,
            process_id=os.getpid(),
            started_ms=transaction.now_ms,
            status_before=phase.status if phase else None,
        )
        if phase:
            transitions.begin_checkpoint(phase)
        transaction.put(intent)
        transaction.event(EventType.CHECKPOINT_STARTED, phase_id, attempt=intent.id)
    try:
        yield intent
    except BaseException:
        with project.read() as records:
            unfinished = records.latest(Intent, id=intent.id)
        if unfinished:
            landing.recover(home, project.journal, unfinished)
        raise


def _could_not_check(request: CheckpointRequest, error: KeepCodingError) -> CheckpointResult:
    results = GateResults()
    results.add_error("git", error)
    return CheckpointResult(results, request.phase_id)
