"""Note in a phase's baseline what the user edits and commits during the phase, so that it is left out."""

import os
from collections.abc import Callable, Collection

from keepcoding.domain import globs
from keepcoding.domain.records import Baseline
from keepcoding.execution.ignored_files import changed_ns
from keepcoding.git import snapshots
from keepcoding.git.merges import merge_file
from keepcoding.git.repository import Entry, Repository
from keepcoding.system import idle_intervals
from keepcoding.system.idle_intervals import IdleInterval
from keepcoding.workflow.changes.candidates import split_own, user_tree
from keepcoding.workflow.changes.pulled_commits import Commit, commits_between


def note_pause(repo: Repository, baseline: Baseline) -> None:
    baseline.paused = Baseline.Pause(
        head=repo.head(), snapshot=snapshots.snapshot(repo), ignored=snapshots.ignored_paths(repo)
    )


def assign_paused_work(repo: Repository, baseline: Baseline) -> list[str]:
    """Give the user all that changed since `note_pause`, and return the paths."""
    pause, baseline.paused = baseline.paused, None
    if pause is None:
        return []
    now = snapshots.snapshot(repo)
    phases = {
        change.path: change.old
        for change in repo.changes(user_tree(repo, baseline, pause.head), pause.snapshot)
    }
    edits: dict[str, Entry | None] = {}
    for path, before, after in split_own(repo, pause.snapshot, now)[0]:
        if path not in phases:
            edits[path] = after
            continue
        # An edit that overlaps the phase's own cannot be separated, and counts as help with the phase.
        without_phase = phases[path]
        if (
            before
            and after
            and without_phase
            and (separated := merge_file(repo, before, without_phase, after))
        ):
            edits[path] = separated
    baseline.ignored += sorted(set(snapshots.ignored_paths(repo)) - {*pause.ignored, *baseline.ignored})
    commits = commits_between(repo, repo.head(), pause.head)
    return _assign(repo, baseline, edits, commits, lambda path: path not in phases)


def assign_idle_work(repo: Repository, baseline: Baseline, intervals: list[IdleInterval]) -> list[str]:
    """Give the user all that was last changed between the agent's turns, and return the paths."""
    assigned = []
    for interval in (each for each in intervals if each.start_ns // 1_000_000 >= baseline.taken_ms):
        assigned += _assign_interval(repo, baseline, interval)
    return sorted(set(assigned))


def _assign_interval(repo: Repository, baseline: Baseline, interval: IdleInterval) -> list[str]:
    phases = interval.changed_before - set(baseline.left_out)

    def changed_then(path: str) -> bool:
        file = repo.root / path  # the folder of a deleted file tells when it went
        nearest = next(each for each in (file, *file.parents) if os.path.lexists(each))
        return path not in phases and interval.start_ns <= changed_ns(nearest) < interval.end_ns

    moved_to = idle_intervals.commits_during(repo.location, interval)
    commits = [each for each in commits_between(repo, repo.head(), baseline.head) if each.id in moved_to]
    baseline.ignored += [
        path for path in snapshots.ignored_paths(repo) if path not in baseline.ignored and changed_then(path)
    ]
    edits = {path: entry for path, entry in _phase_edits(repo, baseline).items() if changed_then(path)}
    return _assign(repo, baseline, edits, commits, lambda path: path not in phases)


def assign_paths(repo: Repository, baseline: Baseline, is_named: Callable[[str], bool]) -> list[str]:
    """Give the user every edit and commit of some paths since `start`, and return those that had any."""
    ignored = [
        each for each in snapshots.ignored_paths(repo) if each not in baseline.ignored and is_named(each)
    ]
    baseline.ignored += ignored
    submodules = [path for path in snapshots.dirty_submodules(repo) if is_named(path)]
    baseline.dirty_submodules = sorted({*baseline.dirty_submodules, *submodules})
    edits = {path: entry for path, entry in _phase_edits(repo, baseline).items() if is_named(path)}
    commits = commits_between(repo, repo.head(), baseline.head)
    return sorted({*ignored, *submodules, *_assign(repo, baseline, edits, commits, is_named)})


def matching(patterns: Collection[str]) -> Callable[[str], bool]:
    """Return a test for the paths that these files, folders or globs name."""
    folders = tuple(f"{pattern.rstrip('/')}/" for pattern in patterns)
    return lambda path: f"{path}/".startswith(folders) or globs.matches(path, list(patterns))


def _phase_edits(repo: Repository, baseline: Baseline) -> dict[str, Entry | None]:
    """Return the work tree's version of each file that would now count as the phase's change."""
    changes, _ = split_own(repo, user_tree(repo, baseline, repo.head()), snapshots.snapshot(repo))
    return {change.path: change.new for change in changes}


def _assign(
    repo: Repository,
    baseline: Baseline,
    edits: dict[str, Entry | None],
    commits: list[Commit],
    is_users: Callable[[str], bool],
) -> list[str]:
    committed = set()
    for commit in commits:
        if paths := set(filter(is_users, commit.paths)):
            baseline.user_commits[commit.identity] = sorted(
                {*paths, *baseline.user_commits.get(commit.identity, ())}
            )
            committed |= paths
    if not edits:
        return sorted(committed)
    in_head, at_start = (repo.entries(repo.tree_of(each)) for each in (repo.head(), baseline.head))
    uncommitted = {path: entry for path, entry in edits.items() if entry != in_head.get(path)}
    settled = {path: at_start.get(path) for path in edits if path not in uncommitted}
    baseline.snapshot = snapshots.edit_tree(repo, baseline.snapshot, settled | uncommitted)
    baseline.left_out = sorted({*baseline.left_out, *uncommitted} - settled.keys())
    baseline.edited_by_user = sorted({*baseline.edited_by_user, *uncommitted} - settled.keys())
    baseline.included = [path for path in baseline.included if path not in uncommitted]
    return sorted(committed | uncommitted.keys())
