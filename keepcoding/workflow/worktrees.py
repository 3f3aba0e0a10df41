"""The Git worktrees of parallel phases. One with unsaved work in it is never removed."""

import filecmp
import os
import shutil
from pathlib import Path

from keepcoding.domain import globs
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.file_kinds import CACHES, is_build_output
from keepcoding.domain.receipt import WORKTREES_FOLDER
from keepcoding.domain.records import Baseline
from keepcoding.system import locations
from keepcoding.system.checkouts import link_ignored
from keepcoding.system.files import write_atomically
from keepcoding.system.git import Repository
from keepcoding.system.snapshots import ignored_paths, snapshot

_CACHE_GLOBS = [f"**/{pattern.rstrip('/')}{below}" for pattern in CACHES for below in ("", "/**")]


def path_for(home: Repository, project_id: str, phase_id: str) -> Path:
    """Inside the work tree, where an agent's sandbox lets it write."""
    return home.root / WORKTREES_FOLDER / f"{phase_id}-{project_id[-4:]}"


def home_of(worktree: Path) -> Repository:
    return Repository.at(worktree.parents[2])


def open_worktree(path: Path) -> Repository | None:
    location = locations.find(str(path))
    return Repository(location) if location and Path(location.root) == path else None


def create(home: Repository, path: Path, commit: str, linked: list[str]) -> Repository:
    """What a crash left half made is cleared first."""
    if path.exists() and not remove_if_saved(home, path, commit):
        raise RefusedError(
            "worktree-in-the-way", f"{path} holds unsaved work.", "Save or delete it, then try again."
        )
    write_atomically(path.parent / ".gitignore", b"*\n")
    home.run(
        "-c",
        f"core.hooksPath={os.devnull}",
        "worktree",
        "add",
        "--quiet",
        "--force",
        "--force",
        "--detach",
        str(path),
        commit,
    )
    link_ignored(home.root, path, linked)
    return Repository.at(path)


def remove_if_saved(home: Repository, path: Path, saved: str, baseline: Baseline | None = None) -> bool:
    """Remove the worktree if all that it holds is in the tree or commit `saved`, or is only a cache."""
    worktree = open_worktree(path)
    if worktree is not None:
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
    return is_build_output(ignored) or globs.matches(ignored, _CACHE_GLOBS)
