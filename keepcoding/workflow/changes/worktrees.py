"""The Git worktrees of parallel phases. One with unsaved work in it is never removed."""

import filecmp
import os
import shutil
from pathlib import Path

from keepcoding.domain.errors import PrerequisiteError, RefusedError
from keepcoding.domain.paths import is_cache
from keepcoding.domain.receipt import WORKTREES_FOLDER
from keepcoding.domain.records import Baseline, PhaseState
from keepcoding.execution.checkouts import Checkout
from keepcoding.execution.ignored_files import changed_ms, holds_dependencies, survey
from keepcoding.git.raw_files import hidden_by_filters
from keepcoding.git.repository import Repository
from keepcoding.git.snapshots import ignored_paths, snapshot
from keepcoding.system import locations
from keepcoding.system.clock import now_ms
from keepcoding.system.files import write_atomically


def path_for(home: Repository, project_id: str, phase_id: str) -> Path:
    """Return a place inside the work tree, where an agent's sandbox lets it write."""
    return home.root / WORKTREES_FOLDER / f"{phase_id}-{project_id[-4:]}"


def home_of(worktree: Path) -> Repository:
    return Repository.at(worktree.parents[2])


def outside_worktrees(repo: Repository) -> Repository:
    """Return the work tree that holds this one, if this is the worktree of a parallel phase."""
    return home_of(repo.root) if repo.root.parent.match(WORKTREES_FOLDER.rstrip("/")) else repo


def main_work_tree(repo: Repository, current: PhaseState | None) -> Repository:
    """Return the work tree that has the branch checked out. `current` is the phase that `repo` works on."""
    return home_of(Path(current.worktree)) if current and current.worktree else repo


def open_worktree(path: Path | str) -> Repository | None:
    location = locations.find(str(path))
    return Repository(location) if location and Path(location.root) == Path(path) else None


def require_worktree(phase: PhaseState) -> Repository:
    worktree = open_worktree(Path(phase.worktree or ""))
    if worktree is None:
        message = f"The worktree of `{phase.id}` is no longer at {phase.worktree}."
        raise PrerequisiteError(
            "worktree-missing", message, "`keep-coding parallel` finds it again, or makes a new one."
        )
    return worktree


def is_work_tree_of(repo: Repository, path: Path) -> bool:
    """In a copy of the repository, this is false for the work trees of the original."""
    found = open_worktree(path)
    return found is not None and found.common_dir == repo.common_dir


def reconnect(home: Repository, path: Path, commit: str) -> None:
    """Tie a worktree that was moved or copied with its repository to that repository. No file of it changes.

    `git worktree repair` would hand a copy's worktree to the original, and gives up once Git has pruned its entry.
    """
    entry = home.common_dir / "worktrees" / Path(os.fsdecode((path / ".git").read_bytes()).strip()).name
    if not (entry / "index").exists():
        write_atomically(entry / "commondir", b"../..\n")
        write_atomically(entry / "HEAD", f"{commit}\n".encode())
        home.run("read-tree", commit, env={"GIT_INDEX_FILE": str(entry / "index")})
    write_atomically(entry / "gitdir", os.fsencode((path / ".git").as_posix()) + b"\n")
    write_atomically(path / ".git", b"gitdir: " + os.fsencode(entry.as_posix()) + b"\n")


def create(home: Repository, path: Path, commit: str) -> Checkout:
    """Create a worktree with copies of the ignored files. What a crash left half made is cleared first."""
    if path.exists() and not remove_if_saved(home, path, commit):
        raise RefusedError(
            "worktree-in-the-way", f"{path} holds unsaved work.", "Save or delete it, then try again."
        )
    write_atomically(path.parent / ".gitignore", b"*\n")
    add = ("worktree", "add", "--quiet", "--force", "--force", "--detach")
    home.run("-c", f"core.hooksPath={os.devnull}", *add, str(path), commit)
    worktree = Checkout(Repository.at(path).location)
    edited = [change.path for change in home.changes(home.tree_of(commit), snapshot(home))]
    worktree.fill(home.root, survey(home.root, ignored_paths(home), now_ms()).needed, edited)
    return worktree


def remove_if_saved(home: Repository, path: Path, saved: str, baseline: Baseline | None = None) -> bool:
    """Remove the worktree if all that it holds is in the tree or commit `saved`, or is only a cache."""
    worktree = open_worktree(path)
    if worktree is not None:
        if worktree.common_dir != home.common_dir:
            return False
        copied_ms = baseline.taken_ms if baseline else 0
        outside_git = [*ignored_paths(worktree), *hidden_by_filters(worktree)]
        if not all(_is_disposable(path / each, home.root / each, copied_ms) for each in outside_git):
            return False
        if any(change.new for change in home.changes(saved, snapshot(worktree))):
            return False
        home.attempt("worktree", "remove", "--force", "--force", str(path))
    elif baseline is None and path.exists() and any(path.iterdir()):
        return False
    shutil.rmtree(path, ignore_errors=True)  # the rest of a removal that a crash cut short
    home.attempt("worktree", "remove", "--force", "--force", str(path))
    if path.parent.is_dir() and [each.name for each in path.parent.iterdir()] == [".gitignore"]:
        shutil.rmtree(path.parent)
    return not path.exists()


def _is_disposable(here: Path, at_home: Path, copied_ms: int) -> bool:
    """Return whether this is only a cache, installed packages, a link, or an unchanged copy of the user's files."""
    name = f"{here.name}/" if here.is_dir() else here.name
    if here.is_symlink() or holds_dependencies(here) or is_cache(name):
        return True
    if here.is_dir():
        return (here / "CACHEDIR.TAG").exists() or all(
            _is_disposable(entry, at_home / entry.name, copied_ms) for entry in here.iterdir()
        )
    return changed_ms(here) <= copied_ms or (at_home.is_file() and filecmp.cmp(here, at_home, shallow=False))
