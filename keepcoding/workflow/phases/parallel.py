"""Run phases side by side, each in its own worktree. They land one at a time, judged on the merged tree."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from keepcoding.briefing.reader import binding
from keepcoding.claims.home import FILES
from keepcoding.domain import globs
from keepcoding.domain.errors import KeepCodingError, PrerequisiteError, RefusedError
from keepcoding.domain.records import Baseline, PhaseState, PhaseStatus
from keepcoding.domain.text import one_line
from keepcoding.execution.ignored_files import survey
from keepcoding.gates.context import Candidate
from keepcoding.gates.own_files import code_tree
from keepcoding.git.commits import require_no_merge
from keepcoding.git.merges import Driver, merge_trees
from keepcoding.git.repository import Repository
from keepcoding.git.snapshots import ignored_paths, snapshot
from keepcoding.store.records import Records
from keepcoding.system.clock import now_ms
from keepcoding.system.locations import DETACHED
from keepcoding.workflow.changes import baselines, worktrees
from keepcoding.workflow.changes.candidates import build_candidate, split_own
from keepcoding.workflow.phases.start import begin_phase
from keepcoding.workflow.project.open_project import OpenProject
from keepcoding.workflow.project.relocation import relocate
from keepcoding.workflow.project.select_phase import current_phase, require_running, wrong_status

MAX_AT_ONCE = 16


def prepare(project: OpenProject, phase_ids: Sequence[str]) -> list[PhaseState]:
    """Give each phase a worktree, and return all that have one. Asking again mends what was moved or deleted."""
    with project.lease(wait_seconds=60):
        with project.read() as records:
            require_running(records)
            here = current_phase(records, project.repo)
            running = records.overview().parallel
            chosen = _named(records, phase_ids) if phase_ids else _every_safe_one(records)
        home = worktrees.home_of(Path(here.worktree)) if here and here.worktree else project.repo
        require_no_merge(home)
        head = home.head()
        if head is None:
            raise PrerequisiteError(
                "no-commit", "A worktree needs a commit, and there is none yet.", "Commit first."
            )
        linked = survey(home.root, ignored_paths(home), now_ms()).needed
        for phase in [*running, *chosen]:
            path = worktrees.path_for(home, project.id, phase.id)
            if phase.worktree and path.exists():
                relocate(project.journal, home, phase)
                continue
            project.report(f"Preparing a worktree for {phase.id}")
            baseline = baselines.take_baseline(worktrees.create(home, path, head, linked))
            with project.change() as transaction:
                state = transaction.phases[phase.id]
                held = state.status if state.blocked else None
                begin_phase(transaction, state, baseline)
                state.worktree, state.status = str(path), held or state.status
    with project.read() as records:
        return records.overview().parallel


def _named(records: Records, phase_ids: Sequence[str]) -> list[PhaseState]:
    busy = _busy(records)
    chosen: list[PhaseState] = []
    for phase in {phase.id: phase for phase in map(records.phase, phase_ids)}.values():
        if phase.worktree and not phase.settled:
            continue
        if phase.status is not PhaseStatus.READY or phase.baseline:
            raise wrong_status(phase, records)
        if not phase.spec.parallel_safe:
            raise RefusedError(
                "not-parallel-safe", f"`{phase.id}` is not marked parallelSafe.", "Start it by itself."
            )
        if overlap := _overlap(phase, [*busy, *chosen]):
            raise RefusedError(
                "scopes-overlap", overlap, "Run them one after the other, or narrow their scopes."
            )
        chosen.append(phase)
    if len(busy) + len(chosen) > MAX_AT_ONCE:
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


def places_of(phase: PhaseState, branch: str) -> tuple[Repository, Repository]:
    """The phase's worktree, and the work tree that it lands in."""
    worktree = worktrees.require_worktree(phase)
    home = worktrees.home_of(worktree.root)
    if binding(home.location) != branch:
        message = f"{home.root} is no longer on {branch.removeprefix('refs/heads/')}, where this phase lands."
        raise RefusedError("branch-switched", message, "Switch back to that branch there, then try again.")
    return worktree, home


def merged_candidate(
    worktree: Repository, home: Repository, phase: PhaseState, baseline: Baseline
) -> Candidate:
    """The phase's change on top of all that landed since. A conflict changes neither side."""
    own = build_candidate(worktree, baseline, phase.spec.allowed_scope, [])
    tip = home.head()
    tip_tree = home.tree_of(tip)
    merged = merge_trees(
        home, home.tree_of(_common_ancestor(home, own, tip)), tip_tree, own.tree, _driver_for
    )
    if merged.conflicts:
        raise RefusedError(
            "merge-conflict",
            f"`{phase.id}` conflicts in {one_line(', '.join(merged.conflicts))}. Both sides are intact.",
            f"In the worktree, commit your work, run `git merge {(tip or '')[:12]}`, resolve it, and checkpoint again.",
        )
    changes, own_changes = split_own(home, tip_tree, merged.tree)
    _require_no_edits_in_the_way(home, tip_tree, [change.path for change in changes])
    branch = home.location.branch()
    return replace(
        own,
        branch=None if branch == DETACHED else branch,
        parent=tip,
        base_tree=tip_tree,
        tree=merged.tree,
        code_tree=code_tree(home, merged.tree),
        changes=changes,
        own_changes=own_changes,
        overwritten=[],  # the worktree's own commits do not land
        isolated=True,
    )


def _common_ancestor(home: Repository, own: Candidate, tip: str | None) -> str | None:
    """Where the phase began, or the later commit of the branch that was merged into its worktree."""
    began = own.baseline.head
    shared = home.attempt("merge-base", tip or "", own.parent or "").stdout.decode().strip()
    return shared if shared and began and home.is_ancestor(began, shared) else began


def _require_no_edits_in_the_way(home: Repository, tip_tree: str, paths: list[str]) -> None:
    tracked = home.entries(tip_tree)
    edited = {change.path for change in home.changes(tip_tree, snapshot(home))}

    def is_theirs(path: str) -> bool:
        """A file on disk that no commit has, or one that they edited."""
        there = home.root / path
        return path in edited or (path not in tracked and (there.is_file() or there.is_symlink()))

    def displaced_by(path: str) -> list[str]:
        """Writing a file replaces a folder of its name, and any file where it needs a folder."""
        inside = [] if path in tracked else (home.root / path).glob("**/*")
        above = [str(folder) for folder in PurePosixPath(path).parents]
        return [path, *above, *(each.relative_to(home.root).as_posix() for each in inside)]

    in_the_way = list(dict.fromkeys(each for path in paths for each in displaced_by(path) if is_theirs(each)))
    if in_the_way:
        raise RefusedError(
            "uncommitted-edits",
            f"Landing would overwrite uncommitted edits in {home.root}: {one_line(', '.join(in_the_way), 500)}.",
            "The operator commits or stashes those; then checkpoint again.",
        )


def _driver_for(path: str) -> Driver | None:
    """Both sides may have appended claims."""
    if not path.endswith(tuple(FILES.values())):
        return None

    def merge_records(base: str, ours: str, theirs: str) -> bool:
        from keepcoding.claims.merging import drive_merge

        try:
            drive_merge(base, ours, theirs, path)
        except KeepCodingError:
            return False
        return True

    return merge_records
