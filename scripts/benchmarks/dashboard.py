"""Each page of the dashboard over HTTP, with 500 phases, 100,000 events and 10,000 claims.

A figure is the median of requests that each follow a new event, so nothing kept by sequence helps it.
"""

import http.client
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.claims import write_graph
from benchmarks.journal import make_project
from benchmarks.timing import KEEP_CODING, Figure, seconds
from keepcoding.workflow.project.open_project import open_project

_ROUNDS = 9
_PATHS = (
    *("/", "/phases/phase-0", "/plan", "/assumptions", "/impact?target=pkg0/m0.py"),
    *("/knowledge", "/knowledge?q=value+77", "/knowledge?asOf=2026-06-01&page=90", "/claims/claim_00000004"),
    *("/timeline", "/timeline?before=500", "/timeline?topic=plan", "/live.json"),
)


def measure(scratch: Path) -> Iterator[Figure]:
    root = scratch / "dashboard"
    write_graph(root, 10_000)
    make_project(root, files=10, phases=500, events=100_000)
    seconds(
        [KEEP_CODING, "assume", "add", "Numbers fit", "--confidence", "0.9", "--link", "pkg0/m0.py"], root
    )
    (root / "pkg0/new.py").write_text("NEW = 1\n")
    seconds([KEEP_CODING, "checkpoint", "-m", "Add a module"], root)
    with subprocess.Popen([KEEP_CODING, "dashboard"], cwd=root, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            connection = http.client.HTTPConnection(server.stdout.readline().rpartition("/")[2].strip())
            rounds = [_round(root, connection) for _ in range(_ROUNDS + 1)]
        finally:
            server.terminate()
    for path, *times in zip(_PATHS, *rounds[1:], strict=True):
        yield Figure(f"dashboard {path}", statistics.median(times), "ms", at_most=100)
    yield Figure("dashboard, the slowest first request after starting", max(rounds[0]), "ms")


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
