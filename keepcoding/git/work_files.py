"""Put files from Git into a work tree, so that a crash or a full disk leaves each one old or new, and never torn."""

import errno
import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from keepcoding.git.raw_files import hidden_by_filters
from keepcoding.git.repository import SUBMODULE_MODE, Entry, Repository
from keepcoding.git.saved import save_entries
from keepcoding.git.snapshots import private_index
from keepcoding.system.files import LEFTOVER_SUFFIX, write_atomically

_DRAFTS_PREFIX = ".incoming-"


def write_files(repo: Repository, entries: Mapping[str, Entry | None]) -> list[Path]:
    """Overwrite these paths through the user's filters; None deletes one. Return what was moved out of the way.

    Git deletes a file before it writes the new one, so all are written aside before any is touched.
    """
    if not entries:
        return []
    if hidden := hidden_by_filters(repo, entries):
        save_entries(repo, "filtered/files", hidden, "What a clean filter hid of files that were overwritten")
    aside = repo.state_dir / "moved-aside" / os.urandom(4).hex()
    moved: list[Path] = []
    present = {path: entry for path, entry in entries.items() if entry}
    with tempfile.TemporaryDirectory(LEFTOVER_SUFFIX, _DRAFTS_PREFIX, repo.root) as folder:
        drafts = Path(folder)
        if present:
            with private_index(repo) as index:
                index.put(present)
                index.git("checkout-index", "--force", "--all", f"--prefix={drafts.name}/")
        for path in entries.keys() - present.keys():
            _delete(repo.root / path)
        for path, entry in present.items():
            target = repo.root / path
            if not (entry.mode == SUBMODULE_MODE and target.is_dir()):
                moved += _make_way(repo.root, path, aside, for_folder=entry.mode == SUBMODULE_MODE)
                _move(drafts / path, target)
    return moved


def remove_torn_drafts(repo: Repository) -> None:
    """Delete what a killed `write_files` left. Nobody else may be writing to this work tree."""
    for drafts in repo.root.glob(f"{_DRAFTS_PREFIX}*{LEFTOVER_SUFFIX}"):
        shutil.rmtree(drafts, ignore_errors=True)


def _delete(path: Path) -> None:
    if path.is_symlink() or path.is_file():
        path.unlink()
        with suppress(OSError):
            os.removedirs(path.parent)


def _make_way(root: Path, path: str, aside: Path, for_folder: bool) -> list[Path]:
    """Move a file that stands where a folder must go, or the reverse. Git may have no copy of it."""
    *folders, _ = path.split("/")
    above = (root.joinpath(*folders[: depth + 1]) for depth in range(len(folders)))
    blocker = next((place for place in above if place.is_symlink() or place.is_file()), None)
    target = root / path
    is_folder = target.is_dir() and not target.is_symlink()
    if blocker is None and (is_folder or (for_folder and os.path.lexists(target))):
        blocker = target
    moved = []
    if blocker and blocker == target and is_folder and not any(names for _, _, names in os.walk(target)):
        shutil.rmtree(target)
    elif blocker:
        moved.append(aside / blocker.relative_to(root))
        moved[0].parent.mkdir(parents=True, exist_ok=True)
        shutil.move(blocker, moved[0])
    target.parent.mkdir(parents=True, exist_ok=True)
    return moved


def _move(draft: Path, target: Path) -> None:
    try:
        os.replace(draft, target)
    except OSError as error:
        if error.errno != errno.EXDEV:  # a folder of the work tree may be a mount of its own
            raise
        if draft.is_file() and not draft.is_symlink():
            write_atomically(target, draft.read_bytes(), draft.stat().st_mode & 0o777)
        else:
            target.unlink(missing_ok=True)
            shutil.move(draft, target)
