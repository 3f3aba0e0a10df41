"""A throw-away work tree of any tree, to run commands away from the person's files."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from keepcoding.domain import globs
from keepcoding.execution.build_folders import configured_in
from keepcoding.execution.node_packages import link_packages
from keepcoding.git.repository import SUBMODULE_MODE, Repository
from keepcoding.git.snapshots import wrap_in_commit
from keepcoding.system.files import LEFTOVER_SUFFIX
from keepcoding.system.scratch import scratch_folder

# Caches that would carry results over from the person's files.
_NEVER_LINKED = ("**/__pycache__/**", "**/*.py[co]", "**/.*_cache/**", "**/.coverage*")
_NO_SIDE_EFFECTS = (f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "core.splitIndex=false")


@contextmanager
def temporary_checkout(
    repo: Repository, tree: str, *, linked: Iterable[str] = (), head: str | None = None
) -> Iterator[Repository]:
    """Check out `tree`, with the `linked` ignored paths of `repo` reachable at their usual places.

    HEAD is a commit of `tree`, unless `head` names a commit or a ref: then the difference is staged.
    Git is never told of this work tree, so a crash leaves nothing behind in the repository.
    """
    with scratch_folder("checkout") as folder:
        scratch = folder.resolve()
        checkout = _check_out(repo, tree, scratch / "tree" / repo.root.name, scratch / "git", head)
        link_ignored(repo.root, checkout.root, linked)
        yield checkout


def link_ignored(source: Path, target: Path, paths: Iterable[str]) -> None:
    """Make dependencies such as `.venv` usable in another work tree. Single files are copied."""
    for path in paths:
        original, link = source / path, target / path
        if globs.matches(path, _NEVER_LINKED) or os.path.lexists(link) or not original.exists():
            continue
        # A build through a link would leave the other tree's binaries in the person's folder, looking up to date.
        if configured_in(original):
            continue
        link.parent.mkdir(parents=True, exist_ok=True)
        if original.name == "node_modules":
            link_packages(original, link, source, target)
        elif original.is_dir():
            _link_entries(original, link)
        elif original.is_file() and original.stat().st_size < 10_000_000:
            _copy_whole(original, link)
        else:
            link.symlink_to(original)


def _copy_whole(original: Path, copy: Path) -> None:
    """Half a copy would later pass for unsaved work."""
    draft = copy.with_name(f".copy{LEFTOVER_SUFFIX}")
    shutil.copy2(original, draft)
    draft.replace(copy)


def _link_entries(original: Path, folder: Path) -> None:
    """A real folder, because an ignore rule such as `build/` does not match a link."""
    folder.mkdir()
    for entry in original.iterdir():
        if entry.name == ".gitignore":
            _copy_whole(entry, folder / entry.name)
        else:
            (folder / entry.name).symlink_to(entry, entry.is_dir())


def _check_out(repo: Repository, tree: str, root: Path, git_dir: Path, head: str | None) -> Repository:
    head = head or wrap_in_commit(repo, tree, repo.head(), "Snapshot")
    root.mkdir(parents=True, exist_ok=True)
    git_dir.mkdir()
    (git_dir / "commondir").write_bytes(os.fsencode(repo.common_dir) + b"\n")
    (git_dir / "HEAD").write_bytes(os.fsencode(f"ref: {head}\n" if head.startswith("refs/") else f"{head}\n"))
    (root / ".git").write_bytes(b"gitdir: " + os.fsencode(git_dir) + b"\n")
    checkout = Repository.at(root)
    options = [word for setting in _NO_SIDE_EFFECTS for word in ("-c", setting)]
    checkout.run(
        *options, "read-tree", "--reset", "-u", "--no-sparse-checkout", "--no-recurse-submodules", tree
    )
    if (root / ".gitmodules").exists():
        submodules = [
            (path, entry.oid) for path, entry in repo.entries(tree).items() if entry.mode == SUBMODULE_MODE
        ]
        for number, (path, commit) in enumerate(submodules):
            if (repo.root / path / ".git").exists():
                _check_out(
                    Repository.at(repo.root / path), commit, root / path, git_dir / f"module-{number}", commit
                )
    return checkout
