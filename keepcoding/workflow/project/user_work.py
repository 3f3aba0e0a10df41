"""Record in the journal which edits during a phase are the user's."""

import os
from collections.abc import Callable, Sequence
from functools import partial

from keepcoding.domain.codes import EventType
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.records import Baseline, PhaseState, Project
from keepcoding.domain.text import one_line
from keepcoding.git.repository import Repository
from keepcoding.system.idle_intervals import closed_intervals
from keepcoding.workflow.changes import baselines, user_edits, worktrees
from keepcoding.workflow.project.open_project import OpenProject
from keepcoding.workflow.project.select_phase import current_phase


def set_paused(project: OpenProject, paused: bool) -> Project:
    """Pause or resume the project. All that changes in between is the user's."""
    with project.read() as records:
        records.require_unfinished()
        started = (
            [each for each in records.phases.values() if each.baseline]
            if records.project.paused != paused
            else []
        )
    for phase in started:
        _update_baseline(project, phase, user_edits.note_pause if paused else user_edits.assign_paused_work)
    with project.change() as transaction:
        if transaction.project.paused != paused:
            transaction.project.paused = paused
            transaction.event(EventType.PROJECT_PAUSED if paused else EventType.PROJECT_UNPAUSED)
        return transaction.project


def leave_out(project: OpenProject, patterns: Sequence[str]) -> tuple[PhaseState, list[str]]:
    """Take the operator's word that the edits of these paths are not the phase's."""

    def assign(repo: Repository, baseline: Baseline) -> list[str]:
        paths = user_edits.assign_paths(repo, baseline, user_edits.matching(patterns))
        for pattern in patterns:
            if not any(map(user_edits.matching([pattern]), [*paths, *baseline.left_out])):
                message = f"`{one_line(pattern)}` has not changed since `start`."
                raise RefusedError("nothing-to-leave-out", message, "Name a path that `git status` shows.")
        return paths

    with project.lease():
        with project.read() as records:
            held = (each for each in records.phases.values() if each.baseline and not each.worktree)
            phase = current_phase(records, project.repo) or next(held, None)
            if phase is None:
                message = (
                    "No phase is in progress here. The next one leaves out what is uncommitted at its start."
                )
                raise RefusedError("no-active-phase", message, records.next_step())
        return phase, _update_baseline(project, phase, assign)


def take_in_idle_work(project: OpenProject, phase: PhaseState) -> None:
    """Apply what the hooks have recorded about the time between the agent's turns."""
    repo = _work_tree_of(project, phase)
    if repo and phase.baseline and (intervals := closed_intervals(repo.location)):
        _update_baseline(project, phase, partial(user_edits.assign_idle_work, intervals=intervals))
        for interval in intervals:
            os.unlink(interval.path)


def _update_baseline(
    project: OpenProject, phase: PhaseState, update: Callable[[Repository, Baseline], list[str] | None]
) -> list[str]:
    repo = _work_tree_of(project, phase)
    if repo is None or phase.baseline is None:
        return []
    baseline = phase.baseline.model_copy(deep=True)
    paths = update(repo, baseline) or []
    if baseline != phase.baseline:
        if not phase.worktree:
            baselines.pin(repo, project.id, phase.id, baseline)
        with project.change() as transaction:
            if transaction.phases[phase.id].baseline:  # a checkpoint may have ended the phase meanwhile
                transaction.phases[phase.id].baseline = baseline
            if paths:
                transaction.event(EventType.EDITS_LEFT_OUT, phase.id, paths=paths[:100])
            else:
                transaction.save_phase(phase.id)
    return paths


def _work_tree_of(project: OpenProject, phase: PhaseState) -> Repository | None:
    if phase.worktree:
        return worktrees.open_worktree(phase.worktree)
    with project.read() as records:
        return worktrees.main_work_tree(project.repo, current_phase(records, project.repo))
