"""`verify` in a fresh clone of a project with 100 real checkpoints, and what the runner adds to a command."""

import json
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import KEEP_CODING, Figure, commit_everything, peak_megabytes, times_startup
from keepcoding.execution.executor import CommandExecutor, Job
from keepcoding.git.repository import Repository
from keepcoding.operations import phases
from keepcoding.operations.catalogue import Call

CHECKPOINTS = 100
FILES = 1000


def measure(scratch: Path) -> Iterator[Figure]:
    origin, clone = scratch / "origin", scratch / "clone"
    _build(origin)
    subprocess.run(["git", "clone", "-q", origin.as_uri(), clone], check=True)
    verify = [KEEP_CODING, "verify"]
    yield Figure(
        f"verify, {CHECKPOINTS} checkpoints, {FILES:,} files", times_startup(verify, clone), at_most=60
    )
    yield Figure("verify --since HEAD~1", times_startup([*verify, "--since", "HEAD~1"], clone), at_most=60)
    yield Figure("verify, peak memory", peak_megabytes(verify, clone), "MB")
    yield Figure("the runner's own time for one command", _runner_overhead_ms(clone), "ms")


def _build(root: Path) -> None:
    for number in range(FILES):
        file = root / "data" / f"part{number % 20}" / f"{number}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{number}\n")
    commit_everything(root)
    names = [f"step-{number}" for number in range(CHECKPOINTS)]
    plan = {
        "contract": {"goal": "Write many files", "deliverables": ["The files"], "doneWhen": ["They exist"]},
        "phases": [
            {
                "id": name,
                "goal": f"Write {name}",
                "allowedScope": ["steps/**"],
                "acceptanceCommands": [f"grep . steps/{name}.txt"],
            }
            for name in names
        ],
    }
    subprocess.run(
        [KEEP_CODING, "init"], cwd=root, input=b"Write many files", capture_output=True, check=True
    )
    saving = [KEEP_CODING, "plan", "save", "-"]
    subprocess.run(saving, cwd=root, input=json.dumps(plan).encode(), capture_output=True, check=True)
    (root / "steps").mkdir()
    for name in names:
        phases.start(Call(root))
        (root / "steps" / f"{name}.txt").write_text("a line of output, as long as a test's\n" * 50)
        if not phases.checkpoint(Call(root), summary=f"Write {name}").passed:
            raise RuntimeError(f"The checkpoint of {name} was refused")


def _runner_overhead_ms(root: Path) -> float:
    """Policy, environment, watchdog and a durable attestation, beyond starting the same program directly."""
    repo = Repository.at(root)
    through, direct = [], []
    for _ in range(50):
        started = time.perf_counter()
        CommandExecutor(repo).run(Job("git --version", "benchmark", root, "tree", 60_000))
        between = time.perf_counter()
        subprocess.run(["git", "--version"], capture_output=True, check=True)
        through.append(between - started)
        direct.append(time.perf_counter() - between)
    return (statistics.median(through) - statistics.median(direct)) * 1000
