"""The CPU time of the first `start`, and of a checkpoint without the tests that it runs.

Each phase adds a function and its pytest test, and passes the proof gate.
"""

import json
import os
import statistics
import sys
import tempfile
from collections.abc import Generator, Iterator
from pathlib import Path
from unittest.mock import patch

from benchmarks.journal import write_modules
from benchmarks.timing import KEEP_CODING, Figure, commit_everything, cpu_seconds, peak_megabytes, seconds

_CHECKPOINT = [KEEP_CODING, "checkpoint", "-m", "Add a function"]
_PHASES = 20
# Each run of pytest notes its own time, and then ends at once, so that none of it is taken for ours.
_CONFTEST = """
import atexit, os, sys, time

def pytest_sessionfinish(exitstatus):
    def note():
        sys.stdout.flush()
        with open({log!r}, "a") as log:
            print(time.process_time(), file=log)
        os._exit(exitstatus)
    atexit.register(note)
"""


def measure(scratch: Path) -> Iterator[Figure]:
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    # The checkouts that are kept for later go with the rest.
    with patch.dict(os.environ, PATH=path, TMPDIR=tempfile.mkdtemp(dir=scratch)):
        small = yield from _figures(scratch / "small", 5000, at_most=60)
        large = yield from _figures(scratch / "large", 50_000, at_most=None)
    yield Figure("checkpoint, 50,000 files over 5,000", large / small, at_most=2)


def _figures(root: Path, files: int, at_most: float | None) -> Generator[Figure, None, float]:
    log = root.with_suffix(".log")
    _make_project(root, files, log)
    yield Figure(f"the first start, {files:,} files", cpu_seconds([KEEP_CODING, "start"], root), "s")
    numbers = iter(range(_PHASES))

    def own_time(runs: int, comment: str = "") -> float:
        ratios = []
        for _ in range(runs):
            _do_the_work(root, next(numbers), comment)
            log.write_text("")
            own = cpu_seconds(_CHECKPOINT, root) - sum(map(float, log.read_text().split()))
            startup = statistics.median(cpu_seconds([sys.executable, "-c", "pass"], root) for _ in range(9))
            ratios.append(own / startup)
        return statistics.median(ratios)

    yield Figure(f"the first checkpoint, {files:,} files", own_time(1))
    ratio = own_time(7)
    yield Figure(f"a later checkpoint, {files:,} files", ratio, at_most=at_most)
    _do_the_work(root, next(numbers))
    yield Figure("the same, peak memory", peak_megabytes(_CHECKPOINT, root), "MB")
    if at_most:
        yield Figure(
            "the same, where a hash loads the secret rules", own_time(3, "  # since 8f4b7f84864484a7bf31")
        )
    return ratio


def _make_project(root: Path, files: int, log: Path) -> None:
    write_modules(root, files)
    (root / "tests").mkdir()
    (root / "tests/conftest.py").write_text(_CONFTEST.format(log=str(log)))
    commit_everything(root)
    seconds(["git", "repack", "-adq"], root)  # as in a clone
    phases = [
        {
            "id": f"phase-{number}",
            "goal": f"Add g{number}() to pkg{number}/m50.py",
            "allowedScope": ["pkg*/**", "tests/**"],
            "acceptanceCommands": [f"python -m pytest -q tests/test_g{number}.py"],
        }
        for number in range(_PHASES)
    ]
    contract = {"goal": "Measure Keep Coding", "deliverables": ["figures"], "doneWhen": ["they are printed"]}
    seconds([KEEP_CODING, "init"], root, b"Measure Keep Coding")
    plan = json.dumps({"contract": contract, "phases": phases})
    seconds([KEEP_CODING, "plan", "save", "-"], root, plan.encode())


def _do_the_work(root: Path, number: int, comment: str = "") -> None:
    seconds([KEEP_CODING, "start", f"phase-{number}"], root)
    with (root / f"pkg{number}/m50.py").open("a") as module:
        module.write(f"\n\ndef g{number}(x):\n    return x * 2{comment}\n")
    test = f"from pkg{number}.m50 import g{number}\n\n\ndef test_g():\n    assert g{number}(2) == 4\n"
    (root / f"tests/test_g{number}.py").write_text(test)
