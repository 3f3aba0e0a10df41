"""Return a phase's files to its baseline, having first saved what that discards."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from keepcoding.domain.codes import EventType
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.paths import is_host_settings
from keepcoding.domain.records import PhaseState
from keepcoding.gates.candidate import Candidate
from keepcoding.git import commits, snapshots
from keepcoding.git.repository import Entry
from keepcoding.git.saved import Saved, save_files
from keepcoding.git.work_files import write_files
from keepcoding.store.records import Records
from keepcoding.system.files import write_atomically
from keepcoding.workflow.changes import worktrees
from keepcoding.workflow.changes.candidates import build_candidate
from keepcoding.workflow.project.open_project import OpenProject
from keepcoding.workflow.project.user_work import take_in_idle_work


@dataclass(frozen=True)
class Restored:
    phase: PhaseState
    paths: list[str]
    saved: Saved | None  # None where there was nothing to discard
    commits_remain: bool
    moved_aside: Sequence[Path] = ()


def restore_phase(project: OpenProject, phase_id: str) -> Restored:
    """The branch stays where it is, so a commit made during the phase is undone in the work tree only."""
    with project.lease():
        with project.read() as records:
            phase = records.phase(phase_id)
        take_in_idle_work(project, phase)
        with project.read() as records:
            records.require_unfinished()
            phase, drafts = _restorable(records, phase_id), records.project.draft_files
        repo = worktrees.require_worktree(phase) if phase.worktree else project.repo
        if phase.baseline is None:
            hint = f"A completed phase is undone with `git revert`. {project.next_step()}"
            raise RefusedError(
                "no-baseline", f"`{phase.id}` is {phase.status}, and has no work to restore.", hint
            )
        commits.require_no_merge(repo)
        candidate = build_candidate(repo, phase.baseline, phase.spec.allowed_scope, drafts)
        wanted = _as_at_start(candidate)
        if not wanted:
            return Restored(phase, [], None, commits_remain=False)

        files = [
            path for path in wanted if (repo.root / path).is_symlink() or not (repo.root / path).is_dir()
        ]
        saved = save_files(repo, f"{project.id}/{phase.id}", files, f"What restoring {phase.id} discarded")
        head_tree = repo.tree_of(candidate.parent)
        users = {*phase.baseline.left_out, *phase.baseline.included}
        with commits.holding_index(repo, f"keep-coding-restore-{project.id}"):
            # The index first: once the files are back, a second try would find nothing left to do.
            in_head = repo.entries(head_tree)
            commits.update_index(repo, {path: in_head.get(path) for path in wanted if path not in users})
            moved_aside = write_files(repo, wanted)
            _restore_unfiltered(candidate, wanted)
            commits.update_index(repo, {})  # so that it knows the files' new times
        with project.change() as transaction:
            transaction.withdraw_approvals(phase_id=phase.id, kind="tree")
            transaction.event(
                EventType.PHASE_RESTORED, phase.id, ref=saved.revision, paths=list(wanted)[:100]
            )
        return Restored(phase, list(wanted), saved, head_tree != candidate.base_tree, moved_aside)


def _restorable(records: Records, phase_id: str) -> PhaseState:
    phase, active = records.phase(phase_id), records.overview().active
    if phase.baseline and not phase.worktree and active and active.id != phase.id:
        message = f"`{active.id}` is in progress in this work tree, and its edits would be discarded too."
        raise RefusedError("phase-in-progress", message, records.next_step())
    return phase


def _as_at_start(candidate: Candidate) -> dict[str, Entry | None]:
    """Return the files to write: the base, with the user's edits on top. What others committed since stays."""
    repo, baseline = candidate.repo, candidate.baseline
    start_tree = repo.tree_of(baseline.head)
    arrived = {change.path for change in repo.changes(start_tree, candidate.base_tree)}
    earlier = {
        each.path: each.new
        for each in repo.changes(start_tree, baseline.snapshot)
        if each.path not in arrived
    }
    target = snapshots.edit_tree(repo, candidate.base_tree, earlier | candidate.earlier)
    untouched = {
        *candidate.draft_files,
        *(each.path for each in candidate.left_out if is_host_settings(each.path)),
    }
    return {
        each.path: each.new for each in repo.changes(candidate.snapshot, target) if each.path not in untouched
    }


def _restore_unfiltered(candidate: Candidate, written: dict[str, Entry | None]) -> None:
    """Put back what a clean filter hid of these files at `start`, such as a notebook's output."""
    repo, baseline = candidate.repo, candidate.baseline
    paths = [path for path in baseline.unfiltered if path in written]
    at_start = repo.entries(baseline.snapshot, *paths) if paths else {}
    contents = repo.blobs(baseline.unfiltered[path] for path in paths)
    for path in paths:
        if at_start.get(path) == written[path] and baseline.unfiltered[path] in contents:
            write_atomically(repo.root / path, contents[baseline.unfiltered[path]])
