"""Choose which phases may start now, and where. This is pure."""

from collections.abc import Collection
from typing import NamedTuple

from keepcoding.domain import globs
from keepcoding.domain.overview import WORKING, Overview
from keepcoding.domain.records import PhaseState, PhaseStatus


class Start(NamedTuple):
    phase: PhaseState
    in_worktree: bool


def next_starts(
    overview: Overview, running: Collection[str], parked: Collection[str], jobs: int
) -> list[Start]:
    """`running` phases have an agent. `parked` ones wait for the operator, although their status does not show it."""
    is_over_budget = overview.having(PhaseStatus.BLOCKED_BUDGET) and any(
        meter.exceeded for meter in overview.meters(None)
    )
    if is_over_budget or is_held(overview):
        return []
    wanted = [*overview.having(*WORKING), *overview.to_correct, *overview.having(PhaseStatus.READY)]
    wanted = [each for each in wanted if each.id not in running and each.id not in parked]
    wanted.sort(key=lambda each: each.baseline is None)
    # These have unfinished edits, and no agent will touch them in this run.
    held = [
        each for each in overview.phases if each.baseline and each not in wanted and each.id not in running
    ]
    together = [each for each in overview.phases if each.id in running]
    chosen: list[PhaseState] = []
    for phase in wanted:
        if len(together) < jobs and all(_can_share_time(phase, other) for other in together):
            is_free = phase.baseline or not any(_name_the_same_file(phase, other) for other in held)
            if is_free and not _must_wait_for_main_tree(phase, overview):
                together.append(phase)
                chosen.append(phase)
    is_main_taken = any(each.baseline and not each.worktree for each in overview.phases)
    apart = len(together) > 1 or is_main_taken
    return [
        Start(each, bool(each.worktree) or (apart and not _is_tied_to_main_tree(each))) for each in chosen
    ]


def is_held(overview: Overview) -> bool:
    project = overview.project
    return project.paused or project.finished or any(each.phase_id is None for each in overview.pending)


def _can_share_time(phase: PhaseState, other: PhaseState) -> bool:
    if not (phase.spec.parallel_safe and other.spec.parallel_safe):
        return False
    both_need_it = _is_tied_to_main_tree(phase) and _is_tied_to_main_tree(other)
    return not (both_need_it or globs.overlapping_pair(phase.spec.allowed_scope, other.spec.allowed_scope))


def _name_the_same_file(phase: PhaseState, other: PhaseState) -> bool:
    """Such phases would conflict when the second lands. Wider scopes may overlap, since landing overwrites nothing."""
    return any("*" not in each for each in {*phase.spec.allowed_scope} & {*other.spec.allowed_scope})


def _is_tied_to_main_tree(phase: PhaseState) -> bool:
    return not phase.worktree and bool(phase.baseline or phase.commit)


def _must_wait_for_main_tree(phase: PhaseState, overview: Overview) -> bool:
    return _is_tied_to_main_tree(phase) and overview.active not in (None, phase)
