"""Run phases side by side, each in its own worktree. They land one at a time, judged on the merged tree."""

from collections.abc import Iterable, Sequence

from keepcoding.domain import globs
from keepcoding.domain.errors import PrerequisiteError, RefusedError
from keepcoding.domain.records import PhaseState, PhaseStatus
from keepcoding.domain.text import one_line
from keepcoding.git.commits import require_no_merge
from keepcoding.store.records import Records
from keepcoding.workflow.changes import baselines, worktrees
from keepcoding.workflow.phases.start import begin_phase, require_approved_plan
from keepcoding.workflow.project.open_project import OpenProject
from keepcoding.workflow.project.relocation import relocate
from keepcoding.workflow.project.select_phase import current_phase, require_running, wrong_status

MAX_AT_ONCE = 16


def prepare(
    project: OpenProject, phase_ids: Sequence[str], *, any_ready_phase: bool = False
) -> tuple[list[PhaseState], list[str]]:
    """Give each phase a worktree, or repair a moved or deleted one. Return all that have one, and any warnings.

    `any_ready_phase` is for a caller that has decided by itself which phases may be under way together.
    """
    with project.lease(wait_seconds=60):
        with project.read() as records:
            require_running(records)
            here = current_phase(records, project.repo)
            running = records.overview().parallel
            chosen = _named(records, phase_ids, any_ready_phase) if phase_ids else _every_safe_one(records)
        home = worktrees.main_work_tree(project.repo, here)
        require_no_merge(home)
        require_approved_plan(project)
        head = home.head()
        if head is None:
            raise PrerequisiteError(
                "no-commit", "A worktree needs a commit, and there is none yet.", "Commit first."
            )
        warnings = []
        for phase in [*running, *chosen]:
            path = worktrees.path_for(home, project.id, phase.id)
            if phase.worktree and path.exists():
                relocate(project.journal, home, phase)
                continue
            project.report(f"Preparing a worktree for {phase.id}")
            worktree = worktrees.create(home, path, head)
            warnings += [each.message for each in worktree.warnings]
            baseline = baselines.take_baseline(worktree)
            with project.change() as transaction:
                state = transaction.phases[phase.id]
                begin_phase(transaction, state, baseline)
                state.worktree = str(path)
    with project.read() as records:
        return records.overview().parallel, list(dict.fromkeys(warnings))


def _named(records: Records, phase_ids: Sequence[str], any_ready_phase: bool) -> list[PhaseState]:
    busy = _busy(records)
    chosen: list[PhaseState] = []
    for phase in {phase.id: phase for phase in map(records.phase, phase_ids)}.values():
        if phase.worktree and not phase.settled:
            continue
        if phase.status is not PhaseStatus.READY or phase.baseline:
            raise wrong_status(phase, records)
        if not (phase.spec.parallel_safe or any_ready_phase):
            raise RefusedError(
                "not-parallel-safe", f"`{phase.id}` is not marked parallelSafe.", "Start it by itself."
            )
        if not any_ready_phase and (overlap := _overlap(phase, [*busy, *chosen])):
            raise RefusedError(
                "scopes-overlap", overlap, "Run them one after the other, or narrow their scopes."
            )
        chosen.append(phase)
    if len(busy) + len(chosen) > MAX_AT_ONCE and not any_ready_phase:
        raise RefusedError("too-many-phases", f"At most {MAX_AT_ONCE} phases run at once.", "Name fewer.")
    return chosen


def _every_safe_one(records: Records) -> list[PhaseState]:
    busy = _busy(records)
    chosen: list[PhaseState] = []
    cause = "Fewer than two ready phases are marked parallelSafe."
    for phase in records.phases.values():
        wanted = phase.status is PhaseStatus.READY and phase.spec.parallel_safe and not phase.baseline
        if wanted and len(busy) + len(chosen) < MAX_AT_ONCE:
            if overlap := _overlap(phase, [*busy, *chosen]):
                cause = overlap
            else:
                chosen.append(phase)
    if len(busy) + len(chosen) < 2 and not any(phase.worktree for phase in busy):
        raise RefusedError("nothing-to-run-in-parallel", cause, records.next_step())
    return chosen


def _busy(records: Records) -> list[PhaseState]:
    return [phase for phase in records.phases.values() if phase.baseline]


def _overlap(phase: PhaseState, others: Iterable[PhaseState]) -> str | None:
    for other in others:
        if pair := globs.overlapping_pair(other.spec.allowed_scope, phase.spec.allowed_scope):
            theirs, mine = map(one_line, pair)
            return f"The scopes of `{other.id}` ({theirs}) and `{phase.id}` ({mine}) can overlap."
    return None
