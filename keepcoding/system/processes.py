"""Run a program in its own process group, with limits on its time and output."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import IO, Literal

from keepcoding.system.interrupts import interrupts_held

_POLL_SECONDS = 0.1
_REPORT_SECONDS = 0.5
_DRAIN_SECONDS = 1.0
_CHUNK_BYTES = 65536

# This script waits for our end of a pipe to close, so the command is killed even if we get SIGKILL.
_WATCHDOG = 'read _; kill -KILL "-$1" 2>/dev/null'

Stopped = Literal["timeout", "output-limit"]


@dataclass(frozen=True)
class ProcessResult:
    exit_code: int  # 128+n for a death by signal n
    output: bytes
    errors: bytes  # empty unless standard error was kept apart
    duration_ms: int
    stopped: Stopped | None  # why we ended it, if we did


def run_process(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    timeout_ms: int,
    max_output_bytes: int,
    stdin: bytes | None = None,
    separate_errors: bool = False,
    stop_at_limit: bool = True,
    while_running: Callable[[float, str], None] | None = None,
    listeners: Sequence[Callable[[bytes], None]] = (),
) -> ProcessResult:
    """Run to the end, then kill whatever is left of the group.

    The start and the end of the output are kept. `while_running` gets the seconds so far and the latest
    line; it may raise, which kills the group. A program that cannot be started raises OSError.
    `listeners` get each chunk of the output and of the errors, in that order, on other threads.
    """
    started = time.monotonic()
    stopped: Stopped | None = None
    with contextlib.ExitStack() as cleanup:
        with interrupts_held():
            process = subprocess.Popen(
                argv,
                cwd=cwd,
                env=env,
                bufsize=0,
                stdin=subprocess.DEVNULL if stdin is None else subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE if separate_errors else subprocess.STDOUT,
                start_new_session=True,
            )
            cleanup.callback(_kill_group, process)
            _start_watchdog(process, cleanup)
        pipes = zip_longest((process.stdout, process.stderr), listeners)
        captures = [_Capture(pipe, max_output_bytes, listener) for pipe, listener in pipes if pipe]
        if process.stdin and stdin is not None:
            threading.Thread(target=_feed, args=(process.stdin, stdin), daemon=True).start()
        # `process.wait(timeout)` would poll, which makes every run slower.
        waiter = threading.Thread(target=process.wait, daemon=True)
        waiter.start()
        reported = 0.0
        while stopped is None:
            waiter.join(_POLL_SECONDS)
            elapsed = time.monotonic() - started
            if not waiter.is_alive():
                break
            if elapsed * 1000 > timeout_ms:
                stopped = "timeout"
            elif stop_at_limit and any(capture.dropped for capture in captures):
                stopped = "output-limit"
            elif while_running and elapsed - reported >= _REPORT_SECONDS:
                reported = elapsed
                while_running(elapsed, captures[0].latest_line())
    duration_ms = round((time.monotonic() - started) * 1000)
    output, *errors = [capture.finish() for capture in captures]
    if stopped is None and stop_at_limit and any(capture.dropped for capture in captures):
        stopped = "output-limit"
    exit_code = process.returncode if process.returncode >= 0 else 128 - process.returncode
    return ProcessResult(exit_code, output, b"".join(errors), duration_ms, stopped)


class _Capture:
    """Read a pipe on a thread of its own, because a grandchild process may keep the pipe open forever."""

    def __init__(self, pipe: IO[bytes], max_bytes: int, listener: Callable[[bytes], None] | None) -> None:
        self.dropped = 0
        self._listener = listener
        self._pipe = pipe
        self._max_bytes = max_bytes
        self._head = bytearray()
        self._tail: deque[bytes] = deque()
        self._latest = b""
        self._reader = threading.Thread(target=self._drain, daemon=True)
        self._reader.start()

    def latest_line(self) -> str:
        return self._latest.rstrip().rpartition(b"\n")[2][:2000].decode(errors="replace")

    def finish(self) -> bytes:
        self._reader.join(_DRAIN_SECONDS)
        head, tail = bytes(self._head), b"".join(self._tail.copy())
        if not self.dropped:
            return head + tail
        # Keep whole lines only, because half a secret would not be recognised and masked.
        kept = head.rpartition(b"\n")[0], tail.partition(b"\n")[2]
        left_out = self.dropped + len(head) + len(tail) - sum(map(len, kept))
        return f"\n[{left_out:,} bytes of output left out]\n".encode().join(kept)

    def _drain(self) -> None:
        tail_bytes = 0
        with self._pipe:
            while chunk := self._pipe.read(_CHUNK_BYTES):
                self._latest = chunk
                if self._listener:
                    self._listener(chunk)
                room = self._max_bytes // 2 - len(self._head)
                self._head += chunk[:room]
                if rest := chunk[room:]:
                    self._tail.append(rest)
                    tail_bytes += len(rest)
                while (excess := len(self._head) + tail_bytes - self._max_bytes) > 0:
                    oldest = self._tail.popleft()
                    if len(oldest) > excess:
                        self._tail.appendleft(oldest[excess:])
                    tail_bytes -= min(excess, len(oldest))
                    self.dropped += min(excess, len(oldest))


def _feed(pipe: IO[bytes], data: bytes) -> None:
    with contextlib.suppress(OSError), pipe:
        remaining = memoryview(data)
        while remaining:
            remaining = remaining[pipe.write(remaining) :]


def _start_watchdog(process: subprocess.Popen[bytes], cleanup: contextlib.ExitStack) -> None:
    if sys.platform == "win32":
        return
    watchdog = subprocess.Popen(
        ["/bin/sh", "-c", _WATCHDOG, "watchdog", str(process.pid)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    cleanup.enter_context(watchdog)
    cleanup.callback(watchdog.kill)


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
