"""The agent's honest ways out: ask the operator, or say that the phase is blocked."""

from keepcoding.domain import globs, transitions
from keepcoding.domain.codes import EventType
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.plan_rules import scope_problem
from keepcoding.domain.records import Approval, PhaseState, PhaseStatus
from keepcoding.git.repository import Repository
from keepcoding.store.records import Records, new_id
from keepcoding.system.secrets.scanner import mask_secrets
from keepcoding.workflow.project.open_project import OpenProject
from keepcoding.workflow.project.select_phase import first_with, phase_or_current, wrong_status


def request(
    project: OpenProject, phase_id: str | None, scope: list[str], question: str | None, reason: str
) -> Approval:
    """The phase keeps its baseline and its attempts. Asking the same thing twice files it once."""
    for problem in filter(None, map(scope_problem, scope)):
        raise RefusedError("invalid-scope", problem, "Ask for a path inside the repository.")
    scope = [globs.normalise(pattern) for pattern in scope]
    asked = f"Add {', '.join(scope)} to the scope?" if scope else question
    prompt = mask_secrets(f"{asked} Reason: {reason}" if reason else f"{asked}")
    with project.change() as transaction:
        phase = _phase_meant(transaction, project.repo, phase_id)
        if phase.settled:
            raise wrong_status(phase, transaction)
        if same := transaction.latest(Approval, phase_id=phase.id, status="pending", prompt=prompt):
            return same
        approval = Approval(
            id=new_id("ask"),
            phase_id=phase.id,
            kind="scope" if scope else "question",
            prompt=prompt,
            detail={"scope": scope} if scope else {},
            created_ms=transaction.now_ms,
        )
        transaction.put(approval)
        transaction.event(
            EventType.APPROVAL_REQUESTED, phase.id, id=approval.id, kind=approval.kind, prompt=prompt
        )
    return approval


def block(project: OpenProject, phase_id: str | None, reason: str) -> PhaseState:
    reason = mask_secrets(reason)
    with project.change() as transaction:
        phase = _phase_meant(transaction, project.repo, phase_id)
        # With every phase passed and `complete` refusing, the last phase stands for the project.
        if phase.status is PhaseStatus.SUPERSEDED or (
            phase.settled and not transaction.overview().all_settled
        ):
            raise wrong_status(phase, transaction)
        transitions.block(phase, reason)
        transaction.withdraw_approvals(phase_id=phase.id, kind="tree")
        transaction.event(EventType.PHASE_BLOCKED, phase.id, reason=reason)
    return phase


def _phase_meant(records: Records, repo: Repository, phase_id: str | None) -> PhaseState:
    held = (PhaseStatus.BLOCKED, PhaseStatus.BLOCKED_BUDGET, PhaseStatus.AWAITING_APPROVAL)
    phase = phase_or_current(records, repo, phase_id) or first_with(
        records, *held, PhaseStatus.READY, PhaseStatus.REVERIFY_REQUIRED
    )
    if phase is None and records.overview().all_settled:
        phase = next(
            (each for each in reversed(records.phases.values()) if each.status is PhaseStatus.COMPLETED), None
        )
    if phase is None:
        raise RefusedError("no-active-phase", "No phase is in progress here.", records.next_step())
    records.require_idle(phase.id)
    return phase
