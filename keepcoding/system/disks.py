"""Whether a folder can take a write, and what to do where it cannot."""

import errno
import os
import shutil
import sys
import tempfile
from pathlib import Path

from keepcoding.system.files import LEFTOVER_SUFFIX

FREE_SPACE = "Free some disk space, then try again."
READ_ONLY = "This folder is read-only here. From an agent's sandbox, use the MCP tool instead."
PERMISSIONS = "Check the permissions. From an agent's sandbox, use the MCP tool instead."

_MIN_BYTES = 1024 * 1024
_SCARCE_BYTES = 100 * _MIN_BYTES
_SCARCE_FILES = 100
_HINTS_BY_WORDING = {
    "No space left on device": FREE_SPACE,
    "Out of diskspace": FREE_SPACE,
    "quota exceeded": FREE_SPACE,
    "Read-only file system": READ_ONLY,
    "Permission denied": PERMISSIONS,
    "insufficient permission": PERMISSIONS,
}


def temp_folder() -> Path:
    """Where most programs put temporary files. Python alone looks further when that one takes no more."""
    if sys.platform == "win32":
        return Path(tempfile.gettempdir())
    return Path(os.environ.get("TMPDIR") or "/tmp")


def is_full(path: Path) -> bool:
    """Or nearly so, since a write that fails gives back the room that it had taken.

    It is tried, because root has a reserve that the counts leave out, and some file systems count nothing.
    """
    if not _is_short_of_room(path):
        return False
    try:
        with tempfile.TemporaryFile(suffix=LEFTOVER_SUFFIX, dir=nearest_folder(path)) as trial:
            trial.write(os.urandom(_MIN_BYTES))
    except OSError as error:
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return False


def ran_out_of_room(output: str, *folders: Path) -> Path | None:
    """The folder whose full disk explains why a program failed. Its words alone could be any test's."""
    is_to_blame = _is_short_of_room if hint_for(output) == FREE_SPACE else is_full
    return next(filter(is_to_blame, folders), None)


def is_writable(path: Path) -> bool:
    """Whether a file could be made in this folder, or beside this file."""
    return os.access(nearest_folder(path), os.W_OK)


def nearest_folder(path: Path) -> Path:
    return next((folder for folder in (path, *path.absolute().parents) if os.path.isdir(folder)), path)


def hint_for(cause: str, *written: Path) -> str | None:
    """The next step, where a disk is behind another program's failure. Git and SQLite do not always say so."""
    for wording, hint in _HINTS_BY_WORDING.items():
        if wording in cause:
            return hint
    return FREE_SPACE if any(map(is_full, written)) else None


def _is_short_of_room(path: Path) -> bool:
    folder = nearest_folder(path)
    try:
        if sys.platform != "win32":
            counts = os.statvfs(folder)
            if counts.f_files and counts.f_favail < _SCARCE_FILES:
                return True
        return shutil.disk_usage(folder).free < _SCARCE_BYTES
    except OSError:
        return False
