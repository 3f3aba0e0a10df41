"""The Git worktrees of parallel phases. One with unsaved work in it is never removed."""

import filecmp
import os
import shutil
from pathlib import Path

from keepcoding.domain.errors import PrerequisiteError, RefusedError
from keepcoding.domain.paths import is_build_output, is_cache, is_dependency
from keepcoding.domain.receipt import WORKTREES_FOLDER
from keepcoding.domain.records import Baseline, PhaseState
from keepcoding.execution.checkouts import link_ignored
from keepcoding.git.repository import Repository
from keepcoding.git.snapshots import ignored_paths, snapshot
from keepcoding.system import locations
from keepcoding.system.files import write_atomically


def path_for(home: Repository, project_id: str, phase_id: str) -> Path:
    """Inside the work tree, where an agent's sandbox lets it write."""
    return home.root / WORKTREES_FOLDER / f"{phase_id}-{project_id[-4:]}"


def home_of(worktree: Path) -> Repository:
    return Repository.at(worktree.parents[2])


def open_worktree(path: Path) -> Repository | None:
    location = locations.find(str(path))
    return Repository(location) if location and Path(location.root) == path else None


def require_worktree(phase: PhaseState) -> Repository:
    worktree = open_worktree(Path(phase.worktree or ""))
    if worktree is None:
        message = f"The worktree of `{phase.id}` is no longer at {phase.worktree}."
        raise PrerequisiteError(
            "worktree-missing", message, "`keep-coding parallel` finds it again, or makes a new one."
        )
    return worktree


def is_work_tree_of(repo: Repository, path: Path) -> bool:
    """False in a copy of the repository, for the work trees of the original."""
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


def create(home: Repository, path: Path, commit: str, linked: list[str]) -> Repository:
    """What a crash left half made is cleared first."""
    if path.exists() and not remove_if_saved(home, path, commit):
        raise RefusedError(
            "worktree-in-the-way", f"{path} holds unsaved work.", "Save or delete it, then try again."
        )
    write_atomically(path.parent / ".gitignore", b"*\n")
    add = ("worktree", "add", "--quiet", "--force", "--force", "--detach")
    home.run("-c", f"core.hooksPath={os.devnull}", *add, str(path), commit)
    link_ignored(home.root, path, linked)
    return Repository.at(path)


def remove_if_saved(home: Repository, path: Path, saved: str, baseline: Baseline | None = None) -> bool:
    """Remove the worktree if all that it holds is in the tree or commit `saved`, or is only a cache."""
    worktree = open_worktree(path)
    if worktree is not None:
        if worktree.common_dir != home.common_dir:
            return False
        ignored = [each for each in ignored_paths(worktree) if not _is_disposable(each)]
        private = [each for each in ignored if not _is_only_borrowed(path / each, home.root / each)]
        if private or any(change.new for change in home.changes(saved, snapshot(worktree))):
            return False
        home.attempt("worktree", "remove", "--force", "--force", str(path))
    elif baseline is None and path.exists() and any(path.iterdir()):
        return False
    shutil.rmtree(path, ignore_errors=True)  # the rest of a removal that a crash cut short
    home.attempt("worktree", "remove", "--force", "--force", str(path))
    if path.parent.is_dir() and [each.name for each in path.parent.iterdir()] == [".gitignore"]:
        shutil.rmtree(path.parent)
    return not path.exists()


def _is_only_borrowed(here: Path, at_home: Path) -> bool:
    """A link, an unchanged copy, or a folder of those."""
    if here.is_symlink():
        return True
    if here.is_dir():
        return all(
            _is_only_borrowed(entry, at_home / entry.name)
            for entry in here.iterdir()
            if entry.name != "__pycache__"
        )
    return at_home.is_file() and filecmp.cmp(here, at_home, shallow=False)


def _is_disposable(ignored: str) -> bool:
    return is_build_output(ignored) or is_cache(ignored) or is_dependency(ignored)
