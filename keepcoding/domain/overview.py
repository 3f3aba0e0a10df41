"""A project at one moment, and the statuses that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass

from keepcoding.domain import spending, transitions
from keepcoding.domain.proof import Requirement, requirements_of
from keepcoding.domain.records import (
    Approval,
    Assumption,
    Correction,
    PhaseState,
    PhaseStatus,
    Project,
    ProjectStatus,
    Usage,
)

WORKING = (PhaseStatus.IN_PROGRESS, PhaseStatus.VERIFYING, PhaseStatus.FAILED)
_MIRRORED = (PhaseStatus.BLOCKED_BUDGET, PhaseStatus.BLOCKED, PhaseStatus.AWAITING_APPROVAL)
_AGENT_CAN_WORK = (ProjectStatus.PLANNING, ProjectStatus.ACTIVE, ProjectStatus.READY_TO_COMPLETE)


@dataclass(frozen=True)
class Overview:
    project: Project
    phases: Sequence[PhaseState]
    pending: Sequence[Approval]
    usage: Sequence[Usage]
    open_assumptions: Sequence[Assumption]
    open_corrections: Sequence[Correction]
    now_ms: int

    @property
    def active(self) -> PhaseState | None:
        """Return the one phase that may edit the branch's own work tree."""
        return next((phase for phase in self.phases if phase.open_for_edits and not phase.worktree), None)

    @property
    def parallel(self) -> list[PhaseState]:
        return [phase for phase in self.phases if phase.worktree and not phase.settled]

    @property
    def all_settled(self) -> bool:
        return all(phase.has_passed for phase in self.phases) and not self.to_correct

    @property
    def requirements(self) -> list[Requirement]:
        done_when = self.project.contract.done_when if self.project.contract else []
        return requirements_of(done_when, self.project.requirements, self.all_settled)

    @property
    def agent_can_work(self) -> bool:
        return self.project.status in _AGENT_CAN_WORK and not self.project.paused

    @property
    def to_correct(self) -> list[PhaseState]:
        """Completed phases that a wrong assumption reopened. They come before any other work."""
        correcting = {correction.phase_id for correction in self.open_corrections}
        return [phase for phase in self.having(PhaseStatus.REVERIFY_REQUIRED) if phase.id in correcting]

    def having(self, *statuses: PhaseStatus) -> list[PhaseState]:
        return [phase for phase in self.phases if phase.status in statuses]

    def spent(self, phase: PhaseState | None = None) -> spending.Spent:
        usage = (row for row in self.usage if phase is None or row.phase_id == phase.id)
        return spending.total(usage, (phase or self.project).stopwatch, self.now_ms)

    def meters(self, phase: PhaseState | None) -> list[spending.Meter]:
        """A phase's budget counts the phase's own spending, and the contract's counts everything."""
        own = self.spent(phase).against(phase.spec.budget, "phase") if phase else []
        contract = self.project.contract
        return own + self.spent().against(contract.budget if contract else None, "project")

    def settle(self) -> None:
        """Derive, in place, every status and clock that follows from the others."""
        # A phase that only awaits re-verifying has passed once, so it holds up no later phase.
        done = {
            phase.id
            for phase in self.phases
            if phase.settled or phase.status is PhaseStatus.REVERIFY_REQUIRED
        }
        asking = {approval.phase_id for approval in self.pending}
        running = not (self.project.paused or self.project.finished)
        for phase in self.phases:
            is_ready = done.issuperset(phase.spec.dependencies)
            transitions.settle(
                phase,
                self.active if phase.baseline else None,
                is_asking=phase.id in asking,
                is_ready=is_ready,
            )
            phase.stopwatch.set_running(running and phase.status in WORKING, self.now_ms)
        if not self.project.finished:
            self.project.status = self._project_status()
        self.project.stopwatch.set_running(
            self.agent_can_work and self.project.started_ms is not None, self.now_ms
        )

    def _project_status(self) -> ProjectStatus:
        if any(approval.phase_id is None for approval in self.pending):
            return ProjectStatus.AWAITING_APPROVAL
        if not self.phases:
            return ProjectStatus.PLANNING
        if not self.having(*WORKING):
            for status in _MIRRORED:
                if self.having(status):
                    return ProjectStatus(status)
        return ProjectStatus.READY_TO_COMPLETE if self.all_settled else ProjectStatus.ACTIVE
