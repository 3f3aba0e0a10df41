"""The checkpoint, from top to bottom: take the lease, run the gates, then record a refusal or land the commit."""

import os
from dataclasses import dataclass, field

from keepcoding.domain.codes import EventType
from keepcoding.domain.errors import KeepCodingError, RefusedError
from keepcoding.domain.receipt import PhaseMark
from keepcoding.domain.records import Attempt, Intent, PhaseStatus
from keepcoding.domain.text import one_line, printable
from keepcoding.execution.executor import CommandExecutor
from keepcoding.gates.context import Candidate
from keepcoding.gates.pipeline import GateResults
from keepcoding.git import commits
from keepcoding.git.repository import FILE_MODE, Entry
from keepcoding.git.snapshots import edit_tree
from keepcoding.system.locks import FileLock
from keepcoding.system.secrets.evidence_text import committable
from keepcoding.system.telemetry import span
from keepcoding.workflow.changes import baselines
from keepcoding.workflow.checkpoint import attempts, landing
from keepcoding.workflow.checkpoint.gate_run import Case, Hearing, examine
from keepcoding.workflow.checkpoint.receipts import write_proof
from keepcoding.workflow.checkpoint.request import Subject, subject_of
from keepcoding.workflow.checkpoint.reverification import phases_made_stale
from keepcoding.workflow.knowledge.hints import refresh_stale_claims
from keepcoding.workflow.project.lost_checkpoints import mark_lost_checkpoints
from keepcoding.workflow.project.open_project import OpenProject
from keepcoding.workflow.project.select_phase import phase_to_checkpoint

_PARALLEL_WAIT_SECONDS = 3600


@dataclass(frozen=True)
class Result:
    judgement: GateResults
    phase_id: str | None
    attempt: Attempt | None = None
    marked: dict[str, PhaseMark] = field(default_factory=dict)
    rescue: str | None = None  # where the person's vanished edits were saved
    kept_worktree: str | None = None
    landed_in: str | None = None  # the main work tree, for a parallel phase


def checkpoint(project: OpenProject, phase_id: str | None, summary: str | None, dry_run: bool) -> Result:
    with project.read() as records:
        phase = phase_to_checkpoint(records, project.repo, phase_id)
        one_of_several = bool(records.overview().parallel)
    # Parallel phases land one at a time; any other second checkpoint is a mistake, and is told so at once.
    with project.lease(_PARALLEL_WAIT_SECONDS if one_of_several else 1) as lease:
        if phase.baseline is None:  # re-verifying needs no edit, so the work itself must still be there
            mark_lost_checkpoints(project)
        with project.read() as records:
            subject = subject_of(records, project.repo, phase.id, summary, dry_run)
        return pass_or_refuse(project, lease, subject, dry_run)


def reverify_stale(project: OpenProject) -> list[Result]:
    """Each stale phase in turn, up to the first that is refused."""
    with project.read() as records:
        stale = records.overview().having(PhaseStatus.REVERIFY_REQUIRED)
        if not stale:
            raise RefusedError("nothing-stale", "No phase needs re-verifying.", records.next_step())
    results = []
    for phase in stale:
        results.append(checkpoint(project, phase.id, None, dry_run=False))
        if not results[-1].judgement.passed:
            break
    return results


def pass_or_refuse(project: OpenProject, lease: FileLock, subject: Subject, dry_run: bool) -> Result:
    phase_id = subject.state.id if subject.state else None
    try:
        if dry_run:
            commits.require_no_merge(subject.home)
        else:
            commits.require_ready_to_commit(subject.home)
    except KeepCodingError as error:
        return _unchecked(error, phase_id)

    intent = _begin(project, phase_id)
    with span("checkpoint", phase=phase_id or "") as traced:
        try:
            hearing = examine(_case(project, subject))
            attempt = attempts.describe(intent, hearing, dry_run)
            if hearing.judgement.passed and not dry_run:
                result = _land(project, lease, subject, intent, hearing, attempt)
            else:
                attempts.record_unlanded(project, intent, hearing, attempt)
                result = Result(hearing.judgement, phase_id, attempt)
        except BaseException as error:
            _recover_now(project, subject, intent)
            if isinstance(error, RefusedError):  # no candidate could be made, as in a conflict
                return _unchecked(error, phase_id)
            raise
        traced.set(outcome="passed" if attempt.passed else "failed")
    return result


def _land(
    project: OpenProject,
    lease: FileLock,
    subject: Subject,
    intent: Intent,
    hearing: Hearing,
    attempt: Attempt,
) -> Result:
    home, candidate, changed = subject.home, hearing.candidate, attempt.changed_files
    marked = phases_made_stale(project, hearing.context)
    rescue = baselines.rescue(
        home, project.id, subject.spec.id, candidate.baseline, candidate.vanished, changed
    )
    prepared = _prepare(project, subject, hearing, attempt, marked)
    landing.land(home, project.journal, intent, prepared, lease)
    refresh_stale_claims(project, home, candidate.base_tree, changed)
    kept = prepared.worktree if prepared.worktree and os.path.exists(prepared.worktree) else None
    landed_in = prepared.root if prepared.worktree else None
    return Result(hearing.judgement, intent.phase_id, attempt, marked, rescue, kept, landed_in)


def _unchecked(error: KeepCodingError, phase_id: str | None) -> Result:
    judgement = GateResults()
    judgement.add_error("git", error)
    return Result(judgement, phase_id)


def _recover_now(project: OpenProject, subject: Subject, intent: Intent) -> None:
    """An error or Ctrl-C is mended in the same way as a crash."""
    with project.read() as records:
        unfinished = records.latest(Intent, id=intent.id)
    if unfinished:
        landing.recover(subject.home, project.journal, unfinished)


def _begin(project: OpenProject, phase_id: str | None) -> Intent:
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
            phase.status = PhaseStatus.VERIFYING
        transaction.put(intent)
        transaction.event(EventType.CHECKPOINT_STARTED, phase_id, attempt=intent.id)
    return intent


def _case(project: OpenProject, subject: Subject) -> Case:
    with project.read() as records:
        contract = records.contract
    summary = printable(committable(subject.summary, project.repo.root))
    first_line, _, body = summary.partition("\n")
    subject_line = f"keep-coding({subject.spec.id}): {one_line(first_line, 300)}"
    message = "\n\n".join(filter(None, [subject_line, body.strip(), f"Keep-Coding-Project: {project.id}\n"]))
    executor = CommandExecutor(project.repo, allowed_commands=project.allowed_commands, report=project.report)
    return Case(
        contract, subject.spec, summary, message, subject.history, executor, project.report, subject.build
    )


def _prepare(
    project: OpenProject, subject: Subject, hearing: Hearing, attempt: Attempt, marked: dict[str, PhaseMark]
) -> landing.Landing:
    """Make the commit object: the tree that passed, and its proof. No ref moves yet."""
    repo, candidate = subject.home, hearing.candidate
    project.report("Committing")
    with project.read() as records:
        proof = write_proof(records, hearing.context, attempt, marked)
    blobs = repo.write_blobs(proof.files)
    tree = edit_tree(repo, candidate.tree, {path: Entry(FILE_MODE, oid) for path, oid in blobs.items()})
    attempt.receipt = proof.receipt
    attempt.commit = commits.create_commit(repo, tree, candidate.parent, hearing.context.commit_message)
    changed = [change.path for change in (*candidate.changes, *candidate.own_changes)]
    from_elsewhere = candidate.repo.root != repo.root
    return landing.Landing(
        root=str(repo.root),
        branch=candidate.branch,
        parent=candidate.parent,
        commit=attempt.commit,
        own_files=list(proof.files),
        incoming=[path for path in changed if from_elsewhere and path not in proof.files],
        worktree=str(candidate.repo.root) if from_elsewhere else None,
        worktree_saved=_without_left_out(candidate) if from_elsewhere else None,
        attempt=attempt,
    )


def _without_left_out(candidate: Candidate) -> str:
    return edit_tree(candidate.repo, candidate.snapshot, {each.path: each.old for each in candidate.left_out})
