"""Turn command output, evidence and source into numbered lines, cut to what a browser can show at once."""

import re
from collections.abc import Collection, Iterable, Sequence

from keepcoding.dashboard.page_context import Json

MAX_LINES = 600
_MAX_COLUMNS = 2000
_CONTEXT_LINES = 3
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
            "text": cut_line(lines[number - 1]),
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


def cut_line(line: str) -> str:
    line = line.removesuffix("\r")
    return line if len(line) <= _MAX_COLUMNS else line[:_MAX_COLUMNS] + "…"
