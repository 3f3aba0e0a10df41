"""Tell whether a folder can be written to, and what the user should do if it cannot."""

import errno
import os
import re
import shutil
import subprocess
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
_MOUNTS = Path("/proc/self/mounts")
_NETWORK_KINDS = [
    "nfs",
    "nfs4",
    "cifs",
    "smb3",
    "smbfs",
    "afpfs",
    "webdav",
    "9p",
    "fuse.sshfs",
    "vboxsf",
    "lustre",
]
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


def sqlite_journal_mode(database: Path) -> str:
    """SQLite's write-ahead log needs shared memory, which a network file system does not give."""
    return "DELETE" if is_on_network(database.parent) else "WAL"


def is_on_network(path: Path) -> bool:
    """Return whether a folder is on a network file system."""
    real = Path(os.path.realpath(path))
    if sys.platform == "win32":
        return real.drive.startswith("\\\\")  # a mapped drive resolves to its share
    holding = [(len(folder), kind) for folder, kind in _mounts() if real.is_relative_to(folder)]
    return max(reversed(holding), key=lambda mount: mount[0], default=(0, ""))[1] in _NETWORK_KINDS


def _mounts() -> list[tuple[str, str]]:
    """Return the folder and the kind of each mounted file system."""
    try:
        if sys.platform == "darwin":
            listing = subprocess.run(["/sbin/mount"], capture_output=True).stdout
            return re.findall(r" on (/.*) \((\w+)", os.fsdecode(listing))
        rows = (line.split(" ") for line in os.fsdecode(_MOUNTS.read_bytes()).split("\n") if line)
        return [(row[1].replace("\\040", " "), row[2]) for row in rows]
    except OSError:
        return []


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
