"""Record an attempt, and what a refusal means for its phase."""

from keepcoding.domain.codes import EventType, FindingCode
from keepcoding.domain.records import Approval, Attempt, Intent, PhaseState, PhaseStatus
from keepcoding.domain.text import counted, one_line
from keepcoding.domain.verdicts import CommandRun, Outcome
from keepcoding.gates.context import Candidate
from keepcoding.gates.pipeline import GateResults
from keepcoding.store.records import new_id
from keepcoding.store.transaction import Transaction
from keepcoding.system.clock import now_ms
from keepcoding.system.secrets.scanner import mask_secrets
from keepcoding.workflow.changes import baselines
from keepcoding.workflow.checkpoint.gate_run import Hearing
from keepcoding.workflow.project.open_project import OpenProject

_MAX_DIFF_CHARACTERS = 200_000
_MAX_DIFF_FILES = 300
_MAX_KEPT_OUTPUT = 200_000


def describe(intent: Intent, hearing: Hearing, dry_run: bool) -> Attempt:
    judgement, candidate = hearing.judgement, hearing.candidate
    return Attempt(
        project_id=intent.project_id,
        id=intent.id,
        phase_id=intent.phase_id,
        summary=hearing.context.summary,
        dry_run=dry_run,
        passed=judgement.passed,
        counted=judgement.costs_attempt and not dry_run and intent.phase_id is not None,
        code_tree=candidate.code_tree,
        changed_files=candidate.changed_files,
        diff=_diff(candidate),
        gates=judgement.gates,
        runs=[_shortened(run) for run in hearing.context.runs],
        started_ms=intent.started_ms,
        finished_ms=now_ms(),
    )


def record_unlanded(project: OpenProject, intent: Intent, hearing: Hearing, attempt: Attempt) -> None:
    """A refused attempt, or a dry run."""
    judgement = hearing.judgement
    opened = False
    with project.journal.change(project.id) as transaction:
        transaction.remove(Intent, id=intent.id)
        transaction.put(attempt)
        if intent.phase_id and intent.status_before:
            phase = transaction.phases[intent.phase_id]
            phase.status = intent.status_before
            if not attempt.dry_run:
                opened = _open_for_mending(transaction, phase, hearing)
                _apply_refusal(transaction, phase, hearing)
        refusal = EventType.CHECKPOINT_REFUSED if intent.phase_id else EventType.COMPLETION_REFUSED
        refusing = [gate.name for gate in judgement.gates if gate.refuses]
        transaction.event(
            EventType.DRY_RUN_FINISHED if attempt.dry_run else refusal,
            intent.phase_id,
            attempt=attempt.id,
            refusedBy=refusing,
            counted=attempt.counted,
            reason=_reason(judgement),
        )
    if opened:
        baselines.pin(project.repo, project.id, phase.id, hearing.candidate.baseline)


def _open_for_mending(transaction: Transaction, phase: PhaseState, hearing: Hearing) -> bool:
    """A failed re-verification becomes the active phase, unless another one is."""
    if phase.baseline is None and hearing.judgement.costs_attempt and transaction.overview().active is None:
        phase.baseline = hearing.candidate.baseline
        return True
    return False


def _apply_refusal(transaction: Transaction, phase: PhaseState, hearing: Hearing) -> None:
    judgement = hearing.judgement
    if judgement.found(FindingCode.APPROVAL_NEEDED) and not judgement.costs_attempt:
        phase.reason = None
        _ask_for_approval(transaction, phase, hearing)
        return
    transaction.withdraw_approvals(phase_id=phase.id, kind="tree")
    phase.reason = _reason(judgement)
    if judgement.costs_attempt and phase.baseline is not None:
        phase.attempts += 1
        phase.status = PhaseStatus.FAILED
    if judgement.found(FindingCode.OVER_BUDGET):
        phase.status = PhaseStatus.BLOCKED_BUDGET
    elif phase.attempts >= phase.spec.max_attempts:
        phase.status = PhaseStatus.BLOCKED
        phase.reason = f"No attempts left ({phase.attempts} refused). {phase.reason}"


def _ask_for_approval(transaction: Transaction, phase: PhaseState, hearing: Hearing) -> None:
    candidate = hearing.candidate
    pending = transaction.latest(Approval, phase_id=phase.id, kind="tree", status="pending")
    if pending and pending.detail["codeTree"] == candidate.code_tree:
        return
    transaction.withdraw_approvals(phase_id=phase.id, kind="tree")
    question = phase.spec.approval_prompt or f"Approve `{phase.id}`?"
    prompt = (
        f"{question} It passed the other gates: {one_line(hearing.context.summary)}\n"
        f"To see its {counted(len(candidate.changes), 'changed file')}: "
        f"git diff {candidate.base_tree[:12]} {candidate.tree[:12]}"
    )
    approval = Approval(
        id=new_id("ask"),
        phase_id=phase.id,
        kind="tree",
        prompt=prompt,
        detail={"codeTree": candidate.code_tree},
        created_ms=transaction.now_ms,
    )
    transaction.put(approval)
    transaction.event(EventType.APPROVAL_REQUESTED, phase.id, id=approval.id, kind="tree", prompt=prompt)


def _reason(judgement: GateResults) -> str | None:
    errors = [
        f"{gate.name}: {finding.message}"
        for gate in judgement.gates
        if gate.outcome in (Outcome.FAILED, Outcome.ERROR)
        for finding in gate.findings
        if finding.severity == "error"
    ]
    more = f" (and {len(errors) - 2} more)" if len(errors) > 2 else ""
    return " ".join(one_line(error, 260) for error in errors[:2]) + more or None


def _diff(candidate: Candidate) -> str:
    if not candidate.changes:
        return ""
    shown = candidate.changes[:_MAX_DIFF_FILES]
    sizes = candidate.repo.sizes(
        each.new.oid for each in shown if each.new and each.new.mode.startswith("10")
    )
    paths = [
        each.path for each in shown if not each.new or sizes.get(each.new.oid, 0) <= _MAX_DIFF_CHARACTERS
    ]
    diff = candidate.repo.patch(candidate.base_tree, candidate.tree, *paths) if paths else ""
    whole = len(paths) == len(candidate.changes) and len(diff) <= _MAX_DIFF_CHARACTERS
    if not whole:
        diff = diff[:_MAX_DIFF_CHARACTERS].rpartition("\n")[0] + "\n[the rest is too long to keep]\n"
    return mask_secrets(diff)


def _shortened(run: CommandRun) -> CommandRun:
    if len(run.output) <= _MAX_KEPT_OUTPUT:
        return run
    half = _MAX_KEPT_OUTPUT // 2
    return run.model_copy(update={"output": f"{run.output[:half]}\n[…]\n{run.output[-half:]}"})
