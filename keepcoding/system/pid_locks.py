"""Handle lock files that hold their owner's process id, as other programs make them. The fast path imports this."""

import os
import sys
import time

from keepcoding.system.files import LEFTOVER_SUFFIX, remove_if_present

_SECONDS_TO_FILL = 5


def take(path: str) -> bool:
    """Create the lock with its content already in it. Return False if it is held."""
    temporary = f"{path}.{os.getpid()}{LEFTOVER_SUFFIX}"
    try:
        remove_if_present(temporary)
        _create(temporary)
        try:
            os.link(temporary, path)
        except (FileExistsError, FileNotFoundError):
            return False
        except OSError:  # a file system without hard links
            _create(path)
        return True
    except FileExistsError:
        return False
    finally:
        remove_if_present(temporary)


def _create(path: str) -> None:
    with open(path, "xb") as file:
        file.write(b"%d" % os.getpid())


def owner(path: str) -> int | None:
    try:
        with open(path, "rb") as file:
            content = file.read(10).strip()
    except OSError:
        return None
    return int(content) if content.isdigit() and 0 < int(content) < 2**31 else None


def is_abandoned(path: str) -> bool:
    """Return whether its owner is dead, or it has stayed empty for longer than writing a number takes."""
    if (process_id := owner(path)) is not None:
        return not _is_alive(process_id)
    try:
        return time.time() - os.lstat(path).st_mtime > _SECONDS_TO_FILL
    except FileNotFoundError:
        return False


def _is_alive(process_id: int) -> bool:
    if sys.platform == "win32":
        import subprocess

        listed = subprocess.run(
            ["tasklist", "/FI", f"PID eq {process_id}", "/FO", "CSV"], capture_output=True
        )
        return b'"%d"' % process_id in listed.stdout
    try:
        os.kill(process_id, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    try:
        with open(f"/proc/{process_id}/stat", "rb") as file:
            return file.read().rpartition(b") ")[2][:1] != b"Z"  # killed, and not yet waited for
    except OSError:
        return True
