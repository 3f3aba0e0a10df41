"""Run the parsers in another process, so that a crash or a hang in native code costs only one file."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
import weakref
from functools import lru_cache
from typing import Any

from keepcoding.ecosystems.parsing.grammars import ASSET_VARIABLE


class WorkerError(Exception):
    """The process crashed, ran out of time or did not start."""


class Worker:
    """One process. It starts when it is first needed, and again after a crash."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.RLock()

    def call(self, function: str, *arguments: object) -> Any:
        """Call a function, named as "module:name", in the process and return its result."""
        with self._lock:
            try:
                process = self._start()
                assert process.stdin and process.stdout
                pickle.dump((function, arguments), process.stdin)
                process.stdin.flush()
                return pickle.load(process.stdout)
            except BaseException as error:
                self.close()  # After an interrupt too, or the next call would read this call's result.
                if isinstance(error, OSError | EOFError | pickle.UnpicklingError):
                    raise WorkerError from None
                raise

    def warm_up(self) -> None:
        """Start the process now, so that it loads while the caller does other work."""
        with self._lock, contextlib.suppress(OSError):
            self._start()

    def close(self) -> None:
        if self._process:
            self._process = None
            self._stop()

    def _start(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            self.close()
            import_path = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
            # It runs outside the repository: no module there can shadow ours, and no core dump lands there.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "keepcoding.ecosystems.parsing.parser"],
                cwd=os.path.abspath(os.sep),
                env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, import_path))},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            self._stop = weakref.finalize(self, _kill, self._process)
        return self._process


def shared_worker() -> Worker:
    """Return the worker that the graph and the source editors share, so that a command starts only one."""
    return _worker_for(sys.executable, os.environ.get("PYTHONPATH"), os.environ.get(ASSET_VARIABLE))


@lru_cache(maxsize=1)
def _worker_for(*settings: str | None) -> Worker:
    return Worker()


def _kill(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError), process:
        process.kill()
