"""Each refusal of input past a limit, under a cap on memory; and sound input at one size and at ten times that.

The inputs are those of `tests/limits`. Each runs once, so a figure is noisier than those of the other areas.
"""

import os
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

from benchmarks.timing import Figure, seconds
from tests.limits import capped, past, within

_WAITS_ON_PURPOSE = ("a pipe with no writer", "an endless body")


def measure(scratch: Path) -> Iterator[Figure]:
    with mock.patch.dict(os.environ, KEEP_CODING_MEMORY_EMBEDDER="none"):
        stage = capped.Stage(scratch)
        startup = statistics.median(seconds([sys.executable, "-c", "pass"], scratch) for _ in range(31))
        yield from _refusals(stage, startup)
        yield from _growth(stage, startup)


def _refusals(stage: Any, startup: float) -> Iterator[Figure]:
    for name, case in past.CASES.items():
        outcome = _checked(name, case, case.prepare(stage).run())
        remark = " (waits 2 s)" if name.endswith(_WAITS_ON_PURPOSE) else ""
        yield Figure(f"refused, {name}{remark}", outcome.seconds / startup)
        yield Figure("  peak memory", outcome.megabytes, "MB", at_most=capped.CAP_MEGABYTES)


def _growth(stage: Any, startup: float) -> Iterator[Figure]:
    for name, case in within.CASES.items():
        usual, tenfold = (
            _checked(name, case, case.prepare(stage, size).run(2 * capped.CAP_MEGABYTES))
            for size in (case.size // 10, case.size)
        )
        yield Figure(f"{name}, {case.size // 10:,} {case.unit}", usual.seconds / startup)
        yield Figure("  peak memory", usual.megabytes, "MB")
        yield Figure("  at ten times that, over it: time", tenfold.seconds / usual.seconds, at_most=10)
        yield Figure("  at ten times that, over it: memory", tenfold.megabytes / usual.megabytes, at_most=10)


def _checked(name: str, case: Any, outcome: Any) -> Any:
    if case.says not in outcome.text:
        raise RuntimeError(f"{name} did not say `{case.says}`: {outcome.text[-2000:]}")
    return outcome
