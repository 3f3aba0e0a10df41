"""Record an attempt that makes no commit, and what that means for its phase."""

from collections.abc import Sequence
from dataclasses import dataclass

from keepcoding.claims.checkpoint_records import PassedCommand
from keepcoding.domain import transitions
from keepcoding.domain.codes import EventType, FindingCode
from keepcoding.domain.records import Approval, Attempt, Intent, PhaseState
from keepcoding.domain.text import counted, one_line
from keepcoding.domain.verdicts import CommandRun, Outcome
from keepcoding.gates.candidate import Candidate
from keepcoding.gates.own_files import code_tree
from keepcoding.gates.pipeline import GateResults
from keepcoding.git.saved import Saved
from keepcoding.git.snapshots import edit_tree
from keepcoding.git.tree_outline import short_blob_ids
from keepcoding.store.records import new_id
from keepcoding.store.transaction import Transaction
from keepcoding.system.clock import now_ms
from keepcoding.workflow.assumptions.outcomes import settle_assumptions
from keepcoding.workflow.changes import baselines
from keepcoding.workflow.changes.landing import Landing, record_outcomes
from keepcoding.workflow.checkpoint.evidence import summary_of
from keepcoding.workflow.checkpoint.gate_run import GateRun
from keepcoding.workflow.checkpoint.kept_diff import kept_diff
from keepcoding.workflow.checkpoint.recoverable import save_refused_edits
from keepcoding.workflow.project.open_project import OpenProject

_MAX_KEPT_OUTPUT = 200_000
_MAX_FILES_IN_PROMPT = 10


@dataclass(frozen=True)
class CheckpointResult:
    gates: GateResults
    phase_id: str | None
    attempt: Attempt | None = None
    reverified: Sequence[str] = ()  # the earlier phases whose commands passed again
    rescued: Saved | None = None  # the user's edits that have vanished
    kept_worktree: str | None = None
    landed_in: str | None = None  # the main work tree, for a parallel phase

    @classmethod
    def of_earlier(cls, attempt: Attempt, phase_id: str | None, commit: str | None) -> "CheckpointResult":
        """Return the result of a command that had nothing to do, because `attempt` has passed already."""
        results = GateResults()
        results.results |= {gate.name: gate for gate in attempt.gates}
        return cls(results, phase_id, attempt.model_copy(update={"commit": commit}))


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
        diff=kept_diff(candidate),
        gates=results.gates,
        runs=list(map(_shortened, [*run.context.runs, *run.context.red_to_green_runs])),
        started_ms=intent.started_ms,
        finished_ms=now_ms(),
    )


def describe_landing(intent: Intent, run: GateRun) -> Landing:
    context, candidate = run.context, run.context.candidate
    is_parallel, finished = context.request.is_parallel, context.test_runs.finished
    reports = {command: suite_run.report for command, suite_run in finished.items()}
    reverified = context.history.passed_phases if context.history.completing else context.reverified
    return Landing(
        root=str(context.request.home.root),
        branch=candidate.branch,
        parent=candidate.parent,
        tree=candidate.tree,
        message=context.commit_message,
        base_commit=candidate.baseline.head,
        base_code_tree=code_tree(context.repo, candidate.base_tree),
        commands=[
            PassedCommand(
                each.command, summary_of(each, reports.get(each.command)), each.purpose, each.duration_ms
            )
            for each in context.evidence
        ],
        reverified=[phase.id for phase in reverified],
        incoming=[each.path for each in (*candidate.changes, *candidate.own_changes) if is_parallel],
        worktree=str(candidate.repo.root) if is_parallel else None,
        worktree_saved=_safe_to_delete(candidate) if is_parallel else None,
        private_files=[path for path in candidate.draft_files if candidate.baseline.was_ignored(path)],
        attempt=describe_attempt(intent, run),
    )


def rescue_user_edits(project: OpenProject, run: GateRun) -> Saved | None:
    """Save the user's edits that have vanished during the phase, before its baseline is dropped."""
    request, candidate = run.context.request, run.context.candidate
    return baselines.rescue(
        request.home,
        project.id,
        request.phase.id,
        candidate.baseline,
        candidate.vanished,
        candidate.changed_files,
    )


def record_reverification(project: OpenProject, intent: Intent, run: GateRun) -> CheckpointResult:
    """Record that a phase passed again with no change. Like a dry run, that attempt has no commit or receipt."""
    attempt = describe_attempt(intent, run).model_copy(update={"dry_run": True})
    rescued = rescue_user_edits(project, run)
    with project.change() as transaction:
        phase = transaction.phases[run.context.phase.id]
        transaction.remove(Intent, id=intent.id)
        transaction.put(attempt)
        record_outcomes(transaction, attempt, *settle_assumptions(transaction, attempt))
        transitions.reverify(phase)
        transaction.withdraw_approvals(phase_id=phase.id)
        transaction.event(EventType.REVERIFICATION_PASSED, phase.id, attempt=attempt.id)
    baselines.unpin(project.repo, project.id, phase.id)
    return CheckpointResult(run.results, phase.id, attempt, rescued=rescued)


def record_refusal(project: OpenProject, intent: Intent, run: GateRun) -> CheckpointResult:
    """Record a refused attempt, or a dry run."""
    save_refused_edits(run, project.id)
    attempt, baseline = describe_attempt(intent, run), run.context.request.baseline
    needs_pin, rescued = False, None
    to_approve = describe_landing(intent, run) if _only_needs_approval(run) else None
    if to_approve:
        rescued = rescue_user_edits(project, run)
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
            if to_approve:
                phase.reason = None
            elif not attempt.dry_run:
                _apply_refusal(phase, run.results)
        if to_approve:
            _ask_for_approval(transaction, run, to_approve)
        elif not attempt.dry_run:
            transaction.withdraw_approvals(phase_id=intent.phase_id, kind="tree")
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
    return CheckpointResult(run.results, intent.phase_id, attempt, rescued=rescued)


def _only_needs_approval(run: GateRun) -> bool:
    results = run.results
    is_asking = results.found(FindingCode.APPROVAL_NEEDED) or results.found(
        FindingCode.LATE_UNAPPROVED_CHANGE
    )
    others_refuse = any(gate.refuses for gate in results.gates if gate.name != "approvals")
    return is_asking and not (others_refuse or run.context.request.dry_run)


def _apply_refusal(phase: PhaseState, results: GateResults) -> None:
    over_budget = results.found(FindingCode.OVER_BUDGET)
    transitions.refuse(phase, _reason(results), costs_attempt=results.costs_attempt, over_budget=over_budget)


def _ask_for_approval(transaction: Transaction, run: GateRun, landing: Landing) -> None:
    context, candidate, phase_id = run.context, run.context.candidate, landing.attempt.phase_id
    guarded = [
        each for each in run.results.results["approvals"].findings if each.path and each.severity == "error"
    ]
    # A phase's receipt lists its changed files. That of a completion has no other record of what was approved.
    paths = [] if phase_id else [each.path for each in guarded if each.path]
    blobs = short_blob_ids(context.repo, candidate.tree, paths)
    detail = {
        "codeTree": candidate.code_tree,
        "files": {path: blobs.get(path) for path in paths},
        "attempt": landing.attempt.id,
        "landing": landing.model_dump(mode="json", exclude={"attempt"}),
    }
    pending = transaction.latest(Approval, phase_id=phase_id, kind="tree", status="pending")
    if pending and pending.detail["codeTree"] == candidate.code_tree:
        transaction.put(pending.model_copy(update={"detail": detail}))
        return
    transaction.withdraw_approvals(phase_id=phase_id, kind="tree")
    question = context.phase.approval_prompt or f"Approve `{context.phase.id}`?"
    lines = [f"{question} It passed the other gates: {one_line(context.request.summary)}"]
    lines += [each.message for each in guarded[:_MAX_FILES_IN_PROMPT]]
    if candidate.changes:
        files = counted(len(candidate.changes), "changed file")
        lines.append(f"To see its {files}: git diff {candidate.base_tree[:12]} {candidate.tree[:12]}")
    prompt = "\n".join(lines)
    approval = Approval(
        id=new_id("ask"),
        phase_id=phase_id,
        kind="tree",
        prompt=prompt,
        detail=detail,
        created_ms=transaction.now_ms,
    )
    transaction.put(approval)
    transaction.event(EventType.APPROVAL_REQUESTED, phase_id, id=approval.id, kind="tree", prompt=prompt)


def _safe_to_delete(candidate: Candidate) -> str:
    """Return the worktree's snapshot without the edits that no commit has. Our copies of settings may go."""
    baseline = candidate.baseline
    copied = set(baseline.left_out) - set(baseline.edited_by_user)
    unsaved = [
        each
        for each in candidate.left_out
        if not (each.path in copied and candidate.earlier.get(each.path) == each.new)
    ]
    return edit_tree(candidate.repo, candidate.snapshot, {each.path: each.old for each in unsaved})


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


def _shortened(run: CommandRun) -> CommandRun:
    if len(run.output) <= _MAX_KEPT_OUTPUT:
        return run
    half = _MAX_KEPT_OUTPUT // 2
    return run.model_copy(update={"output": f"{run.output[:half]}\n[…]\n{run.output[-half:]}"})
