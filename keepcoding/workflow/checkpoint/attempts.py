"""Record an attempt, and what a refusal means for its phase."""

from dataclasses import dataclass, field

from keepcoding.domain import transitions
from keepcoding.domain.codes import EventType, FindingCode
from keepcoding.domain.receipt import PhaseMark
from keepcoding.domain.records import Approval, Attempt, Intent, PhaseState
from keepcoding.domain.text import counted, one_line
from keepcoding.domain.verdicts import CommandRun, Outcome
from keepcoding.gates.candidate import Candidate
from keepcoding.gates.pipeline import GateResults
from keepcoding.git.saved import Saved
from keepcoding.store.records import new_id
from keepcoding.store.transaction import Transaction
from keepcoding.system.clock import now_ms
from keepcoding.system.secrets.scanner import mask_secrets
from keepcoding.workflow.changes import baselines
from keepcoding.workflow.checkpoint.gate_run import GateRun
from keepcoding.workflow.checkpoint.recoverable import save_refused_edits
from keepcoding.workflow.project.open_project import OpenProject

_MAX_DIFF_CHARACTERS = 200_000
_MAX_DIFF_FILES = 300
_MAX_KEPT_OUTPUT = 200_000


@dataclass(frozen=True)
class CheckpointResult:
    gates: GateResults
    phase_id: str | None
    attempt: Attempt | None = None
    marked: dict[str, PhaseMark] = field(default_factory=dict)
    rescued: Saved | None = None  # the user's edits that have vanished
    kept_worktree: str | None = None
    landed_in: str | None = None  # the main work tree, for a parallel phase


def describe_attempt(intent: Intent, run: GateRun) -> Attempt:
    results, candidate, dry_run = run.results, run.context.candidate, run.context.request.dry_run
    return Attempt(
        project_id=intent.project_id,
        id=intent.id,
        phase_id=intent.phase_id,
        summary=run.context.request.summary,
        dry_run=dry_run,
        passed=results.passed,
        counted=results.costs_attempt and not dry_run and intent.phase_id is not None,
        code_tree=candidate.code_tree,
        changed_files=candidate.changed_files,
        diff=_diff(candidate),
        gates=results.gates,
        runs=list(map(_shortened, run.context.runs)),
        started_ms=intent.started_ms,
        finished_ms=now_ms(),
    )


def record_refusal(project: OpenProject, intent: Intent, run: GateRun) -> CheckpointResult:
    """Record a refused attempt, or a dry run."""
    save_refused_edits(run, project.id)
    attempt, baseline = describe_attempt(intent, run), run.context.request.baseline
    needs_pin = False
    with project.journal.change(project.id) as transaction:
        transaction.remove(Intent, id=intent.id)
        transaction.put(attempt)
        if intent.phase_id and intent.status_before:
            phase = transaction.phases[intent.phase_id]
            transitions.end_checkpoint(phase, intent.status_before)
            # A failed re-verification becomes the active phase, unless another one is.
            reopens = phase.baseline is None and attempt.counted and transaction.overview().active is None
            if reopens or (phase.baseline and phase.baseline.snapshot != baseline.snapshot):
                phase.baseline, needs_pin = baseline, not phase.worktree
            if not attempt.dry_run:
                _apply_refusal(transaction, phase, run)
        refusal = EventType.CHECKPOINT_REFUSED if intent.phase_id else EventType.COMPLETION_REFUSED
        transaction.event(
            EventType.DRY_RUN_FINISHED if attempt.dry_run else refusal,
            intent.phase_id,
            attempt=attempt.id,
            refusedBy=[gate.name for gate in run.results.gates if gate.refuses],
            counted=attempt.counted,
            reason=_reason(run.results),
        )
    if needs_pin:
        baselines.pin(project.repo, project.id, phase.id, baseline)
    return CheckpointResult(run.results, intent.phase_id, attempt)


def _apply_refusal(transaction: Transaction, phase: PhaseState, run: GateRun) -> None:
    results = run.results
    if results.found(FindingCode.APPROVAL_NEEDED) and not results.costs_attempt:
        phase.reason = None
        _ask_for_approval(transaction, phase, run)
        return
    transaction.withdraw_approvals(phase_id=phase.id, kind="tree")
    over_budget = results.found(FindingCode.OVER_BUDGET)
    transitions.refuse(phase, _reason(results), costs_attempt=results.costs_attempt, over_budget=over_budget)


def _ask_for_approval(transaction: Transaction, phase: PhaseState, run: GateRun) -> None:
    candidate = run.context.candidate
    pending = transaction.latest(Approval, phase_id=phase.id, kind="tree", status="pending")
    if pending and pending.detail["codeTree"] == candidate.code_tree:
        return
    transaction.withdraw_approvals(phase_id=phase.id, kind="tree")
    question = phase.spec.approval_prompt or f"Approve `{phase.id}`?"
    prompt = (
        f"{question} It passed the other gates: {one_line(run.context.request.summary)}\n"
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


def _reason(results: GateResults) -> str | None:
    errors = [
        f"{gate.name}: {finding.message}"
        for gate in results.gates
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
