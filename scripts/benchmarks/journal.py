"""Reading a large journal, and amending a plan."""

import itertools
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import KEEP_CODING, Figure, commit_everything, peak_megabytes, seconds, times_startup
from keepcoding.workflow.project.open_project import open_project

CHECK = "test -f pkg0/m0.py"


def measure(scratch: Path) -> Iterator[Figure]:
    yield from _reading(make_project(scratch / "long", files=10, phases=500, events=100_000))
    for files, target in ((3000, 60), (30_000, None)):
        yield _amending(make_project(scratch / f"amend-{files}", files=files, phases=20), files, target)


def write_modules(root: Path, files: int) -> None:
    """Write packages of 100 Python modules, each importing the one before."""
    for number in range(files):
        module = root / f"pkg{number // 100}" / f"m{number % 100}.py"
        module.parent.mkdir(parents=True, exist_ok=True)
        imported = f"from pkg{number // 100} import m{number % 100 - 1}\n\n\n" if number % 100 else ""
        module.write_text(f"{imported}def f{number}(x):\n    return x + {number}\n")


def make_project(root: Path, *, files: int, phases: int, events: int = 0) -> Path:
    """Make a repository whose plan has its first phase started."""
    write_modules(root, files)
    commit_everything(root)
    contract = {"goal": "Measure Keep Coding", "deliverables": ["figures"], "doneWhen": ["they are printed"]}
    seconds([KEEP_CODING, "init"], root, b"Measure Keep Coding")
    plan = {"contract": contract, "phases": [_phase(number) for number in range(phases)]}
    seconds([KEEP_CODING, "plan", "save", "-"], root, json.dumps(plan).encode())
    seconds([KEEP_CODING, "start"], root)
    with open_project(root) as project, project.change() as transaction:
        for number in range(events):
            transaction.event("usage_recorded", "phase-0", tokens=number)
    return root


def _phase(number: int) -> dict[str, object]:
    goal = f"Add g{number}() to pkg{number}/m50.py"
    return {"id": f"phase-{number}", "goal": goal, "allowedScope": ["pkg*/**"], "acceptanceCommands": [CHECK]}


def _reading(root: Path) -> Iterator[Figure]:
    status = subprocess.run([KEEP_CODING, "status", "--json"], cwd=root, capture_output=True, check=True)
    sequence = str(json.loads(status.stdout)["sequence"])
    for arguments in (
        ["status"],
        ["status", "--json"],
        ["context"],
        ["context", "--json"],
        ["poll", sequence],
    ):
        name = " ".join(word for word in arguments if word != sequence)
        ratio = times_startup([KEEP_CODING, *arguments], root, runs=31)
        yield Figure(f"{name}, 500 phases and 100,000 events", ratio, at_most=3)
    yield Figure("status, peak memory", peak_megabytes([KEEP_CODING, "status"], root), "MB", at_most=150)


def _amending(root: Path, files: int, target: float | None) -> Figure:
    numbers = itertools.count(100)

    def write_amendment() -> None:
        amendment = {"reason": "One more phase", "addPhases": [_phase(next(numbers))]}
        (root / "amendment.json").write_text(json.dumps(amendment))

    ratio = times_startup(
        [KEEP_CODING, "plan", "amend", "amendment.json"], root, runs=7, before=write_amendment
    )
    return Figure(f"plan amend, {files:,} files", ratio, at_most=target)
