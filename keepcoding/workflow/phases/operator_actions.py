"""The operator's decisions. None of them is ever offered to the agent."""

from pathlib import Path

from keepcoding.domain import transitions
from keepcoding.domain.codes import EventType
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.model import did_you_mean
from keepcoding.domain.records import (
    ANSWERED,
    APPROVED,
    COMPLETION,
    SENT_BACK,
    Approval,
    Attempt,
    PhaseState,
    Project,
    ProjectStatus,
    Waiver,
)
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.store.records import Records
from keepcoding.store.transaction import Transaction
from keepcoding.system.secrets.scanner import mask_secrets
from keepcoding.workflow.changes.baselines import rescue_changed, unpin
from keepcoding.workflow.changes.worktrees import home_of, open_worktree, remove_if_saved
from keepcoding.workflow.plans import planning
from keepcoding.workflow.project.open_project import OpenProject
from keepcoding.workflow.project.select_phase import wrong_status


def only_request(records: Records) -> str:
    """Return the id of the one request that waits for an answer."""
    pending = [approval.id for approval in records.all(Approval, status="pending")]
    return _only(pending, "request", "waiting for an answer", records)


def only_blocked_phase(records: Records) -> str:
    return _only(
        [phase.id for phase in records.phases.values() if phase.blocked], "phase", "blocked", records
    )


def only_refused_phase(records: Records) -> str:
    """Return the one phase whose latest attempt was refused, or `complete` if every phase has passed."""
    if records.overview().all_settled:
        return COMPLETION
    attempts = {
        phase.id: records.latest(Attempt, phase_id=phase.id)
        for phase in records.phases.values()
        if not phase.settled
    }
    return _only(
        [name for name, last in attempts.items() if last and not last.passed], "phase", "refused", records
    )


def _only(names: list[str], noun: str, state: str, records: Records) -> str:
    if not names:
        raise RefusedError("nothing-to-answer", f"No {noun} is {state}.", records.next_step())
    if names[1:]:
        raise RefusedError(
            "ambiguous-target", f"Several {noun}s are {state}: {', '.join(names)}.", "Name one."
        )
    return names[0]


def pending_for(records: Records, target: str | None) -> list[Approval]:
    """Return the approval with this id, or all that this phase waits on, or a held plan that changes it."""
    pending, target = (
        records.all(Approval, status="pending"),
        (target or only_request(records)).strip().lower(),
    )
    if chosen := [approval for approval in pending if target in (approval.id, _name_of(approval))]:
        return chosen
    for approval in (each for each in pending if each.kind == "plan"):
        held = {phase["id"]: phase for phase in approval.detail["plan"]["phases"]}
        if held.get(target) != (records.phases[target].spec.as_json() if target in records.phases else None):
            return [approval]
    if answered := records.latest(Approval, id=target):
        raise RefusedError(
            "already-answered", f"{target} was already {answered.status}.", records.next_step()
        )
    names = [*records.phases, *(approval.id for approval in pending)]
    nearest = "" if target in names else did_you_mean(target, names)
    waiting = ", ".join(approval.id for approval in pending) or "nothing"
    raise RefusedError(
        "nothing-to-answer",
        f"`{one_line(target)}` is not waiting for an answer.{nearest} Waiting: {waiting}.",
        records.next_step(),
    )


def _name_of(approval: Approval) -> str:
    return approval.phase_id or ("plan" if approval.kind == "plan" else COMPLETION)


def answer(project: OpenProject, target: str | None, approved: bool, note: str) -> list[Approval]:
    """An answer never revives a blocked phase; only `unblock` does."""
    note = mask_secrets(note)
    with project.change() as transaction:
        approvals = pending_for(transaction, target)
        for approval in approvals:
            transaction.require_idle(approval.phase_id)
            approval.status = "approved" if approved else "rejected"
            approval.note, approval.answered_ms = note, transaction.now_ms
            transaction.put(approval)
            transaction.event(
                EventType.APPROVAL_APPROVED if approved else EventType.APPROVAL_REJECTED,
                approval.phase_id,
                id=approval.id,
                kind=approval.kind,
                note=note,
            )
            _act_on(transaction, approval)
    planning.drop_unused_pins(project)
    return approvals


def _act_on(transaction: Transaction, approval: Approval) -> None:
    phase, note = transaction.phases.get(approval.phase_id or ""), approval.note.strip()
    is_approved = approval.status == "approved"
    if phase is None:
        if is_approved and approval.kind == "plan":
            planning.apply_held(transaction, approval)
    elif approval.kind == "tree" and not (is_approved or note):
        transitions.block(phase, SENT_BACK)  # with no note, the agent has nothing to act on
    elif approval.kind == "tree":
        phase.reason = APPROVED if is_approved else f"{SENT_BACK} {note}"
    else:
        if is_approved and approval.kind == "scope":
            planning.grant_scope(transaction, phase, approval)
        if note and not phase.blocked:
            phase.reason = f"{ANSWERED} ({approval.status}): {note}"


def waivable(records: Records, phase_id: str) -> list[Finding]:
    """Return the findings of the phase's latest attempt that may be waived. `complete` counts as a phase."""
    completing = phase_id == COMPLETION and phase_id not in records.phases
    refusal = records.refusal(phase_id if completing else records.phase(phase_id).id, with_dry_runs=True)
    findings = refusal.waivable if refusal else []
    if not findings:
        raise RefusedError(
            "nothing-to-waive",
            f"The latest attempt of `{phase_id}` has no finding that can be waived. A failing command never can.",
            records.next_step(),
        )
    return findings


def waive(project: OpenProject, phase_id: str | None, reason: str, only: list[str]) -> list[Waiver]:
    """Each waiver holds for that finding and that content only, and goes into the receipt."""
    reason = mask_secrets(reason)
    with project.change() as transaction:
        phase_id = (phase_id or only_refused_phase(transaction)).strip().lower()
        findings = [each for each in waivable(transaction, phase_id) if not only or each.fingerprint in only]
        if unknown := set(only) - {finding.fingerprint for finding in findings}:
            message = f"The latest attempt has no waivable finding {one_line(', '.join(sorted(unknown)))}."
            raise RefusedError(
                "nothing-to-waive", message, "Take the fingerprint from the checkpoint's --json output."
            )
        waivers = [
            Waiver(
                phase_id=phase_id,
                fingerprint=each.fingerprint or "",
                code=each.code,
                message=each.message,
                path=each.path,
                reason=reason,
                created_ms=transaction.now_ms,
            )
            for each in findings
        ]
        transaction.put(*waivers)
        phase = transaction.phases.get(phase_id)
        if phase and not phase.blocked:
            phase.reason = None
        transaction.event(
            EventType.FINDINGS_WAIVED,
            phase_id if phase else None,
            reason=reason,
            codes=[each.code for each in waivers],
        )
    return waivers


def unblock(project: OpenProject, phase_id: str | None) -> PhaseState:
    """The attempts start again; the baseline and the budgets stay."""
    with project.change() as transaction:
        phase = transaction.phase(phase_id or only_blocked_phase(transaction))
        if not phase.blocked:
            if (phase.reason or "").startswith(SENT_BACK):  # the rejection has sent the agent back already
                return phase
            raise wrong_status(phase, transaction)
        transitions.unblock(phase, transaction.overview().active)
        transaction.event(EventType.PHASE_UNBLOCKED, phase.id)
    return phase


def abandon(project: OpenProject, reason: str) -> tuple[Project, list[str]]:
    """The work tree, the commits and the history all stay. This also returns where rescued edits are saved."""
    reason = mask_secrets(reason)
    with project.lease(), project.change() as transaction:
        transaction.project.status = ProjectStatus.ABANDONED
        transaction.project.finished_ms = transaction.now_ms
        transaction.withdraw_approvals()
        transaction.event(EventType.PROJECT_ABANDONED, reason=reason)
    started = [phase for phase in transaction.phases.values() if phase.baseline]
    rescued = [
        rescue_changed(project.repo, project.id, phase.id, phase.baseline)
        for phase in started
        if phase.baseline and not phase.worktree
    ]
    unpin(project.repo, project.id, *(phase.id for phase in started))
    for phase in started:
        if phase.baseline and phase.worktree and open_worktree(path := Path(phase.worktree)):
            remove_if_saved(home_of(path), path, phase.baseline.snapshot, phase.baseline)
    return transaction.project, [str(each) for each in rescued if each]
