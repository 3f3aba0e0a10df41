"""Each page of the dashboard over HTTP, with 500 phases, 100,000 events and 10,000 claims.

A figure is the median of requests that each follow a new event, so nothing kept by sequence helps it.
"""

import http.client
import json
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.claims import write_graph
from benchmarks.journal import make_project
from benchmarks.timing import KEEP_CODING, Figure, seconds
from keepcoding.workflow.project.open_project import open_project

_ROUNDS = 9
_PATHS = (
    *("/", "/phases/phase-0", "/plan", "/assumptions", "/impact?target=pkg0/m0.py"),
    *("/knowledge", "/knowledge?q=value+77", "/knowledge?asOf=2026-06-01&page=90", "/claims/claim_00000004"),
    *("/timeline", "/timeline?before=500", "/timeline?topic=plan", "/live.json"),
    *("/projects", "/requirements/1"),
)


def measure(scratch: Path) -> Iterator[Figure]:
    root = scratch / "dashboard"
    write_graph(root, 10_000)
    make_project(root, files=10, phases=500, events=100_000)
    seconds(
        [KEEP_CODING, "assume", "add", "Numbers fit", "--confidence", "0.9", "--link", "pkg0/m0.py"], root
    )
    _pass_a_long_change(root)
    with subprocess.Popen([KEEP_CODING, "dashboard"], cwd=root, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            connection = http.client.HTTPConnection(urlsplit(server.stdout.readline().split()[-1]).netloc)
            rounds = [_round(root, connection) for _ in range(_ROUNDS + 1)]
        finally:
            server.terminate()
    for path, *times in zip(_PATHS, *rounds[1:], strict=True):
        yield Figure(f"dashboard {path}", statistics.median(times), "ms", at_most=100)
    yield Figure("dashboard, the slowest first request after starting", max(rounds[0]), "ms")


def _pass_a_long_change(root: Path) -> None:
    """Prove the first phase, with more new lines of Python than a page shows."""
    patch = {"acceptanceCommands": ["python3 -S -m pkg0.test_new"], "verificationKind": "code"}
    amendment = {"reason": "Give the phase a test", "phasePatches": {"phase-0": patch}}
    held = subprocess.run(
        [KEEP_CODING, "plan", "amend", "-"],
        input=json.dumps(amendment).encode(),
        cwd=root,
        capture_output=True,
    )
    if held.returncode:
        seconds([KEEP_CODING, "approve", "--yes"], root)
    (root / "pkg0/new.py").write_text(
        "".join(f'RATE_{n} = max({n}, len("rate")) + 1  # in cents\n' for n in range(900))
    )
    (root / "pkg0/test_new.py").write_text("from pkg0.new import RATE_9\n\nassert RATE_9 == 10\n")
    seconds([KEEP_CODING, "checkpoint", "-m", "Add a module"], root)


def _round(root: Path, connection: http.client.HTTPConnection) -> list[float]:
    times = []
    for path in _PATHS:
        with open_project(root) as project, project.change() as transaction:
            transaction.event("usage_recorded", tokens=1)
        started = time.perf_counter()
        connection.request("GET", path)
        response = connection.getresponse()
        body = response.read()
        times.append((time.perf_counter() - started) * 1000)
        if response.status != 200:
            raise RuntimeError(f"{path} answered {response.status}: {body!r}")
    return times
