"""Look for inputs whose cost grows faster than their length, by repeating a short stretch of a known one."""

import random
import signal
import time
import traceback
from collections import Counter
from collections.abc import Sequence
from types import FrameType

from scripts.fuzzing.findings import Findings
from scripts.fuzzing.target import CHECKOUT

_BYTES = 8_000
_FACTOR = 4
_MAX_GROWTH = 10  # linear is 4, and quadratic 16
_MIN_SECONDS = 0.015  # anything quicker is noise, and does no harm


def search(findings: Findings, inputs: Sequence[bytes], seconds: float) -> None:
    deadline = time.process_time() + seconds
    while time.process_time() < deadline:
        before, stretch, after = _cut(random.choice(inputs))
        count = _BYTES // len(stretch)
        short, long = (before + stretch * (count * factor) + after for factor in (1, _FACTOR))
        if _cost(findings, short)[0] < _MIN_SECONDS:
            continue
        quick, _ = _cost(findings, short)  # again, now that imports and caches are paid for
        slow, place = _cost(findings, long) if quick >= _MIN_SECONDS else (0.0, "")
        if slow > quick * _MAX_GROWTH and slow > _cost(findings, short)[0] * _MAX_GROWTH:
            details = f"Repeating {stretch!r}: {quick:.2f} s, and {slow:.2f} s at {_FACTOR} times the length."
            findings.record(f"Super-linear time at {place}", long, details)


def _cut(data: bytes) -> tuple[bytes, bytes, bytes]:
    """Half the time the end is dropped, since a pattern is slowest where it finally fails."""
    start = random.randrange(len(data))
    end = start + random.choice((1, 1, 2, 3, random.randint(4, 40)))
    return data[:start], data[start:end], random.choice((data[end:], b""))


def _cost(findings: Findings, data: bytes) -> tuple[float, str]:
    """The processor's time, and the line of ours that took most of it. Zero where the target failed."""
    samples: Counter[str] = Counter()

    def sample(_: int, frame: FrameType | None) -> None:
        for each, line in traceback.walk_stack(frame):
            if (path := each.f_code.co_filename).startswith(str(CHECKOUT / "keepcoding")):
                samples[f"{path.removeprefix(f'{CHECKOUT}/')}:{line}"] += 1
                return

    signal.signal(signal.SIGPROF, sample)
    signal.setitimer(signal.ITIMER_PROF, 0.02, 0.02)
    started = time.process_time()
    held = findings.attempt(data)
    seconds = time.process_time() - started
    signal.setitimer(signal.ITIMER_PROF, 0)
    return seconds if held else 0.0, max(samples, key=samples.__getitem__, default="an unknown place")
