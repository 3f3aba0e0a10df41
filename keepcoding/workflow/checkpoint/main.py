"""The checkpoint from top to bottom: take the lease, run the gates, then record a refusal or commit."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from keepcoding.domain import transitions
from keepcoding.domain.codes import EventType
from keepcoding.domain.errors import KeepCodingError, RefusedError
from keepcoding.domain.records import Intent, PhaseStatus
from keepcoding.execution.executor import CommandExecutor
from keepcoding.gates.context import CheckpointRequest
from keepcoding.gates.pipeline import GateResults
from keepcoding.git import commits
from keepcoding.system.locks import FileLock
from keepcoding.system.telemetry import span
from keepcoding.workflow.changes import landing
from keepcoding.workflow.checkpoint.attempts import CheckpointResult, record_refusal
from keepcoding.workflow.checkpoint.commit import commit
from keepcoding.workflow.checkpoint.gate_run import run_gates_until_stable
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
            _recorded_intent(project, request) as intent,
        ):
            executor = CommandExecutor(
                project.repo, allowed_commands=project.allowed_commands, report=project.report
            )
            run = run_gates_until_stable(request, executor, project.report)
            traced.set(outcome="passed" if run.results.passed else "failed")
            if request.dry_run or not run.results.passed:
                return record_refusal(project, intent, run)
            return commit(project, lease, intent, run)
    except RefusedError as error:  # no candidate could be made, as in a merge conflict
        return _could_not_check(request, error)


def reverify_stale(project: OpenProject) -> list[CheckpointResult]:
    """Checkpoint each stale phase in turn, up to the first that is refused."""
    with project.read() as records:
        stale = records.overview().having(PhaseStatus.REVERIFY_REQUIRED)
        if not stale:
            raise RefusedError("nothing-stale", "No phase needs re-verifying.", records.next_step())
    results = []
    for phase in stale:
        results.append(checkpoint(project, phase.id, None, dry_run=False))
        if not results[-1].gates.passed:
            break
    return results


@contextmanager
def _recorded_intent(project: OpenProject, request: CheckpointRequest) -> Iterator[Intent]:
    """Tell the journal that a checkpoint is running. An error or Ctrl-C is recovered from like a crash."""
    with project.change() as transaction:
        phase = transaction.phases[request.phase_id] if request.phase_id else None
        intent = Intent(
            id=os.urandom(4).hex(),
            phase_id=request.phase_id,
            process_id=os.getpid(),
            started_ms=transaction.now_ms,
            status_before=phase.status if phase else None,
        )
        if phase:
            transitions.begin_checkpoint(phase)
        transaction.put(intent)
        transaction.event(EventType.CHECKPOINT_STARTED, request.phase_id, attempt=intent.id)
    try:
        yield intent
    except BaseException:
        with project.read() as records:
            unfinished = records.latest(Intent, id=intent.id)
        if unfinished:
            landing.recover(request.home, project.journal, unfinished)
        raise


def _could_not_check(request: CheckpointRequest, error: KeepCodingError) -> CheckpointResult:
    results = GateResults()
    results.add_error("git", error)
    return CheckpointResult(results, request.phase_id)
