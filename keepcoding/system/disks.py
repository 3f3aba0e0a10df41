"""Whether a folder can take a write, and what to do where it cannot."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

FREE_SPACE = "Free some disk space, then try again."
READ_ONLY = "This folder is read-only here. From an agent's sandbox, use the MCP tool instead."
PERMISSIONS = "Check the permissions. From an agent's sandbox, use the MCP tool instead."

_LEAST_BYTES = 1024 * 1024
_SCARCE_BYTES = 100 * _LEAST_BYTES
_LEAST_FILES = 32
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


def is_full(path: Path, least_bytes: int = _LEAST_BYTES) -> bool:
    """Or nearly so: a write that fails gives back the room that it had taken."""
    folder = nearest_folder(path)
    try:
        usage = shutil.disk_usage(folder)
        if sys.platform != "win32":
            counts = os.statvfs(folder)
            if counts.f_files and counts.f_favail < _LEAST_FILES:
                return True
    except OSError:
        return False
    return usage.total > 0 and usage.free < least_bytes


def ran_out_of_room(output: str, *folders: Path) -> Path | None:
    """The folder whose full disk explains why a program failed. Its words alone could be any test's."""
    least_bytes = _SCARCE_BYTES if hint_for(output) == FREE_SPACE else _LEAST_BYTES
    return next((folder for folder in folders if is_full(folder, least_bytes)), None)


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
