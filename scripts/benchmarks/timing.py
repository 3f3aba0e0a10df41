"""Whole-process timings, as multiples of `python -c pass` measured in between."""

import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

KEEP_CODING = str(Path(sys.executable).with_name("keep-coding"))

# A child's peak memory starts at its parent's, so a small process stands between us and the command.
_REPORT_PEAK = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str = "x"
    at_most: float | None = None
    at_least: float | None = None

    def __str__(self) -> str:
        line = f"{self.name:<62}{self.value:>10.{3 if self.value < 1.5 else 1}f} {self.unit:<4}"
        if self.at_most is not None:
            return f"{line} target <= {self.at_most:<6g} {'met' if self.value <= self.at_most else 'MISSED'}"
        if self.at_least is not None:
            return (
                f"{line} target >= {self.at_least:<6g} {'met' if self.value >= self.at_least else 'MISSED'}"
            )
        return line.rstrip()


def seconds(argv: Sequence[str], cwd: Path, stdin: bytes = b"") -> float:
    """Time one run, which must succeed."""
    started = time.perf_counter()
    finished = subprocess.run(argv, cwd=cwd, input=stdin, capture_output=True)
    elapsed = time.perf_counter() - started
    if finished.returncode != 0:
        raise RuntimeError(
            f"{' '.join(argv)} exited {finished.returncode}: {finished.stdout + finished.stderr!r}"
        )
    return elapsed


def cpu_seconds(argv: Sequence[str], cwd: Path, stdin: bytes = b"") -> float:
    """Return the user and system time of one run, with that of all its child processes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds(argv, cwd, stdin)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime - before.ru_utime + after.ru_stime - before.ru_stime


def times_startup(
    argv: Sequence[str],
    cwd: Path,
    stdin: bytes = b"",
    runs: int = 15,
    before: Callable[[], object] = lambda: None,
) -> float:
    """The command's median time over the median of `python -c pass`. `before` prepares each run, untimed."""
    command, startup = [], []
    for _ in range(runs + 1):
        before()
        startup += [seconds([sys.executable, "-c", "pass"], cwd) for _ in range(2)]
        command.append(seconds(argv, cwd, stdin))
    return statistics.median(command[1:]) / statistics.median(startup)  # the first run warms the caches


def peak_megabytes(argv: Sequence[str], cwd: Path, stdin: bytes = b"") -> float:
    """The resident size of the largest process of one run."""
    peak = subprocess.run(
        [sys.executable, "-c", _REPORT_PEAK, *argv], cwd=cwd, input=stdin, capture_output=True
    )
    return int(peak.stdout) / (1024 * 1024 if sys.platform == "darwin" else 1024)


def commit_everything(root: Path) -> None:
    """Make `root` a repository, if it is not one, and commit all that it holds."""
    for arguments in (
        ["init", "-q", "-b", "main"],
        ["config", "user.name", "Benchmark"],
        ["config", "user.email", "benchmark@example.com"],
        ["config", "gc.auto", "0"],
        ["add", "-A"],
        ["commit", "-q", "--allow-empty", "-m", "Set up"],
    ):
        subprocess.run(
            ["git", *arguments],
            cwd=root,
            check=True,
            env={**os.environ, "GIT_CONFIG_GLOBAL": os.devnull},
            capture_output=True,
        )
