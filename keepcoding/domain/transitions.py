"""The phase state machine. No other module sets a phase's status.

    PENDING <-> READY -> IN_PROGRESS -> VERIFYING -> COMPLETED <-> REVERIFY_REQUIRED
                              ^             |
                              |             +-> FAILED, which checkpoints again
                              +-- unblock --+-> BLOCKED, BLOCKED_BUDGET

A phase is AWAITING_APPROVAL while it has a question open, and an amendment can make it SUPERSEDED.
"""

from keepcoding.domain.records import Attempt, Baseline, PhaseState, PhaseStatus


def start(phase: PhaseState, baseline: Baseline) -> None:
    """Begin the work. A blocked phase stays blocked, and only gets the new baseline."""
    if phase.status is PhaseStatus.COMPLETED:
        phase.attempts = 0
    phase.baseline = baseline
    if not phase.blocked:
        phase.status = PhaseStatus.IN_PROGRESS


def begin_checkpoint(phase: PhaseState) -> None:
    phase.status = PhaseStatus.VERIFYING


def end_checkpoint(phase: PhaseState, status_before: PhaseStatus) -> None:
    """End a checkpoint that committed nothing."""
    phase.status = status_before


def refuse(phase: PhaseState, reason: str | None, *, costs_attempt: bool, over_budget: bool) -> None:
    phase.reason = reason
    if costs_attempt and phase.baseline is not None:
        phase.attempts += 1
        phase.status = PhaseStatus.FAILED
    if over_budget:
        phase.status = PhaseStatus.BLOCKED_BUDGET
    elif phase.attempts >= phase.spec.max_attempts:
        block(phase, f"No attempts left ({phase.attempts} refused). {reason}")


def complete(phase: PhaseState, attempt: Attempt) -> None:
    phase.status, phase.baseline, phase.worktree, phase.reason = PhaseStatus.COMPLETED, None, None, None
    phase.summary, phase.commit, phase.code_tree = attempt.summary, attempt.commit, attempt.code_tree


def reverify(phase: PhaseState) -> None:
    """Mark a phase as passed again, on the commit that it has."""
    phase.status, phase.baseline, phase.reason = PhaseStatus.COMPLETED, None, None


def require_reverification(phase: PhaseState, reason: str | None) -> None:
    if phase.status is PhaseStatus.COMPLETED:
        phase.attempts = 0
    phase.status, phase.reason = PhaseStatus.REVERIFY_REQUIRED, reason


def undo(phase: PhaseState, reason: str) -> None:
    """Make a phase whose checkpoint was taken off the branch one that has yet to be done."""
    phase.status, phase.reason, phase.attempts = PhaseStatus.PENDING, reason, 0
    phase.commit = phase.code_tree = phase.summary = None


def block(phase: PhaseState, reason: str) -> None:
    phase.reason = reason
    if not phase.blocked:
        phase.status = PhaseStatus.BLOCKED


def unblock(phase: PhaseState, active: PhaseState | None) -> None:
    phase.attempts, phase.reason = 0, None
    resume(phase, active)


def resume(phase: PhaseState, active: PhaseState | None) -> None:
    """Give a phase the status that it has when nothing holds it. `active` is the phase in the main work tree."""
    if phase.baseline is None:
        phase.status = PhaseStatus.REVERIFY_REQUIRED if phase.commit else PhaseStatus.PENDING
    elif phase.worktree or active is None or active is phase:
        phase.status = PhaseStatus.IN_PROGRESS
    else:
        phase.status = PhaseStatus.READY


def supersede(phase: PhaseState, reason: str | None) -> None:
    phase.status, phase.baseline, phase.reason = PhaseStatus.SUPERSEDED, None, reason


def settle(phase: PhaseState, active: PhaseState | None, *, is_asking: bool, is_ready: bool) -> None:
    """Derive the statuses that follow from a phase's open questions and from its dependencies."""
    if phase.status is PhaseStatus.AWAITING_APPROVAL and not is_asking:
        resume(phase, active)
    elif is_asking and not (phase.blocked or phase.settled or phase.status is PhaseStatus.VERIFYING):
        phase.status = PhaseStatus.AWAITING_APPROVAL
    if phase.status in (PhaseStatus.PENDING, PhaseStatus.READY):
        phase.status = PhaseStatus.READY if is_ready else PhaseStatus.PENDING
