"""Run jobs in parallel with a progress bar, and stop them all if one fails."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

_BAR_WIDTH = 20
_REFRESH_SECONDS = 0.25

_Result = TypeVar("_Result")


class Progress:
    def __init__(self, report: Callable[[str], None], noun: str, total: int, done: int = 0) -> None:
        self._report = report
        self._noun = noun
        self._total = total
        self._done = self._done_before = done
        self._started = time.monotonic()
        self._seconds_for_each: float | None = None
        self._counting = threading.Lock()
        self.latest = ""

    def advance(self) -> None:
        with self._counting:
            self._done += 1
            self._seconds_for_each = (time.monotonic() - self._started) / (self._done - self._done_before)

    def show(self) -> None:
        filled = _BAR_WIDTH * self._done // self._total
        parts = [f"{'█' * filled}{'░' * (_BAR_WIDTH - filled)} {self._done}/{self._total} {self._noun}"]
        if self._done < self._total:
            if self._seconds_for_each is not None:
                parts.append(f"about {_rounded(self._seconds_for_each * (self._total - self._done))} left")
            parts.append(self.latest)
        self._report(" · ".join(filter(None, parts)))


def _rounded(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def run_jobs(
    jobs: Sequence[Callable[[], _Result]], workers: int, progress: Progress, stop: threading.Event
) -> list[_Result]:
    """Start the jobs in order. After an error or an interrupt, set `stop` and wait for all of them to end."""
    pool = ThreadPoolExecutor(workers)
    try:
        futures = [pool.submit(job) for job in jobs]
        pending = set(futures)
        while pending:
            done, pending = wait(pending, _REFRESH_SECONDS, FIRST_EXCEPTION)
            for future in done:
                future.result()
            progress.show()
        return [future.result() for future in futures]
    except BaseException:
        stop.set()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
