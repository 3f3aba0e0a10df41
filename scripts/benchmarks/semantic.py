"""The semantic graph: recall and share against recorded truth, and speed on Django's sources."""

import hashlib
import json
import statistics
import subprocess
import sys
import tarfile
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from benchmarks.timing import KEEP_CODING, Figure, commit_everything, peak_megabytes, seconds, times_startup
from keepcoding.git.repository import Repository
from keepcoding.git.snapshots import snapshot
from keepcoding.semantic import api

CHECKOUT = Path(__file__).resolve().parents[2]
TRUTH = CHECKOUT.parent / "shared" / "data" / "impact-truth"
DOWNLOADS = CHECKOUT / ".tools" / "sdists"
DJANGO = ("django", "5.2.20")
EDITED = "django/db/models/query.py"

# The share that the import closure selects, for files and for symbols, as published with the truth.
CLOSURE = {"boltons": (0.071, 0.057), "click": (1.0, 1.0), "jinja2": (0.911, 0.994)}

_PARSE_ONLY = """
import pathlib, time
from tree_sitter_language_pack import get_parser
sources = [(get_parser(name), [path.read_bytes() for path in pathlib.Path().rglob(glob)])
           for name, glob in (("python", "*.py"), ("javascript", "*.js"))]
started = time.perf_counter()
for parser, files in sources:
    for data in files:
        parser.parse(data)
print(time.perf_counter() - started)
"""


def measure(scratch: Path) -> Iterator[Figure]:
    for path in sorted(TRUTH.glob("*.json")):
        yield from accuracy(json.loads(path.read_text()), scratch)
    if not TRUTH.is_dir():
        print(f"  Recall and share need {TRUTH}, which is not distributed with the project.")
    yield from speed(scratch)


def unpacked(name: str, version: str, scratch: Path, sha256: str | None = None) -> Path:
    archive = DOWNLOADS / f"{name}-{version}.tar.gz"
    if not archive.exists():
        pip("download", "--no-deps", "--no-binary", name, "--dest", str(DOWNLOADS), f"{name}=={version}")
    if sha256 not in (None, hashlib.sha256(archive.read_bytes()).hexdigest()):
        raise RuntimeError(f"{archive} is not the archive that the truth was recorded on")
    with tarfile.open(archive) as sources:
        sources.extractall(scratch, filter="data")
    commit_everything(scratch / f"{name}-{version}")
    return scratch / f"{name}-{version}"


def pip(*arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "pip", *arguments], check=True, capture_output=True)


def accuracy(truth: dict, scratch: Path) -> Iterator[Figure]:
    name = truth["package"]
    root = unpacked(name, truth["version"], scratch, truth["sdist_sha256"])
    for level, closure in zip(("files", "symbols"), CLOSURE[name], strict=True):
        recall, share, _ = score(root, truth, level)
        yield Figure(f"{name}, static, {level}: recall", recall, "", at_least=0.99)
        yield Figure(f"{name}, static, {level}: share of the suite", round(share, 3), "", at_most=closure)

    extras = scratch / "test-requirements"
    if not extras.exists():
        pip("install", "--target", str(extras), "trio")
    tests = " ".join(truth["test_files"])  # the truth leaves out tests that open sockets
    command = f"PYTHONPATH=src:{extras} {sys.executable} -m pytest -q {tests}"
    seconds([KEEP_CODING, "index", "--learn", command], root)
    recall, share, ideal = score(root, truth, "symbols")
    yield Figure(f"{name}, learned, symbols: recall", recall, "", at_least=0.99)
    yield Figure(f"{name}, learned, symbols: share over the ideal share", share / ideal, at_most=1.25)


def score(root: Path, truth: dict, level: str) -> tuple[float, float, float]:
    """Recall, the share of test files selected, and the ideal share."""
    hits = selected = 0
    with api.open_graph(Repository.at(root)) as graph:
        for target, expected in truth[level].items():
            chosen = set(api.impact_of(graph, [api.resolve(graph, target)]).tests) & set(truth["test_files"])
            hits += len(chosen.intersection(expected))
            selected += len(chosen)
    pairs = sum(map(len, truth[level].values()))
    possible = len(truth[level]) * len(truth["test_files"])
    return hits / pairs, selected / possible, pairs / possible


def speed(scratch: Path) -> Iterator[Figure]:
    root = unpacked(*DJANGO, scratch)
    rebuild = [KEEP_CODING, "index", "--rebuild"]
    parsing, cold = [], []
    for _ in range(3):
        parsing.append(float(subprocess.check_output([sys.executable, "-c", _PARSE_ONLY], cwd=root)))
        cold.append(seconds(rebuild, root))
    index_seconds, megabytes = statistics.median(cold), peak_megabytes(rebuild, root)
    yield Figure("Django: cold index", index_seconds, "s")
    yield Figure(
        "Django: cold index over parsing alone", index_seconds / statistics.median(parsing), at_most=3
    )
    yield Figure("Django: memory of the largest process", megabytes, "MB", at_most=500)

    edits = count()

    def edit() -> None:
        with (root / EDITED).open("a") as file:
            file.write(f"EDIT = {next(edits)}\n")

    for label, target in (("a file", EDITED), ("a symbol", f"{EDITED}::QuerySet.filter")):
        ratio = times_startup([KEEP_CODING, "impact", target, "--json"], root, runs=7, before=edit)
        yield Figure(f"Django: impact of {label} after a one-file edit", ratio, at_most=60)

    repo, gate = Repository.at(root), []
    for _ in range(7):
        before = snapshot(repo)
        edit()
        after = snapshot(repo)
        started = time.perf_counter()
        api.impact_of_change(repo, before, after)
        gate.append(time.perf_counter() - started)
    yield Figure("Django: a gate's question about a one-file edit", statistics.median(gate) * 1000, "ms")

    larger = tenfold(root, scratch / "tenfold")
    started = time.perf_counter()
    larger_megabytes = peak_megabytes(rebuild, larger)
    larger_seconds = time.perf_counter() - started
    if api.refresh(Repository.at(larger)).symbols < 9 * api.refresh(repo).symbols:
        raise RuntimeError(f"Only a part of {larger} was indexed.")
    yield Figure("Ten times Django: cold index over Django's", larger_seconds / index_seconds, at_most=12)
    yield Figure("Ten times Django: memory over Django's", larger_megabytes / megabytes, at_most=10)


def tenfold(root: Path, larger: Path) -> Path:
    """Ten renamed copies, each file different from its nine twins, so that none is found in the cache."""
    for copy in range(10):
        for path in (*root.rglob("*.py"), *root.rglob("*.js")):
            target = larger / f"copy{copy}" / str(path.relative_to(root)).replace("django", f"djang{copy}")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(path.read_bytes().replace(b"django", b"djang%d" % copy) + b"\n" * copy)
    commit_everything(larger)
    return larger
