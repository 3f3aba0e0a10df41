"""Tell whether a folder can be written to, and what the user should do if it cannot."""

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
_LOW_BYTES = 100 * _MIN_BYTES
_LOW_FILES = 100
_HINTS_BY_MESSAGE = {
    "No space left on device": FREE_SPACE,
    "Out of diskspace": FREE_SPACE,
    "quota exceeded": FREE_SPACE,
    "Read-only file system": READ_ONLY,
    "Permission denied": PERMISSIONS,
    "insufficient permission": PERMISSIONS,
}


def temp_folder() -> Path:
    """Return the folder that most programs use for temporary files. Only Python moves on when it is full."""
    if sys.platform == "win32":
        return Path(tempfile.gettempdir())
    return Path(os.environ.get("TMPDIR") or "/tmp")


def is_full(path: Path) -> bool:
    """Return whether the disk is full or nearly full, since a failed write frees the space that it took.

    It tries a real write, because the free-space counts omit root's reserve and some file systems have none.
    """
    if not _is_low_on_space(path):
        return False
    try:
        with tempfile.TemporaryFile(suffix=LEFTOVER_SUFFIX, dir=nearest_folder(path)) as probe:
            probe.write(os.urandom(_MIN_BYTES))
    except OSError as error:
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return False


def full_disk_behind_failure(output: str, *folders: Path) -> Path | None:
    """Return the folder whose full disk explains a program's failure, if there is one.

    The output alone is not enough, because a test could print the same words.
    """
    is_cause = _is_low_on_space if hint_for(output) == FREE_SPACE else is_full
    return next(filter(is_cause, folders), None)


def is_writable(path: Path) -> bool:
    """Return whether a file could be created in this folder, or beside this file."""
    return os.access(nearest_folder(path), os.W_OK)


def nearest_folder(path: Path) -> Path:
    return next((folder for folder in (path, *path.absolute().parents) if os.path.isdir(folder)), path)


def hint_for(cause: str, *written: Path) -> str | None:
    """Return the next step if a disk problem caused another program's failure.

    Git and SQLite do not always say so.
    """
    for wording, hint in _HINTS_BY_MESSAGE.items():
        if wording in cause:
            return hint
    return FREE_SPACE if any(map(is_full, written)) else None


def _is_low_on_space(path: Path) -> bool:
    folder = nearest_folder(path)
    try:
        if sys.platform != "win32":
            counts = os.statvfs(folder)
            if counts.f_files and counts.f_favail < _LOW_FILES:
                return True
        return shutil.disk_usage(folder).free < _LOW_BYTES
    except OSError:
        return False
