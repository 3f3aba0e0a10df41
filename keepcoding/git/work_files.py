"""Put files from Git into a work tree, so that a crash or a full disk leaves each one old or new, and never torn."""

import errno
import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from keepcoding.git.repository import SUBMODULE_MODE, Entry, Repository
from keepcoding.git.snapshots import private_index
from keepcoding.system.files import LEFTOVER_SUFFIX, write_atomically

_DRAFTS_PREFIX = ".incoming-"


def write_files(repo: Repository, entries: Mapping[str, Entry | None]) -> None:
    """Overwrite these paths, through the person's filters; None deletes one.

    Git deletes a file before it writes the new one. So it writes them all aside, before any is touched.
    """
    if not entries:
        return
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
                _make_way(repo.root, path, for_folder=entry.mode == SUBMODULE_MODE)
                _move(drafts / path, target)


def remove_torn_drafts(repo: Repository) -> None:
    """Delete what a killed `write_files` left. Nobody else may be writing to this work tree."""
    for drafts in repo.root.glob(f"{_DRAFTS_PREFIX}*{LEFTOVER_SUFFIX}"):
        shutil.rmtree(drafts, ignore_errors=True)


def _delete(path: Path) -> None:
    if path.is_symlink() or path.is_file():
        path.unlink()
        with suppress(OSError):
            os.removedirs(path.parent)


def _make_way(root: Path, path: str, for_folder: bool) -> None:
    """As in a forced checkout, a folder takes the place of a file or a link, and a file that of a folder."""
    *folders, name = path.split("/")
    place = root
    for folder in folders:
        place /= folder
        if place.is_symlink() or place.is_file():
            place.unlink()
        place.mkdir(exist_ok=True)
    place /= name
    if place.is_dir() and not place.is_symlink():
        shutil.rmtree(place)
    elif for_folder:
        place.unlink(missing_ok=True)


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
