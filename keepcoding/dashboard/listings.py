"""Command output, evidence and diffs as numbered lines, cut to what a browser can show at once."""

import re
from collections.abc import Collection, Iterable, Sequence

from keepcoding.dashboard.visit import Json
from keepcoding.ecosystems.lock_files import locks_dependencies

MAX_LINES = 600
MAX_DIFF_LINES = 3000
_MAX_COLUMNS = 2000
_AROUND = 3
_HUNK = re.compile(r"@@ -(\d{1,9})\S* \+(\d{1,9})")
_RULE = re.compile(r"([=_*-])\1{3,}")


def listing(lines: Sequence[str], cited: Collection[int]) -> list[Json]:
    """Of a long text: the start, the end, and the cited lines with those around them. `skipped` marks a gap."""
    count, quarter = len(lines), MAX_LINES // 4
    shown = set(range(1, min(count, MAX_LINES) + 1))
    if count > MAX_LINES:
        marked = sorted(cited)
        del marked[quarter:-quarter]
        near = {number + step for number in marked for step in range(-_AROUND, _AROUND + 1)}
        ends = {*range(1, quarter), *range(count - quarter, count + 1)}
        shown = {number for number in near | ends if 1 <= number <= count}
    numbers = sorted(shown)
    return [
        {
            "number": number,
            "text": _cut(lines[number - 1]),
            "cited": number in cited,
            "skipped": number - before - 1,
        }
        for before, number in zip([0, *numbers], numbers, strict=False)
    ]


def output_listing(output: str, excerpts: Iterable[str]) -> list[Json]:
    """The lines that findings quote are the cited ones."""
    quoted = {_as_quoted(line) for excerpt in excerpts for line in excerpt.split("\n")} - {""}
    lines = output.removesuffix("\n").split("\n") if output else []
    return listing(lines, {n for n, line in enumerate(lines, 1) if quoted and _as_quoted(line) in quoted})


def _as_quoted(line: str) -> str:
    """An excerpt shortens long lines and rules."""
    return _RULE.sub(r"\1\1\1", line[:300]).strip()


def diff_listing(diff: str) -> Json:
    files: list[Json] = []
    lines = _lock_files_last(diff).removesuffix("\n").split("\n") if diff else []
    old = new = 0
    in_hunk = False
    for line in lines[:MAX_DIFF_LINES]:
        if line.startswith("diff --git ") or not files:
            path = _path_in(line)
            files.append(
                {"path": path, "isLockFile": locks_dependencies(path), "added": 0, "removed": 0, "lines": []}
            )
            in_hunk = False
            continue
        file, kind, number = files[-1], "note", None
        if hunk := _HUNK.match(line):
            old, new, in_hunk = int(hunk[1]), int(hunk[2]), True
        elif not in_hunk and line.startswith(("index ", "--- ", "+++ ")):
            continue
        elif in_hunk and line.startswith("-"):
            kind, number, old = "removed", old, old + 1
        elif in_hunk and line.startswith("+"):
            kind, number, new = "added", new, new + 1
        elif in_hunk and line.startswith(" "):
            kind, number, old, new = "same", new, old + 1, new + 1
        if kind in ("added", "removed"):
            file[kind] += 1
        file["lines"].append({"kind": kind, "number": number, "text": _cut(line)})
    return {"files": files, "linesLeftOut": len(lines[MAX_DIFF_LINES:])}


def _lock_files_last(diff: str) -> str:
    """A new dependency can add more lines than are shown, and would hide the code behind it."""
    parts = re.split(r"^(?=diff --git )", diff.removesuffix("\n") + "\n", flags=re.MULTILINE)
    return "".join(sorted(parts, key=lambda part: locks_dependencies(_path_in(part.partition("\n")[0]))))


def _path_in(header: str) -> str:
    """`a/PATH b/PATH` holds the path twice, whatever spaces are in it."""
    both = header.removeprefix("diff --git ")
    old, new = both[: len(both) // 2].strip('"'), both[len(both) // 2 + 1 :].strip('"')
    return new[2:] if old[2:] == new[2:] else both


def _cut(line: str) -> str:
    line = line.removesuffix("\r")
    return line if len(line) <= _MAX_COLUMNS else line[:_MAX_COLUMNS] + "…"
