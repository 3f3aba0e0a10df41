"""Work out what a checkpoint would commit: the phase's change, and none of the user's edits."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from keepcoding.claims.home import AT_ROOT, Home, home_in_tree
from keepcoding.claims.storage import Storage
from keepcoding.domain import globs
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.hook_settings import HOST_WORKTREES
from keepcoding.domain.paths import is_host_settings, is_prose
from keepcoding.domain.receipt import WORKTREES_FOLDER
from keepcoding.domain.records import Baseline
from keepcoding.gates.candidate import Candidate, is_draft, is_private
from keepcoding.gates.own_files import code_tree, is_own
from keepcoding.git import snapshots
from keepcoding.git.merges import merge_file
from keepcoding.git.repository import Change, Entry, Repository
from keepcoding.system.locations import DETACHED
from keepcoding.workflow.changes.pulled_commits import since_start


class _Base(NamedTuple):
    """What the phase's change is measured from."""

    tree: str  # the tree at `start`, with what others have committed since
    earlier: dict[str, Entry | None]  # the user's uncommitted edits
    arrived: set[str]  # the paths that others have committed since
    own_commits: list[str]


class _Uncommitted(NamedTuple):
    """Edits in the work tree that the commit leaves out."""

    theirs: list[Change]
    drafts: list[Change]
    mixed: list[Change]  # the phase's edit on top of the user's, which only they can take apart


def build_candidate(
    repo: Repository, baseline: Baseline, scope: Sequence[str], draft_files: Sequence[str]
) -> Candidate:
    head, snapshot = repo.head(), _snapshot_between_claim_writes(repo)
    head_tree = repo.tree_of(head)
    base = _base_of(repo, baseline, head, head_tree)
    edits = repo.changes(head_tree, snapshot)
    theirs, drafts, mixed = _set_aside(repo, baseline, edits, base.earlier, scope, draft_files)
    left_out = [*theirs, *drafts, *mixed]
    tree = snapshots.edit_tree(repo, snapshot, {change.path: change.old for change in left_out})

    changes, own_changes = split_own(repo, base.tree, tree)
    overwritten = set(baseline.edited_by_user) - {change.path for change in left_out}
    accounted_for = {
        *(change.path for change in edits if change.path not in overwritten),
        *base.arrived,
        *draft_files,
    }
    dirty_submodules = snapshots.dirty_submodules(repo)
    branch = repo.location.branch()
    return Candidate(
        repo=repo,
        baseline=baseline,
        snapshot=snapshot,
        branch=None if branch == DETACHED else branch,
        parent=head,
        base_tree=base.tree,
        tree=tree,
        code_tree=code_tree(repo, tree),
        changes=changes,
        own_changes=own_changes,
        left_out=left_out,
        earlier=base.earlier,
        vanished=[path for path, entry in base.earlier.items() if entry and path not in accounted_for],
        mixed=[change.path for change in mixed],
        new_ignored=sorted(set(snapshots.ignored_paths(repo)) - set(baseline.ignored)),
        dirty_submodules=dirty_submodules,
        draft_files=[*draft_files, *(change.path for change in drafts)],
        overwritten=overwritten_versions(repo, base.own_commits, base.tree, changes),
        isolated=bool(dirty_submodules)
        or any(_could_affect_a_command(change.path) for change in theirs)
        or _holds_worktrees(repo),
    )


def user_tree(repo: Repository, baseline: Baseline, head: str | None) -> str:
    """Return the tree that the work tree would hold if the phase had changed nothing."""
    base = _base_of(repo, baseline, head, repo.tree_of(head))
    return snapshots.edit_tree(repo, base.tree, base.earlier)


def _base_of(repo: Repository, baseline: Baseline, head: str | None, head_tree: str) -> _Base:
    start_tree = head_tree if head == baseline.head else _start_tree(repo, baseline)
    earlier = earlier_edits(repo, baseline, start_tree)
    history, committed = since_start(repo, baseline, head), repo.changes(start_tree, head_tree)
    pulled = [change for change in committed if change.path in history.arrived_paths]
    # The user may commit an earlier edit themselves, and it is still not the phase's.
    by_the_user = [change for change in committed if _is_earlier_edit(change, earlier)]
    entries = {change.path: change.new for change in (*pulled, *by_the_user)}
    return _Base(
        tree=snapshots.edit_tree(repo, start_tree, entries),
        earlier=earlier | _carried_over_pulls(repo, earlier, pulled),
        arrived=history.arrived_paths | entries.keys(),
        own_commits=history.own_commits,
    )


def _set_aside(
    repo: Repository,
    baseline: Baseline,
    edits: list[Change],
    earlier: dict[str, Entry | None],
    scope: Sequence[str],
    draft_files: Sequence[str],
) -> _Uncommitted:
    aside = _Uncommitted([], [], [])
    for change in edits:
        in_scope = globs.matches(change.path, scope)
        not_code = is_draft(change, draft_files, in_scope) or (
            change.old is None and is_private(baseline, change.path)
        )
        if not_code and not globs.matches(change.path, baseline.included):
            aside.drafts.append(change)
        elif _is_earlier_edit(change, earlier):
            aside.theirs.append(change)
        elif is_host_settings(change.path) and (not in_scope or change.path.endswith(".local.json")):
            aside.theirs.append(change)  # the host writes these as the user answers its questions
        elif in_scope and change.path in earlier and earlier[change.path] != change.old:
            phases = (
                _without_user_edit(repo, change, earlier[change.path])
                if change.path in baseline.edited_by_user
                else None
            )
            if phases is None:
                aside.mixed.append(change)
            elif phases != change.new:
                aside.theirs.append(change._replace(old=phases))
    return aside


def _without_user_edit(repo: Repository, change: Change, users: Entry | None) -> Entry | None:
    """Return a file with only the phase's edit, or None where that overlaps the user's."""
    return merge_file(repo, users, change.old, change.new) if users and change.old and change.new else None


def _is_earlier_edit(change: Change, earlier: dict[str, Entry | None]) -> bool:
    return change.path in earlier and earlier[change.path] == change.new


def _snapshot_between_claim_writes(repo: Repository) -> str:
    """Take a snapshot that holds no half-finished write to the claim graph, which spans several files."""
    storage = Storage(str(repo.root))
    if not os.path.isdir(storage.path("graph")):
        tree = snapshots.snapshot(repo)
        if not os.path.isdir(storage.path("graph")):
            return tree
    with storage.lock():
        storage.repair()
        return snapshots.snapshot(repo)


def earlier_edits(repo: Repository, baseline: Baseline, start_tree: str) -> dict[str, Entry | None]:
    """Return the user's version of each file that they have edited."""
    left_out = set(baseline.left_out)
    edits = repo.changes(start_tree, baseline.snapshot) if left_out else []
    return {change.path: change.new for change in edits if change.path in left_out}


def without_files(candidate: Candidate, paths: Collection[str]) -> Candidate:
    """Return the candidate without some files that it adds. They stay in the work tree, so commands run elsewhere."""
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
    """Return what `git pull --autostash` makes of an earlier edit to a file that it brings changes to."""
    edited = [(each, mine) for each in arrived if (mine := earlier.get(each.path))]
    merges = {each.path: each.new and merge_file(repo, each.old, each.new, mine) for each, mine in edited}
    return {path: merged for path, merged in merges.items() if merged}


def split_own(repo: Repository, base_tree: str, tree: str) -> tuple[list[Change], list[Change]]:
    """Return the changes to code, and the changes to our own files."""
    everything = repo.changes(base_tree, tree)
    homes: list[Home] = []
    if any(AT_ROOT.owns(change.path) for change in everything):
        homes = [home_in_tree(repo, each) for each in (base_tree, tree)]
    own = {each.path for each in everything if any(is_own(each.path, home) for home in homes or [AT_ROOT])}
    code = [each for each in everything if each.path not in own]
    return code, [each for each in everything if each.path in own]


def overwritten_versions(
    repo: Repository, commits: list[str], base_tree: str, final: list[Change]
) -> list[Change]:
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


def _holds_worktrees(repo: Repository) -> bool:
    """Some runners and linters look into hidden folders, where they would find other phases' unfinished work."""
    of_hosts = (any((repo.root / folder).glob("*")) for folder in HOST_WORKTREES)
    return any((repo.root / WORKTREES_FOLDER).glob("*/.git")) or any(of_hosts)
