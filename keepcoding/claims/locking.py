"""Take GraphKeeper's lock files without ever stealing a live one. The fast path imports this."""

from __future__ import annotations

import os
import threading
import time

from keepcoding.claims.findings import ClaimsError
from keepcoding.claims.home import LOCKS
from keepcoding.system import locations, pid_locks
from keepcoding.system.files import remove_if_present
from keepcoding.system.locks import FileLock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from keepcoding.claims.home import Home

SECONDS_FOR_ONE_OWNER = 6.0
_SECONDS_IN_QUEUE = 120.0
_POLL_SECONDS = 0.025
_SECONDS_BETWEEN_TOUCHES = 1.0
_TRY_AGAIN = "Nothing was written. Try again when it has finished."


class GraphLock:
    """Our own writers first queue on a kernel lock, so that two never clear one abandoned lock at once."""

    def __init__(self, root: str, home: Home) -> None:
        self._paths = [home.on_disk(root, name) for name in LOCKS]
        self._held: list[str] = []
        self._released = threading.Event()
        location = locations.find(root)
        queue = "keep-coding-claims.lock" if home.prefix else "keep-coding-root-claims.lock"
        self._queue = FileLock(os.path.join(location.git_dir, queue)) if location else None

    def __enter__(self) -> GraphLock:
        try:
            self._wait_in_queue()
            threading.Thread(target=self._touch_locks, daemon=True).start()
            for path in self._paths:
                self._take(path)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._released.set()
        for path in reversed(self._held):
            if pid_locks.owner(path) == os.getpid():
                remove_if_present(path)
        if self._queue:
            self._queue.release()

    def _wait_in_queue(self) -> None:
        try:
            if self._queue and not self._queue.acquire(_SECONDS_IN_QUEUE):
                raise ClaimsError("GK400", "Another process is still writing the claim graph.", _TRY_AGAIN)
        except OSError:  # a sandbox may keep the Git directory read-only; the lock files still work
            self._queue = None

    def _take(self, path: str) -> None:
        waiting_for, since = None, time.monotonic()
        while not pid_locks.take(path):
            owner = pid_locks.owner(path)
            # We hold the kernel lock, so a lock with our id is from a dead process, as in a restarted container.
            has_our_id = self._queue is not None and owner == os.getpid()
            if has_our_id or (pid_locks.is_abandoned(path) and pid_locks.owner(path) == owner):
                remove_if_present(path)
                continue
            if owner != waiting_for:
                waiting_for, since = owner, time.monotonic()
            elif time.monotonic() - since > SECONDS_FOR_ONE_OWNER:
                message = f"{path} is held by process {owner}, which is still running."
                raise ClaimsError(
                    "GK400", message, f"{_TRY_AGAIN} If it never wrote claims, delete that file."
                )
            time.sleep(_POLL_SECONDS)
        self._held.append(path)

    def _touch_locks(self) -> None:
        """Touch our locks regularly, because GraphKeeper deletes any lock that is five seconds old."""
        while not self._released.wait(_SECONDS_BETWEEN_TOUCHES):
            for path in self._held:
                try:
                    os.utime(path)
                except OSError:
                    pass
