"""Choose the next step, which ends every reply."""

from keepcoding.domain.overview import WORKING, Overview
from keepcoding.domain.records import ANSWERED, APPROVED, SENT_BACK, PhaseState, PhaseStatus, ProjectStatus
from keepcoding.domain.text import counted, one_line

DONE = "Done. `keep-coding pr-description` sums it up; `keep-coding verify` checks the proof."


def next_step(overview: Overview) -> str:
    project = overview.project
    if project.status is ProjectStatus.COMPLETED:
        return DONE
    if project.status is ProjectStatus.ABANDONED:
        return "The project was abandoned. `keep-coding init` begins another."
    if project.paused:
        return "The project is paused. The operator resumes it with `keep-coding unpause`."
    if project.status is ProjectStatus.PLANNING:
        return "Write the plan (see `keep-coding plan schema`), then run `keep-coding plan save plan.json`."
    return _while_working(overview) or _while_waiting(overview) or _between_phases(overview)


def _while_working(overview: Overview) -> str | None:
    working = overview.having(*WORKING)
    if not working or overview.project.status is ProjectStatus.AWAITING_APPROVAL:
        return None
    phase = next((phase for phase in working if not phase.worktree), working[0])
    checkpoint = f'`keep-coding checkpoint {phase.id} -m "SUMMARY"`'
    if phase.status is PhaseStatus.VERIFYING:
        return f"Wait: the gates are running for `{phase.id}`."
    if phase.worktree:
        checkpoint += f" in {one_line(phase.worktree)}"
    if phase.reason == APPROVED:
        return f"Change nothing, since the approval holds for this code tree only, and run {checkpoint}."
    if phase.reason and phase.reason.startswith((SENT_BACK, ANSWERED)):
        return f"{one_line(phase.reason, 1000)} Act on that, then run {checkpoint}."
    if over := [meter for meter in overview.meters(phase) if meter.exceeded]:
        return f"Tell the operator: over budget ({over[0].allowance}). Unless raised or waived, {checkpoint} blocks."
    if phase.status is PhaseStatus.FAILED:
        left = phase.spec.max_attempts - phase.attempts
        return (
            f"Fix what the gates found, then run {checkpoint} again ({counted(left, 'attempt')} left). "
            'If it cannot be done, say so: `keep-coding block --reason "WHY"`.'
        )
    return f"Do the work of `{phase.id}` inside its scope, then run {checkpoint}."


def _while_waiting(overview: Overview) -> str | None:
    blocked = overview.having(PhaseStatus.BLOCKED_BUDGET, PhaseStatus.BLOCKED)
    if blocked and overview.project.status is not ProjectStatus.AWAITING_APPROVAL:
        return _when_blocked(blocked[0])
    if overview.pending:
        name = overview.pending[0].id
        return (
            f"Wait for the operator, who answers with `keep-coding approve {name}` or `keep-coding reject {name}`, "
            "or in the chat with `@keep coding approve` or `@keep coding reject`."
        )
    return None


def _when_blocked(phase: PhaseState) -> str:
    unblock = f"`keep-coding unblock {phase.id}`"
    if phase.status is PhaseStatus.BLOCKED_BUDGET:
        return (
            f"Stop and tell the operator that `{phase.id}` is over budget. They can approve an amendment "
            f"that raises the budget, or waive it, and then run {unblock}."
        )
    return (
        f"Stop and tell the operator why `{phase.id}` is blocked. They resume it with {unblock}, "
        "or in the chat with `@keep coding unblock`."
    )


def _between_phases(overview: Overview) -> str:
    if reopened := overview.to_correct:
        return f"Run `keep-coding start {reopened[0].id}`, and correct what rested on the wrong assumption."
    if ready := overview.having(PhaseStatus.READY):
        several = sum(phase.spec.parallel_safe for phase in ready) > 1
        other_way = ", or `keep-coding parallel` for the parallelSafe phases together" if several else ""
        return f"Run `keep-coding start {ready[0].id}`{other_way}."
    unlinked = (
        number
        for number, each in enumerate(overview.requirements, 1)
        if each.state == "open" and not each.is_linked
    )
    if numbers := list(unlinked):
        return (
            f"Link each open requirement ({one_line(', '.join(map(str, numbers)))}) to its own test: "
            f"`keep-coding prove {numbers[0]} --test ID`, or `keep-coding prove {numbers[0]} --command COMMAND`. "
            "If no test can judge one, ask the operator to confirm it. Then run `keep-coding complete`."
        )
    return "Every phase has passed. Run `keep-coding complete`."
