"""Return a phase's files to its baseline, having first saved what that discards."""

import os
from dataclasses import dataclass

from keepcoding.domain.codes import EventType
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.paths import is_host_settings
from keepcoding.domain.records import PhaseState
from keepcoding.gates.context import Candidate
from keepcoding.git import commits, snapshots
from keepcoding.git.repository import FILE_MODE, Entry
from keepcoding.git.work_files import write_files
from keepcoding.store.records import Records
from keepcoding.workflow.changes import baselines, worktrees
from keepcoding.workflow.changes.candidates import build_candidate
from keepcoding.workflow.project.open_project import OpenProject


@dataclass(frozen=True)
class Restored:
    phase: PhaseState
    paths: list[str]
    ref: str | None  # None where there was nothing to discard
    commits_remain: bool


def restore_phase(project: OpenProject, phase_id: str) -> Restored:
    """The branch stays where it is: a commit made during the phase is undone in the work tree only."""
    with project.lease():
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

        at_stake = _all_at_stake(candidate, wanted)
        ref = baselines.keep(repo, project.id, phase.id, at_stake, f"What restoring {phase.id} discarded")
        head_tree = repo.tree_of(candidate.parent)
        persons = {*phase.baseline.left_out, *phase.baseline.included}
        with commits.holding_index(repo, f"keep-coding-restore-{project.id}"):
            # The index first: once the files are back, a second try would find nothing left to do.
            in_head = repo.entries(head_tree)
            commits.update_index(repo, {path: in_head.get(path) for path in wanted if path not in persons})
            write_files(repo, wanted)
            commits.update_index(repo, {})  # so that it knows the files' new times
        with project.change() as transaction:
            transaction.withdraw_approvals(phase_id=phase.id, kind="tree")
            transaction.event(EventType.PHASE_RESTORED, phase.id, ref=ref, paths=list(wanted)[:100])
        return Restored(phase, list(wanted), ref, commits_remain=head_tree != candidate.base_tree)


def _restorable(records: Records, phase_id: str) -> PhaseState:
    phase, active = records.phase(phase_id), records.overview().active
    if phase.baseline and not phase.worktree and active and active.id != phase.id:
        message = f"`{active.id}` is in progress in this work tree, and its edits would be discarded too."
        raise RefusedError("phase-in-progress", message, records.next_step())
    return phase


def _as_at_start(candidate: Candidate) -> dict[str, Entry | None]:
    """What to write: the base, with the person's earlier edits on top. What arrived since stays."""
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


def _all_at_stake(candidate: Candidate, wanted: dict[str, Entry | None]) -> str:
    """The snapshot, and any file about to be overwritten that it lacks for being ignored."""
    repo = candidate.repo
    known = repo.entries(candidate.snapshot)
    ignored = {
        path: (repo.root / path).read_bytes()
        for path in wanted
        if path not in known and os.path.isfile(repo.root / path)
    }
    extra = {path: Entry(FILE_MODE, oid) for path, oid in repo.write_blobs(ignored).items()}
    return snapshots.edit_tree(repo, candidate.snapshot, extra)
