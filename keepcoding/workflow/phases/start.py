"""Start a phase: pin the baseline, raise the fence, and put what is known into the brief."""

import os
from collections.abc import Sequence
from pathlib import Path

from keepcoding.domain import transitions
from keepcoding.domain.codes import EventType
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.records import Baseline, PhaseState, PhaseStatus
from keepcoding.domain.team_rules import RULES_FILE
from keepcoding.git.commits import require_no_merge
from keepcoding.git.repository import Repository
from keepcoding.store.transaction import Transaction
from keepcoding.workflow.changes import baselines
from keepcoding.workflow.knowledge.hints import gather_hints
from keepcoding.workflow.project.lost_checkpoints import mark_lost_checkpoints
from keepcoding.workflow.project.open_project import OpenProject
from keepcoding.workflow.project.select_phase import phase_to_start
from keepcoding.workflow.project.team_rules import lacks_plan_approval, record_rules
from keepcoding.workflow.project.user_work import take_in_idle_work


def start_phase(
    project: OpenProject, phase_id: str | None, include: Sequence[str], reopen: bool
) -> PhaseState:
    """Starting a phase again is harmless: its baseline and its attempts stay."""
    with project.lease():
        if reopen:
            phase_id = _reopen_project(project, phase_id)
        mark_lost_checkpoints(project)
        with project.read() as records:
            phase, contract = phase_to_start(records, project.repo, phase_id), records.contract
            if phase.status is PhaseStatus.COMPLETED and not reopen:
                hint = f"To change its files again, add --reopen. Otherwise: {records.next_step()}"
                raise RefusedError("wrong-phase-status", f"`{phase.id}` is already COMPLETED.", hint)
        require_no_merge(project.repo)
        require_approved_plan(project)
        take_in_idle_work(project, phase)
        with project.read() as records:
            phase = records.phase(phase.id)
        baseline = phase.baseline or baselines.take_baseline(project.repo)
        baselines.include(baseline, include)
        hints = gather_hints(project, contract, phase.spec) if phase.baseline is None else None
        baselines.pin(project.repo, project.id, phase.id, baseline)
        with project.change() as transaction:
            phase = phase_to_start(transaction, project.repo, phase.id)
            if hints is not None:
                transaction.project.hints = hints
            begin_phase(transaction, phase, baseline)
        return phase


def _reopen_project(project: OpenProject, phase_id: str | None) -> str | None:
    """Return the phase to reopen, by default the last one, and reopen its project if that was complete."""
    require_no_merge(project.repo)
    with project.change(reopen=True) as transaction:
        overview = transaction.overview()
        if not phase_id and overview.all_settled:
            phase_id = next((each.id for each in reversed(overview.having(PhaseStatus.COMPLETED))), None)
        if phase_id:
            phase_to_start(transaction, project.repo, phase_id)  # a refusal leaves the project complete
    return phase_id


def require_approved_plan(project: OpenProject) -> None:
    """The team's rules may have begun to ask for an approval after the plan was saved."""
    with project.change() as transaction:
        if transaction.phases and lacks_plan_approval(transaction, record_rules(transaction, project.repo)):
            message = f"{RULES_FILE} requires the operator's approval of the plan."
            raise RefusedError("plan-not-approved", message, "Save the plan again, which asks for it.")


def path_from_root(repo: Repository, here: Path, path: str) -> str:
    """Return the path from the root, for one that was typed in a subfolder or already starts at the root."""
    typed = Path(os.path.normpath(here / path))
    return (
        typed.relative_to(repo.root).as_posix()
        if os.path.lexists(typed) and typed.is_relative_to(repo.root)
        else path
    )


def begin_phase(transaction: Transaction, phase: PhaseState, baseline: Baseline) -> None:
    transitions.start(phase, baseline)
    transaction.withdraw_approvals(phase_id=None, kind="tree")  # that of a completion
    transaction.project.started_ms = transaction.project.started_ms or transaction.now_ms
    transaction.event(
        EventType.PHASE_STARTED, phase.id, leftOut=baseline.left_out[:100], included=baseline.included[:100]
    )
