"""A lock between processes that the kernel releases when its holder dies, so it is never stale."""

import os
import sys
import time

from keepcoding.system.files import make_private_folder

if sys.platform == "win32":
    import msvcrt

    def _try_lock(descriptor: int) -> None:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError as error:
            raise BlockingIOError from error
else:
    import fcntl

    def _try_lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


class FileLock:
    """The lock file is never deleted, because two processes could then lock two different files."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        self.descriptor: int | None = None

    def acquire(self, wait_seconds: float = 0) -> bool:
        make_private_folder(os.path.dirname(self.path))
        descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o666)
        deadline = time.monotonic() + wait_seconds
        try:
            while self.descriptor is None:
                try:
                    _try_lock(descriptor)
                    self.descriptor = descriptor
                except BlockingIOError:
                    if time.monotonic() >= deadline:
                        return False
                    time.sleep(0.01)
            return True
        finally:
            if self.descriptor is None:
                os.close(descriptor)

    def release(self) -> None:
        if self.descriptor is not None:
            os.close(self.descriptor)
            self.descriptor = None
