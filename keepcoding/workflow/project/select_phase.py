"""Which phase a command means, and whether that phase may do what is asked."""

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.records import PhaseState, PhaseStatus
from keepcoding.domain.text import storable
from keepcoding.git.repository import Repository
from keepcoding.store.records import Records


def current_phase(records: Records, repo: Repository) -> PhaseState | None:
    """Return the phase that this work tree is working on."""
    root = storable(str(repo.root))
    phases = records.phases.values()
    own = next((phase for phase in phases if phase.worktree == root and not phase.settled), None)
    return own or next((phase for phase in phases if phase.open_for_edits and not phase.worktree), None)


def phase_or_current(records: Records, repo: Repository, phase_id: str | None) -> PhaseState | None:
    return records.phase(phase_id) if phase_id else current_phase(records, repo)


def phase_to_start(records: Records, repo: Repository, phase_id: str | None) -> PhaseState:
    require_running(records)
    phase = phase_or_current(records, repo, phase_id) or first_with(
        records, PhaseStatus.READY, PhaseStatus.REVERIFY_REQUIRED
    )
    if phase is None:
        raise RefusedError("no-ready-phase", "No phase is ready to start.", records.next_step())
    require_unblocked(phase)
    if phase.status is PhaseStatus.SUPERSEDED:
        raise wrong_status(phase, records)
    if phase.baseline is None and phase.commit is None:
        passed = (PhaseStatus.COMPLETED, PhaseStatus.REVERIFY_REQUIRED, PhaseStatus.SUPERSEDED)
        if waiting := [name for name in phase.spec.dependencies if records.phases[name].status not in passed]:
            message = f"`{phase.id}` depends on {', '.join(waiting)}, which must pass first."
            raise RefusedError("dependencies-open", message, records.next_step())
    _require_work_tree_free(phase, records)
    return phase


def phase_to_checkpoint(records: Records, repo: Repository, phase_id: str | None) -> PhaseState:
    require_running(records)
    held = (PhaseStatus.BLOCKED, PhaseStatus.BLOCKED_BUDGET)
    phase = phase_or_current(records, repo, phase_id) or first_with(
        records, PhaseStatus.REVERIFY_REQUIRED, *held
    )
    if phase is None:
        raise RefusedError("no-active-phase", "No phase is in progress here.", records.next_step())
    require_unblocked(phase)
    if phase.baseline is not None:
        _require_work_tree_free(phase, records)
    elif phase.settled or phase.commit is None:
        raise wrong_status(phase, records)
    return phase


def first_with(records: Records, *statuses: PhaseStatus) -> PhaseState | None:
    """A phase to correct wins, then the earlier status, and then the plan's order."""
    overview = records.overview()
    by_status = (phase for status in statuses for phase in overview.having(status))
    return next(
        iter([*(phase for phase in overview.to_correct if phase.status in statuses), *by_status]), None
    )


def require_running(records: Records) -> None:
    records.require_unfinished()
    if records.project.paused:
        raise RefusedError("project-paused", "The project is paused.", records.next_step())
    if records.project.contract is None:
        raise RefusedError("no-plan", "The project has no plan yet.", records.next_step())


def require_unblocked(phase: PhaseState) -> None:
    if phase.blocked:
        hint = f"Tell the operator, who can run `keep-coding unblock {phase.id}`."
        raise RefusedError(
            "phase-blocked", f"`{phase.id}` is {phase.status}. {phase.reason or ''}".strip(), hint
        )


def wrong_status(phase: PhaseState, records: Records) -> RefusedError:
    return RefusedError("wrong-phase-status", f"`{phase.id}` is {phase.status}.", records.next_step())


def _require_work_tree_free(phase: PhaseState, records: Records) -> None:
    active = records.overview().active
    if not phase.worktree and active is not None and active.id != phase.id:
        raise RefusedError(
            "phase-in-progress",
            f"`{active.id}` is in progress; one phase runs at a time.",
            records.next_step(),
        )
