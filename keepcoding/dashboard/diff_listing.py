"""Turn an attempt's diff into numbered lines, file by file, with what the proof gate found about each function."""

import re
from collections import defaultdict
from collections.abc import Sequence

from keepcoding.dashboard.listings import cut_line
from keepcoding.dashboard.page_context import Json
from keepcoding.domain.diffs import FileDiff, by_file, fair_shares
from keepcoding.domain.proof import PhaseProof
from keepcoding.domain.text import storable
from keepcoding.ecosystems.lock_files import locks_dependencies

MAX_LINES = 600  # of all files together; each file's own page has all that was kept
_MAX_FILES_WITH_LINES = 30
_MAX_FILES = 1000
_HUNK = re.compile(r"@@ -(\d{1,9})\S* \+(\d{1,9})")
_NOTES = ("new file", "deleted file", "old mode", "new mode", "Binary files")


def diff_listing(
    diff: str, changed_files: Sequence[str] = (), proof: PhaseProof | None = None, only: str = ""
) -> Json:
    """Name every changed file, whether or not its lines were kept. `only` asks for all the lines of one file."""
    kept = by_file(diff)
    named = {path for each in kept for path in (each.path, each.old_path)}
    others = [path for path in map(storable, changed_files) if path not in named]
    files = [each for each in kept if each.path == only] if only else kept
    files.sort(key=lambda each: locks_dependencies(each.path))
    wanted = [
        each.hunks.count("\n")
        if only or (number < _MAX_FILES_WITH_LINES and not locks_dependencies(each.path))
        else 0
        for number, each in enumerate(files)
    ]
    shares, functions = wanted if only else fair_shares(wanted, MAX_LINES), _functions_by_file(proof)
    return {
        "files": [
            _file(each, share, functions[each.path]) for each, share in zip(files, shares, strict=True)
        ],
        "fileCount": len(kept) + len(others),
        "otherFiles": [] if only else others[:_MAX_FILES],
        "filesLeftOut": 0 if only else len(others[_MAX_FILES:]),
        "linesLeftOut": sum(each.hunks.count("\n") for each in files) - sum(shares),
    }


def _file(file: FileDiff, max_lines: int, functions: list[Json]) -> Json:
    notes = [line for line in file.header.split("\n") if line.startswith(_NOTES)]
    lines: list[Json] = [
        {"kind": "note", "number": None, "text": cut_line(note)} for note in notes if "100644" not in note
    ]
    old = new = 0
    for line in file.hunks.split("\n", max_lines)[:max_lines]:
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
        kind = {"-": "removed", "+": "added", " ": "same"}.get(line[:1], "note")
        number = {"removed": old, "note": None}.get(kind, new)
        old, new = old + (kind in ("removed", "same")), new + (kind in ("added", "same"))
        lines.append({"kind": kind, "number": number, "text": cut_line(line if kind == "note" else line[1:])})
    changes = {"new file": "new", "deleted file": "deleted"}
    return {
        "path": file.path,
        "oldPath": file.old_path,
        "change": next((word for start, word in changes.items() if f"\n{start}" in file.header), None),
        "isLockFile": locks_dependencies(file.path),
        "added": file.added,
        "removed": file.removed,
        "functions": functions,
        "lines": lines,
        "linesLeftOut": file.hunks.count("\n") - max_lines,
        "isCut": file.is_cut,
    }


def _functions_by_file(proof: PhaseProof | None) -> defaultdict[str, list[Json]]:
    functions: defaultdict[str, list[Json]] = defaultdict(list)
    if proof:
        results = {
            **dict.fromkeys(proof.unnoticed, ("untested", "No test notices when it is knocked out.")),
            **{name: ("untested", reason) for name, reason in proof.untested.items()},
            **dict.fromkeys(proof.not_tried, ("not tried", "")),
            **dict.fromkeys(proof.noticed, ("noticed", "")),
        }
        for identifier, (state, reason) in results.items():
            path, _, name = identifier.partition("::")  # with no name, it stands for the whole file
            functions[path].append({"name": name or None, "state": state, "reason": reason})
    return functions
