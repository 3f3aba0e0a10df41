"""Read the Test Anything Protocol, which tape, Bats and many small test programs print."""

import re

from keepcoding.ecosystems.paths import is_test_file
from keepcoding.ecosystems.reports import Result, Status, UnreadableReportError
from keepcoding.ecosystems.runner import RunOutput

_HEADER = re.compile(r"^TAP version \d+$", re.MULTILINE)
_PLAN = re.compile(r"^1\.\.(\d{1,9})\b", re.MULTILINE)
_POINT = re.compile(r"^(not )?ok(?: \d+| -|$)(?: -)? ?(.*)", re.MULTILINE)
_DIRECTIVE = re.compile(r"(?<!\\)# *(skip|todo)", re.IGNORECASE)
_TITLE = re.compile(r"""\b(?:test|it|only|skip)[( ] *(["'`])((?:(?!\1).){1,300})\1""")


def read_tap(output: RunOutput, *, has_titles: bool = False) -> list[Result] | None:
    """Return None if the output is not TAP. Indented lines belong to subtests, which their test sums up.

    With `has_titles`, a comment starts each test, and the numbered lines are its assertions.
    """
    text = output.text
    planned, points = list(map(int, _PLAN.findall(text))), _POINT.findall(text)
    if not (_HEADER.search(text) or (planned and (points or not any(planned)))):
        return None
    has_failure = any(failed for failed, _ in points)
    if (not planned or len(points) < sum(planned) or "\nBail out!" in text) and not has_failure:
        raise UnreadableReportError("is cut short")
    statuses: dict[str, list[Status]] = {}
    title = ""
    for line in text.split("\n"):
        if has_titles and line.startswith("# SKIP "):
            statuses.setdefault(line.removeprefix("# SKIP "), []).append("skipped")
        elif has_titles and line.startswith("# "):
            title = line[2:]
        elif point := _POINT.match(line):
            name, *directive = _DIRECTIVE.split(point[2])
            status: Status = "skipped" if directive else "failed" if point[1] else "passed"
            statuses.setdefault(title or name.partition(" # time=")[0].strip() or line, []).append(status)
    file_of = _files_by_title(output)
    results = [Result(file_of.get(name, ""), name, _overall(each)) for name, each in statuses.items()]
    if not planned or len(points) < sum(planned):
        results.append(Result("", "", "failed", "it stopped before all tests had run"))
    return results


def _overall(statuses: list[Status]) -> Status:
    return "failed" if "failed" in statuses else "passed" if "passed" in statuses else "skipped"


def _files_by_title(output: RunOutput) -> dict[str, str]:
    """TAP names no files, so a test is placed by its title, unless two files have that title."""
    files: dict[str, str] = {}
    for path, text in output.files.texts(filter(is_test_file, output.files.entries)).items():
        for _, title in _TITLE.findall(text):
            files[title] = path if files.get(title, path) == path else ""
    return files
