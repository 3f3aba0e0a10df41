"""Turn command output, evidence and diffs into numbered lines, cut to what a browser can show at once."""

import re
from collections.abc import Collection, Iterable, Sequence

from keepcoding.dashboard.page_context import Json
from keepcoding.ecosystems.lock_files import locks_dependencies

MAX_LINES = 600
MAX_DIFF_LINES = 3000
_MAX_COLUMNS = 2000
_CONTEXT_LINES = 3
_HUNK = re.compile(r"@@ -(\d{1,9})\S* \+(\d{1,9})")
_RULE = re.compile(r"([=_*-])\1{3,}")


def listing(lines: Sequence[str], cited: Collection[int]) -> list[Json]:
    """Number the lines.

    A long text keeps its start, its end and the lines around the cited ones; `skipped` marks a gap.
    """
    count, quarter = len(lines), MAX_LINES // 4
    shown = set(range(1, min(count, MAX_LINES) + 1))
    if count > MAX_LINES:
        marked = sorted(cited)
        del marked[quarter:-quarter]
        near = {number + step for number in marked for step in range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)}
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
    """Number the lines of output, and mark those that findings quote as cited."""
    quoted = {_as_quoted(line) for excerpt in excerpts for line in excerpt.split("\n")} - {""}
    lines = output.removesuffix("\n").split("\n") if output else []
    return listing(lines, {n for n, line in enumerate(lines, 1) if quoted and _as_quoted(line) in quoted})


def _as_quoted(line: str) -> str:
    """Shorten a line as an excerpt does, so that the two compare equal."""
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
    """Move lock files to the end, because one can add more lines than are shown and would hide the code."""
    parts = re.split(r"^(?=diff --git )", diff.removesuffix("\n") + "\n", flags=re.MULTILINE)
    return "".join(sorted(parts, key=lambda part: locks_dependencies(_path_in(part.partition("\n")[0]))))


def _path_in(header: str) -> str:
    """Return the path in `a/PATH b/PATH`. It appears twice, so it can be split even if it has spaces."""
    both = header.removeprefix("diff --git ")
    old, new = both[: len(both) // 2].strip('"'), both[len(both) // 2 + 1 :].strip('"')
    return new[2:] if old[2:] == new[2:] else both


def _cut(line: str) -> str:
    line = line.removesuffix("\r")
    return line if len(line) <= _MAX_COLUMNS else line[:_MAX_COLUMNS] + "…"
