"""Hand files to worker processes, and survive their death."""

import contextlib
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from queue import SimpleQueue
from typing import NamedTuple, TypeVar

from keepcoding.semantic.facts import Fingerprints, Header, Outline

_MAX_WORKERS = 8
_MAX_FAILED_SCANS = 3  # a scan uses no native code, so by then it is the process that cannot run
_Batch = TypeVar("_Batch")
_Result = TypeVar("_Result")


class Parsed(NamedTuple):
    """A file's facts, still as the JSON that the cache stores."""

    header: bytes
    outline: bytes
    lasting: bool

    @classmethod
    def unread(cls, cause: str, *, lasting: bool) -> "Parsed":
        header = Header([], degraded=cause, cut_off=True)
        return cls(json.dumps(header).encode(), json.dumps(Outline([])).encode(), lasting)


class Worker:
    """One process, started when first needed and again after a crash."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._was_asked = False
        self._failed_scans = 0

    def facts(self, language: str, data: bytes) -> Parsed:
        answer = self._ask("facts", language, data) or self._ask("scan", language, data)
        if answer is None:
            self._failed_scans += 1
            return Parsed.unread("the parsing process does not start", lasting=False)
        return Parsed(answer[0], answer[1], answer[2] == b"true")

    def fingerprints(self, language: str, data: bytes) -> Fingerprints | None:
        answer = self._ask("fingerprints", language, data)
        row = answer and json.loads(answer[0])
        return Fingerprints.from_json(row) if row else None

    def warm_up(self) -> None:
        with contextlib.suppress(OSError):
            self._start()

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            if not self._was_asked:
                process.kill()  # sooner than letting it finish starting
            with contextlib.suppress(OSError), process:  # closing its input ends it
                pass

    def _start(self) -> subprocess.Popen[bytes]:
        if self._process is None:
            import_path = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
            # It runs outside the repository: no module there can shadow ours, and no core dump lands there.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "keepcoding.semantic.worker"],
                cwd=os.path.abspath(os.sep),
                env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, import_path))},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        return self._process

    def _ask(self, task: str, language: str, data: bytes) -> list[bytes] | None:
        if self._failed_scans >= _MAX_FAILED_SCANS:
            return None
        self._was_asked = True
        with contextlib.suppress(OSError):
            process = self._start()
            assert process.stdin and process.stdout
            process.stdin.write(f"{task} {language} {len(data)}\n".encode() + data)
            process.stdin.flush()
            if (line := process.stdout.readline()).endswith(b"\n"):
                return line[:-1].split(b"\t")
        self.close()
        return None


def in_parallel(
    first: Worker, batches: Sequence[_Batch], work: Callable[[Worker, _Batch], _Result]
) -> Iterator[_Result]:
    """Work through the batches, on as many processes as they and the machine can keep busy."""
    count = min(len(batches), os.cpu_count() or 1, _MAX_WORKERS)
    if count <= 1:
        yield from (work(first, batch) for batch in batches)
        return

    from concurrent.futures import ThreadPoolExecutor

    others = [Worker() for _ in range(count - 1)]
    idle: SimpleQueue[Worker] = SimpleQueue()
    for worker in (first, *others):
        idle.put(worker)

    def on_idle_worker(batch: _Batch) -> _Result:
        worker = idle.get()
        try:
            return work(worker, batch)
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(count)
    try:
        yield from threads.map(on_idle_worker, batches)
    finally:
        threads.shutdown(cancel_futures=True)
        for worker in others:
            worker.close()
