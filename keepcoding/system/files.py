"""Write files so that a crash cannot leave them half written, and keep our folders private."""

import os
import stat
import sys

LEFTOVER_SUFFIX = ".keep-coding-tmp"  # keeps what a crash leaves out of snapshots


def write_atomically(path: str | os.PathLike[str], data: bytes, mode: int | None = None) -> None:
    """Replace the file in one durable step. Without `mode`, an existing file keeps its permissions."""
    folder, name = os.path.split(os.path.abspath(path))
    os.makedirs(folder, exist_ok=True)
    if mode is None and os.path.exists(path):
        mode = os.stat(path).st_mode & 0o7777
    temporary = os.path.join(folder, f".{name[:100]}.{os.urandom(4).hex()}{LEFTOVER_SUFFIX}")
    try:
        with open(temporary, "xb") as file:
            if mode is not None:
                os.chmod(temporary, mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    except BaseException as error:
        if os.path.lexists(temporary):
            os.unlink(temporary)
        if isinstance(
            error, OSError
        ):  # a failed write names no file, and other errors name the temporary one
            error.filename = os.fspath(path)
        raise
    _sync_folder(folder)


def make_private_folder(path: str | os.PathLike[str]) -> None:
    """Create the folder and its missing parents so that only the user can enter them."""
    path = os.path.abspath(path)
    if not os.path.isdir(path):
        if not os.path.exists(os.path.dirname(path)):
            make_private_folder(os.path.dirname(path))
        os.makedirs(path, mode=0o700, exist_ok=True)


def close_to_others(folder: str | os.PathLike[str], keep: int = 0) -> None:
    """Remove the group's and others' permissions, except the bits in `keep`, where we may change them."""
    try:
        mode = os.stat(folder).st_mode
        if mode & 0o077 and stat.S_ISDIR(mode) and not mode & stat.S_ISVTX:  # never /tmp and its like
            os.chmod(folder, mode & (0o7700 | keep))
    except OSError:
        pass


def remove_partial_writes(path: str | os.PathLike[str]) -> None:
    """Delete what a killed `write_atomically` left beside this file. Nobody else may be writing it."""
    folder, name = os.path.split(os.path.abspath(path))
    for entry in os.listdir(folder) if os.path.isdir(folder) else ():
        if entry.startswith(f".{name[:100]}.") and entry.endswith(LEFTOVER_SUFFIX):
            remove_if_present(os.path.join(folder, entry))


def remove_if_present(path: str | os.PathLike[str]) -> None:
    try:
        os.unlink(path)
    except (FileNotFoundError, NotADirectoryError):
        pass


def _sync_folder(folder: str) -> None:
    if sys.platform == "win32":
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
