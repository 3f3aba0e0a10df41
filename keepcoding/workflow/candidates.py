"""Work out what a checkpoint would commit: the phase's change, and none of the person's earlier edits."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace

from keepcoding.claims.home import AT_ROOT, Home, home_in_tree
from keepcoding.claims.storage import Storage
from keepcoding.domain import globs
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.file_kinds import is_host_settings, is_prose
from keepcoding.domain.records import Baseline
from keepcoding.gates.interface import Candidate
from keepcoding.gates.own_files import code_tree, is_own
from keepcoding.system import snapshots
from keepcoding.system.git import Change, Entry, Repository
from keepcoding.system.locations import DETACHED
from keepcoding.system.merges import merge_file
from keepcoding.workflow.arrivals import since_start
from keepcoding.workflow.drafts import is_draft


def build_candidate(
    repo: Repository, baseline: Baseline, scope: Sequence[str], draft_files: list[str]
) -> Candidate:
    head, snapshot = repo.head(), _snapshot_between_claim_writes(repo)
    head_tree = repo.tree_of(head)
    start_tree = head_tree if head == baseline.head else _start_tree(repo, baseline)
    earlier = earlier_edits(repo, baseline, start_tree)
    history, committed = since_start(repo, baseline, head), repo.changes(start_tree, head_tree)
    # The person may commit an earlier edit themselves, and it is still not the phase's.
    theirs = history.arrived_paths | {
        change.path for change in committed if change.path in earlier and earlier[change.path] == change.new
    }
    base_tree = snapshots.edit_tree(
        repo, start_tree, {each.path: each.new for each in committed if each.path in theirs}
    )

    earlier |= _carried_over_pulls(
        repo, earlier, [each for each in committed if each.path in history.arrived_paths]
    )

    left_out, drafts, mixed = [], [], []
    still_edited = {change.path: change for change in repo.changes(head_tree, snapshot)}
    for change in still_edited.values():
        in_scope = globs.matches(change.path, scope)
        not_code = is_draft(change, draft_files, in_scope) or _was_ignored(repo, baseline, change)
        if not_code and not globs.matches(change.path, baseline.included):
            drafts.append(change)
        elif change.path in earlier and earlier[change.path] == change.new:
            left_out.append(change)
        elif is_host_settings(change.path) and (not in_scope or change.path.endswith(".local.json")):
            left_out.append(change)  # the host writes these as the person answers its questions
        elif in_scope and change.path in earlier and earlier[change.path] != change.old:
            mixed.append(change)
    uncommitted = [*left_out, *drafts, *mixed]
    tree = snapshots.edit_tree(repo, snapshot, {change.path: change.old for change in uncommitted})

    changes, own_changes = split_own(repo, base_tree, tree)
    accounted_for = {*still_edited, *theirs, *draft_files}
    dirty_submodules = snapshots.dirty_submodules(repo)
    branch = repo.location.branch()
    return Candidate(
        repo=repo,
        baseline=baseline,
        snapshot=snapshot,
        branch=None if branch == DETACHED else branch,
        parent=head,
        base_tree=base_tree,
        tree=tree,
        code_tree=code_tree(repo, tree),
        changes=changes,
        own_changes=own_changes,
        left_out=uncommitted,
        earlier=earlier,
        vanished=[path for path, entry in earlier.items() if entry and path not in accounted_for],
        mixed=[change.path for change in mixed],
        new_ignored=sorted(set(snapshots.ignored_paths(repo)) - set(baseline.ignored)),
        dirty_submodules=dirty_submodules,
        draft_files=[*draft_files, *(change.path for change in drafts)],
        overwritten=_overwritten(repo, history.own_commits, base_tree, changes),
        isolated=bool(dirty_submodules) or any(_could_affect_a_command(change.path) for change in left_out),
    )


def _snapshot_between_claim_writes(repo: Repository) -> str:
    """A write to the graph spans several files. Half of one, live or left by a crash, is not the phase's doing."""
    storage = Storage(str(repo.root))
    if not os.path.isdir(storage.path("graph")):
        tree = snapshots.snapshot(repo)
        if not os.path.isdir(storage.path("graph")):
            return tree
    with storage.lock():
        storage.repair()
        return snapshots.snapshot(repo)


def earlier_edits(repo: Repository, baseline: Baseline, start_tree: str) -> dict[str, Entry | None]:
    """The person's version of each file that they had edited before `start`."""
    left_out = set(baseline.left_out)
    edits = repo.changes(start_tree, baseline.snapshot) if left_out else []
    return {change.path: change.new for change in edits if change.path in left_out}


def without_files(candidate: Candidate, paths: Collection[str]) -> Candidate:
    """The candidate less some files that it adds. They stay in the work tree, so commands run elsewhere."""
    tree = snapshots.edit_tree(candidate.repo, candidate.tree, dict.fromkeys(paths))
    return replace(
        candidate,
        tree=tree,
        code_tree=code_tree(candidate.repo, tree),
        changes=[change for change in candidate.changes if change.path not in paths],
        isolated=True,
    )


def _carried_over_pulls(
    repo: Repository, earlier: dict[str, Entry | None], arrived: list[Change]
) -> dict[str, Entry | None]:
    """What `git pull --autostash` makes of an earlier edit to a file that it brings changes to."""
    edited = [(each, mine) for each in arrived if (mine := earlier.get(each.path))]
    merges = {each.path: each.new and merge_file(repo, each.old, each.new, mine) for each, mine in edited}
    return {path: merged for path, merged in merges.items() if merged}


def _was_ignored(repo: Repository, baseline: Baseline, change: Change) -> bool:
    """The person's private file stays theirs, even if the phase drops the rule that hid it."""
    if change.old is not None:
        return False
    in_ignored_folder = any(path.endswith("/") and change.path.startswith(path) for path in baseline.ignored)
    was_there = (
        in_ignored_folder and (repo.root / change.path).lstat().st_mtime_ns // 1_000_000 <= baseline.taken_ms
    )
    return was_there or change.path in baseline.ignored


def split_own(repo: Repository, base_tree: str, tree: str) -> tuple[list[Change], list[Change]]:
    """The changes to code, and those to our own files."""
    everything = repo.changes(base_tree, tree)
    homes: list[Home] = []
    if any(AT_ROOT.owns(change.path) for change in everything):
        homes = [home_in_tree(repo, each) for each in (base_tree, tree)]
    own = {each.path for each in everything if any(is_own(each.path, home) for home in homes or [AT_ROOT])}
    return [each for each in everything if each.path not in own], [
        each for each in everything if each.path in own
    ]


def _overwritten(repo: Repository, commits: list[str], base_tree: str, final: list[Change]) -> list[Change]:
    versions = (
        change
        for commit in commits
        for change in repo.changes(f"{commit}^" if repo.resolve(f"{commit}^") else base_tree, commit)
    )
    kept = {change.new for change in final}
    return [change for change in versions if change.new and change.new not in kept]


def _start_tree(repo: Repository, baseline: Baseline) -> str:
    tree = repo.resolve(f"{baseline.head}^{{tree}}") if baseline.head else repo.empty_tree
    if tree is None:
        raise RefusedError(
            "baseline-lost",
            "The commit that this phase started on is no longer in the repository.",
            "Fetch it again, or supersede the phase with `keep-coding plan amend`.",
        )
    return tree


def _could_affect_a_command(path: str) -> bool:
    return not (is_prose(path) or is_host_settings(path))
