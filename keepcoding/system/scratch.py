"""Make private temporary folders that are locked while in use, so that those of a killed command can be cleared."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from keepcoding.system import locations
from keepcoding.system.locks import FileLock

_PREFIX = "keep-coding-"
_MARKER = ".keep-coding-scratch"


@contextmanager
def scratch_folder(purpose: str) -> Iterator[Path]:
    with ExitStack() as cleanup:
        # The dot keeps the name from looking like one random word, for which we would load the secret rules.
        temporary = tempfile.TemporaryDirectory(prefix=f"{_PREFIX}{purpose}.", ignore_cleanup_errors=True)
        folder = Path(cleanup.enter_context(temporary))
        in_use = FileLock(folder / _MARKER)
        cleanup.callback(in_use.release)
        with suppress(OSError):  # on a file system with no locks, the folder never counts as abandoned
            if in_use.acquire(wait_seconds=1) and in_use.descriptor is not None:
                os.ftruncate(in_use.descriptor, 1)  # an empty marker may not have been locked yet
        if locations.find(str(folder)):  # Python's last resort is the current folder
            (folder / ".gitignore").write_bytes(b"*\n")
        yield folder


def clear_abandoned() -> list[Path]:
    """Delete the folders whose process has died, and return them."""
    cleared = []
    for folder in sorted(Path(tempfile.gettempdir()).glob(f"{_PREFIX}*")):
        if _is_abandoned(folder / _MARKER):
            shutil.rmtree(folder, ignore_errors=True)
            if not folder.exists():
                cleared.append(folder)
    return cleared


def _is_abandoned(marker: Path) -> bool:
    lock = FileLock(marker)
    try:
        return marker.stat().st_size > 0 and lock.acquire()
    except OSError:  # not ours, or another user's
        return False
    finally:
        lock.release()
