"""Parse files for the graph in worker processes, and carry on when one of them crashes."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import NamedTuple, TypeVar, cast

from keepcoding.ecosystems.parsing.facts import Fingerprints, Header, Outline
from keepcoding.ecosystems.parsing.worker import Worker, WorkerError, shared_worker

_TASKS = "keepcoding.semantic.parse_tasks"
_MAX_WORKERS = 8
_MAX_FAILED_SCANS = 3  # A scan uses no native code, so by then we know that the process cannot run at all.
_Batch = TypeVar("_Batch")
_Result = TypeVar("_Result")


class Parsed(NamedTuple):
    """A file's facts, as the JSON that the cache stores."""

    header: bytes
    outline: bytes
    cacheable: bool

    @classmethod
    def unread(cls, cause: str, *, cacheable: bool) -> "Parsed":
        header = Header([], degraded=cause, cut_off=True)
        return cls(json.dumps(header).encode(), json.dumps(Outline([])).encode(), cacheable)


class FileParser:
    def __init__(self, worker: Worker | None = None) -> None:
        self.worker = worker or shared_worker()
        self._failed_scans = 0

    def facts_of_each(self, files: list[tuple[str, bytes]]) -> list[Parsed]:
        """A call costs more than parsing a small file, so these share one, unless one of them crashes it."""
        if len(files) > 1 and self._failed_scans < _MAX_FAILED_SCANS:
            with suppress(WorkerError):
                return [Parsed(*each) for each in self.worker.call(f"{_TASKS}:facts_of_each", files)]
        return [self.facts(language, data) for language, data in files]

    def facts(self, language: str, data: bytes) -> Parsed:
        if self._failed_scans < _MAX_FAILED_SCANS:
            with suppress(WorkerError):
                return Parsed(*self.worker.call(f"{_TASKS}:facts", language, data))
            with suppress(WorkerError):
                cause = "the parser crashed or ran out of time on it"
                return Parsed(*self.worker.call(f"{_TASKS}:scan", language, data, cause))
        self._failed_scans += 1
        return Parsed.unread("the parsing process does not start", cacheable=False)

    def fingerprints(self, language: str, data: bytes) -> Fingerprints | None:
        if self._failed_scans < _MAX_FAILED_SCANS:
            with suppress(WorkerError):
                return cast(Fingerprints | None, self.worker.call(f"{_TASKS}:fingerprints", language, data))
        return None


def in_parallel(
    first: FileParser, batches: Sequence[_Batch], work: Callable[[FileParser, _Batch], _Result]
) -> Iterator[_Result]:
    """Work through the batches, with as many processes as the batches and the machine can keep busy."""
    count = min(len(batches), os.cpu_count() or 1, _MAX_WORKERS)
    if count <= 1:
        yield from (work(first, batch) for batch in batches)
        return

    from concurrent.futures import ThreadPoolExecutor

    others = [FileParser(Worker()) for _ in range(count - 1)]
    idle: SimpleQueue[FileParser] = SimpleQueue()
    for parser in (first, *others):
        idle.put(parser)

    def on_idle_parser(batch: _Batch) -> _Result:
        parser = idle.get()
        try:
            return work(parser, batch)
        finally:
            idle.put(parser)

    threads = ThreadPoolExecutor(count)
    try:
        yield from threads.map(on_idle_parser, batches)
    finally:
        threads.shutdown(cancel_futures=True)
        for parser in others:
            parser.worker.close()
