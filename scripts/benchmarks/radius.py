"""The correction radius on Django's sources, and how often real task descriptions count as ambiguous."""

import gzip
import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.semantic import DJANGO, unpacked
from benchmarks.timing import KEEP_CODING, Figure, times_startup
from keepcoding.domain.ambiguity import ambiguity_of

CHANGELOGS = Path("/usr/share/doc")
LINKS = {
    "a leaf file": "django/contrib/humanize/templatetags/humanize.py",
    "a much-used symbol": "django/utils/text.py::slugify",
    "a central file": "django/db/models/query.py",
}
PLAN = {
    "contract": {"goal": "Measure the radius", "deliverables": ["A figure"], "doneWhen": ["It is printed"]},
    "phases": [
        {
            "id": "work",
            "goal": "Edit Django",
            "allowedScope": ["django/**"],
            "acceptanceCommands": ["make test"],
        }
    ],
}


def measure(scratch: Path) -> Iterator[Figure]:
    yield from ambiguity()
    root = unpacked(*DJANGO, scratch)
    for label, link in LINKS.items():
        yield invalidation(root, label, link)


def invalidation(root: Path, label: str, link: str) -> Figure:
    """Each run has a new project, with a phase in progress that has edited a file."""
    argv = [KEEP_CODING, "assume", "invalidate", "ID", "--cause", "It was measured", "--json"]

    def prepare() -> None:
        subprocess.run([KEEP_CODING, "abandon", "--yes"], cwd=root, capture_output=True)
        subprocess.run(["git", "restore", "."], cwd=root, check=True)
        run(root, "init", stdin="Measure the radius")
        run(root, "plan", "save", "-", stdin=json.dumps(PLAN))
        run(root, "start")
        with (root / "django/shortcuts.py").open("a") as file:
            file.write("EDITED = True\n")
        argv[3] = json.loads(run(root, "assume", "add", "A guess", "--confidence", "0.9", "--link", link))[
            "id"
        ]

    ratio = times_startup(argv, root, runs=5, before=prepare)
    files = json.loads(run(root, "assume", "list"))["corrections"][0]["radius"]["files"]
    return Figure(f"assume invalidate, {label} ({len(files):,} files)", ratio, at_most=60)


def run(root: Path, *arguments: str, stdin: str = "") -> str:
    command = [KEEP_CODING, *arguments, "--json"]
    return subprocess.run(command, cwd=root, input=stdin, capture_output=True, text=True, check=True).stdout


def ambiguity() -> Iterator[Figure]:
    """Each entry of the installed Debian packages' changelogs, taken for a goal."""
    entries = set()
    for path in filter(Path.exists, CHANGELOGS.glob("*/changelog.Debian.gz")):
        text = gzip.decompress(path.read_bytes()).decode(errors="replace")
        entries.update(
            " ".join(each.split()) for each in re.findall(r"(?m)^  \* (.+(?:\n    [^-+*\s].*)*)", text)
        )
    if not entries:
        print(f"  The share of ambiguous goals needs Debian's changelogs in {CHANGELOGS}.")
        return
    stopped = sum(ambiguity_of(entry, ["Tests pass"]).high for entry in entries)
    yield Figure(
        f"goals stopped as ambiguous ({stopped} of {len(entries):,})", 100 * stopped / len(entries), "%"
    )
