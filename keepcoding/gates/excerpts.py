"""Shorten a failed command's output to the lines that matter, or to what changed since its last failure."""

import re

from keepcoding.domain.text import counted
from keepcoding.ecosystems.registry import ECOSYSTEMS

MAX_CHARACTERS = 4000
_MAX_LINE_LENGTH = 300
_MAX_LINES_READ = 20_000
_CLOSING_LINES = 8

_ERROR_LINE = re.compile(
    r"\b(error|errors|fail|failed|failure|failing|fatal|panic|panicked|exception|traceback|assert\w*|expected)\b"
    r"|\w(Error|Exception)\b|^(E|>) |^\s*(not ok|✖|✗|×|●)|^\S+:\d+(:\d+)?: ",  # noqa: RUF001
    re.IGNORECASE,
)
_PASSING_LINE = re.compile(r"^\W*(ok|pass|passed)\b|^\s*[✓✔√]|\.\.\. ok$", re.IGNORECASE)
_LIBRARIES = "|".join(filter(None, (each.source.library_frames for each in ECOSYSTEMS)))
_LIBRARY_FRAME = re.compile(rf"\s+(at|File|from|❯|#) .*({_LIBRARIES})")  # noqa: RUF001
_VOLATILE = re.compile(
    r"\d+(\.\d+)?\s?(ms|s|sec|seconds)\b|duration_ms:? [\d.]+|0x[0-9a-f]{6,}|\d\d:\d\d:\d\d(\.\d+)?|/tmp/\S+|pid[ =]\d+"
)


def excerpt(output: str, earlier: str | None = None) -> str:
    """`earlier` is what the same command printed when it last failed."""
    lines = _without_repeats(output)
    if earlier is None:
        return _within_limit(lines)
    seen = {_without_volatile(line) for line in _without_repeats(earlier)}
    fresh = [line for line in lines if _without_volatile(line) not in seen]
    if len(fresh) > len(lines) / 2:
        return _within_limit(lines)
    gone = len(seen - {_without_volatile(line) for line in lines})
    if fresh:
        folded = counted(len(lines) - len(fresh), "line")
        return f"[{folded} as in the last attempt; these are new]\n{_within_limit(fresh)}"
    reminder = [line for line in lines if _ERROR_LINE.search(line)][-3:] or lines[-3:]
    heading = (
        f"[as in the last attempt, without {counted(gone, 'line')}]"
        if gone
        else "[the same as in the last attempt]"
    )
    return "\n".join([heading, *reminder])


def complaints(output: str) -> dict[str, str]:
    """Return the lines that report a failure, keyed without the numbers and folders that differ between runs."""
    lines = (line for line in _without_repeats(output) if _ERROR_LINE.search(line))
    return {
        re.sub(r"(?<![\w.])([A-Z]:)?[/\\]\S*|[^\w/\\]|\d", "", _without_volatile(line)): line
        for line in lines
        if not _PASSING_LINE.search(line)
    }


def _without_volatile(line: str) -> str:
    return _VOLATILE.sub("", line)


def _without_repeats(output: str) -> list[str]:
    lines = output.split("\n", _MAX_LINES_READ // 2)
    lines += lines.pop().rsplit("\n", _MAX_LINES_READ // 2)
    shortened = _without_library_code([line[:_MAX_LINE_LENGTH].partition("\n")[0].rstrip() for line in lines])
    return list(dict.fromkeys(re.sub(r"([=_*-])\1{9,}", r"\1\1\1", line) for line in shortened if line))


def _without_library_code(lines: list[str]) -> list[str]:
    """Drop library frames, and the listing of a function in front of the line that `>` marks as failing."""
    kept: list[str] = []
    frame_indent = None
    for line in lines:
        indent = len(line) - len(line.lstrip())
        if _LIBRARY_FRAME.match(line):
            frame_indent = indent
        elif frame_indent is None or indent <= frame_indent:
            frame_indent = None
            while line.startswith(">   ") and kept and kept[-1][:4] in ("", "    "):
                kept.pop()
            kept.append(line)
    return kept


def _within_limit(lines: list[str]) -> str:
    if len(lines) <= 30 and sum(map(len, lines)) <= MAX_CHARACTERS:
        return "\n".join(lines)
    errors = [number for number, line in enumerate(lines) if _ERROR_LINE.search(line)]
    closing = range(len(lines) - 1, max(len(lines) - 1 - _CLOSING_LINES, -1), -1)
    around = [near for number in errors for near in (number - 1, number + 1) if 0 <= near < len(lines)]
    kept: set[int] = set()
    room = MAX_CHARACTERS
    for number in dict.fromkeys([*closing, *errors, *around]):
        room -= len(lines[number]) + 5
        if room < 0:
            break
        kept.add(number)
    shown = []
    for number in sorted(kept):
        if number and number - 1 not in kept:
            shown.append("…")
        shown.append(lines[number])
    return "\n".join(shown)
