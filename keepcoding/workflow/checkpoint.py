"""The checkpoint, from top to bottom: take the lease, run the gates, then record a refusal or land the commit."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field

from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.plan import Phase
from keepcoding.domain.receipt import PhaseMark
from keepcoding.domain.records import Approval, Assumption, Attempt, Intent, PhaseState, PhaseStatus, Waiver
from keepcoding.domain.text import one_line, printable
from keepcoding.gates.interface import Candidate, Standing
from keepcoding.gates.pipeline import Judgement
from keepcoding.gates.runner import Runner
from keepcoding.store.records import Records
from keepcoding.system import commits
from keepcoding.system.git import FILE_MODE, Entry, Repository
from keepcoding.system.locks import FileLock
from keepcoding.system.secrets import mask_secrets
from keepcoding.system.snapshots import edit_tree
from keepcoding.system.telemetry import span
from keepcoding.workflow import attempts, baselines, landing
from keepcoding.workflow.candidates import build_candidate
from keepcoding.workflow.choosing import phase_to_checkpoint
from keepcoding.workflow.examination import Case, Hearing, examine
from keepcoding.workflow.projects import OpenProject
from keepcoding.workflow.receipts import write_proof
from keepcoding.workflow.reverification import phases_made_stale

_PARALLEL_WAIT_SECONDS = 3600


@dataclass(frozen=True)
class Subject:
    """What is being checkpointed: a phase or, with no `state`, the whole project."""

    state: PhaseState | None
    spec: Phase
    summary: str
    standing: Standing
    home: Repository  # the work tree that has the branch checked out
    build: Callable[[], Candidate]


@dataclass(frozen=True)
class Result:
    judgement: Judgement
    phase_id: str | None
    attempt: Attempt | None = None
    marked: dict[str, PhaseMark] = field(default_factory=dict)


def checkpoint(project: OpenProject, phase_id: str | None, summary: str | None, dry_run: bool) -> Result:
    with project.read() as records:
        in_parallel = bool(phase_to_checkpoint(records, project.repo, phase_id).worktree)
    # Parallel phases land one at a time; any other second checkpoint is a mistake, and is told so at once.
    with project.lease(_PARALLEL_WAIT_SECONDS if in_parallel else 1) as lease:
        with project.read() as records:
            phase = phase_to_checkpoint(records, project.repo, phase_id)
            standing, drafts = standing_of(records, phase), records.project.draft_files
        summary = attempts.summary_for(phase, summary, dry_run)
        if phase.worktree:
            from keepcoding.workflow import parallel

            return parallel.land_phase(project, lease, phase, summary, standing, dry_run)
        # Re-verifying needs no `start`: it judges HEAD, and leaves the work tree's edits alone.
        baseline = phase.baseline or baselines.take_baseline(project.repo)

        def build() -> Candidate:
            return build_candidate(project.repo, baseline, phase.spec.allowed_scope, drafts)

        return pass_or_refuse(
            project, lease, Subject(phase, phase.spec, summary, standing, project.repo, build), dry_run
        )


def pass_or_refuse(project: OpenProject, lease: FileLock, subject: Subject, dry_run: bool) -> Result:
    phase_id = subject.state.id if subject.state else None
    try:
        (commits.require_no_merge if dry_run else commits.require_ready_to_commit)(subject.home)
    except KeepCodingError as error:
        not_ready = Judgement()
        not_ready.add_error("git", error)
        return Result(not_ready, phase_id)

    intent = _begin(project, phase_id)
    with span("checkpoint", phase=phase_id or "") as traced:
        try:
            hearing = examine(_case(project, subject))
            attempt = attempts.describe(intent, hearing, dry_run)
            if hearing.judgement.passed and not dry_run:
                marked = phases_made_stale(project, hearing.trial)
                landing.land(
                    subject.home,
                    project.journal,
                    intent,
                    _prepare(project, subject, hearing, attempt, marked),
                    lease,
                )
            else:
                marked = {}
                attempts.record_unlanded(project, intent, hearing, attempt)
        except BaseException:
            with project.read() as records:
                unfinished = records.latest(Intent, id=intent.id)
            if unfinished:
                landing.recover(subject.home, project.journal, unfinished)
            raise
        traced.set(outcome="passed" if attempt.passed else "failed")
    return Result(hearing.judgement, phase_id, attempt, marked)


def standing_of(records: Records, phase: PhaseState) -> Standing:
    overview = records.overview()
    previous = records.latest(Attempt, phase_id=phase.id, dry_run=False)
    return Standing(
        reverifying=phase.commit is not None,
        meters=overview.meters(phase),
        approvals=records.all(Approval, phase_id=phase.id),
        waived=frozenset(waiver.fingerprint for waiver in records.all(Waiver, phase_id=phase.id)),
        assumptions=[each for each in records.all(Assumption) if each.phase_id in (None, phase.id)],
        corrections=[each for each in overview.open_corrections if each.confines(phase.id)],
        earlier_runs=previous.runs if previous else (),
    )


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
        transaction.event("checkpoint_started", phase_id, attempt=intent.id)
    return intent


def _case(project: OpenProject, subject: Subject) -> Case:
    with project.read() as records:
        contract = records.contract
    summary = printable(mask_secrets(subject.summary))
    first_line, _, body = summary.partition("\n")
    subject_line = f"keep-coding({subject.spec.id}): {one_line(first_line, 300)}"
    message = "\n\n".join(filter(None, [subject_line, body.strip(), f"Keep-Coding-Project: {project.id}\n"]))
    runner = Runner(project.repo, allowed_commands=project.allowed_commands, report=project.report)
    return Case(
        contract, subject.spec, summary, message, subject.standing, runner, project.report, subject.build
    )


def _prepare(
    project: OpenProject, subject: Subject, hearing: Hearing, attempt: Attempt, marked: dict[str, PhaseMark]
) -> landing.Landing:
    """Make the commit object: the tree that passed, and its proof. No ref moves yet."""
    repo, candidate = subject.home, hearing.candidate
    project.report("Committing")
    with project.read() as records:
        proof = write_proof(records, hearing.trial, attempt, marked)
    blobs = repo.write_blobs(proof.files)
    tree = edit_tree(repo, candidate.tree, {path: Entry(FILE_MODE, oid) for path, oid in blobs.items()})
    attempt.receipt = proof.receipt
    attempt.commit = commits.create_commit(repo, tree, candidate.parent, hearing.trial.commit_message)
    from_elsewhere = candidate.repo.root != repo.root
    return landing.Landing(
        root=str(repo.root),
        branch=candidate.branch,
        parent=candidate.parent,
        commit=attempt.commit,
        own_files=list(proof.files),
        incoming=[each.path for each in (*candidate.changes, *candidate.own_changes)]
        if from_elsewhere
        else [],
        attempt=attempt,
    )
