"""Merge a parallel phase's change with all that has landed since the phase began."""

from dataclasses import replace
from pathlib import PurePosixPath

from keepcoding.claims.home import FILES
from keepcoding.domain.errors import KeepCodingError, RefusedError
from keepcoding.domain.text import one_line
from keepcoding.gates.candidate import Candidate
from keepcoding.gates.own_files import code_tree
from keepcoding.git.merges import Driver, merge_trees
from keepcoding.git.repository import Repository
from keepcoding.git.snapshots import snapshot
from keepcoding.system.locations import DETACHED
from keepcoding.workflow.changes.candidates import split_own


def merged_candidate(own: Candidate, home: Repository, phase_id: str) -> Candidate:
    """Return the candidate of a worktree on top of the tip of `home`. A conflict changes neither side."""
    tip = home.head()
    tip_tree = home.tree_of(tip)
    merged = merge_trees(
        home, home.tree_of(_common_ancestor(home, own, tip)), tip_tree, own.tree, _driver_for
    )
    if merged.conflicts:
        raise RefusedError(
            "merge-conflict",
            f"`{phase_id}` conflicts in {one_line(', '.join(merged.conflicts))}. Both sides are intact.",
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
    """Return the commit where the phase began, or the later commit of the branch that was merged into its worktree."""
    began = own.baseline.head
    shared = home.attempt("merge-base", tip or "", own.parent or "").stdout.decode().strip()
    return shared if shared and began and home.is_ancestor(began, shared) else began


def _require_no_edits_in_the_way(home: Repository, tip_tree: str, paths: list[str]) -> None:
    tracked = home.entries(tip_tree)
    edited = {change.path for change in home.changes(tip_tree, snapshot(home))}

    def is_theirs(path: str) -> bool:
        """Return whether this is a file that no commit has, or one that the user edited."""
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
