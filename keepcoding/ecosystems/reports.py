"""The result of each test, in one form for all runners."""

import json
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

MAX_REPORT_BYTES = 64 * 1024 * 1024

UNEXPECTED_PASS = "it passed, but is marked as expected to fail"
NOT_BUILT = "its program was not built"

Status = Literal["passed", "skipped", "failed"]
_BEST_FIRST: tuple[Status, ...] = ("passed", "skipped", "failed")


class UnreadableReportError(Exception):
    """The message completes the sentence "Its report ..."."""


class Result(NamedTuple):
    file: str  # relative to the root; empty if the runner does not say
    name: str  # empty if the result is about the whole file, such as an import error
    status: Status  # an expected failure counts as skipped
    remark: str = ""  # our own explanation, if the run's output does not explain the status

    @property
    def id(self) -> str:
        return "::".join(filter(None, (self.file, self.name)))

    @property
    def family(self) -> str:
        """Return the name without its parameters, which can differ from run to run."""
        return re.sub(r"\[.*\]$", "", self.name, flags=re.DOTALL)

    @property
    def family_id(self) -> str:
        return "::".join(filter(None, (self.file, self.family)))

    @property
    def own_name(self) -> str:
        """Return the name under which the test was defined, without its classes or groups."""
        return re.split("::| > ", self.family)[-1]


class Report:
    """The results of one run. If an id occurs twice, the worse result counts."""

    def __init__(self, results: Iterable[Result]) -> None:
        self._by_id: dict[str, Result] = {}
        for result in results:
            known = self._by_id.get(result.id)
            if known is None or _BEST_FIRST.index(result.status) > _BEST_FIRST.index(known.status):
                self._by_id[result.id] = result
        self.results = list(self._by_id.values())
        self.passed, self.skipped, self.failed = (
            [result for result in self.results if result.status == status] for status in _BEST_FIRST
        )
        self._by_file: dict[str, list[Result]] = {}
        for result in self.results:
            self._by_file.setdefault(result.file, []).append(result)

    def in_file(self, file: str) -> list[Result]:
        return self._by_file.get(file, [])

    def was_not_built(self, result: Result) -> bool:
        same = self._by_id.get(result.id)
        return same is not None and same.remark == NOT_BUILT

    def statuses_of(self, result: Result) -> set[Status]:
        """Return the statuses here of a test from another report, or an empty set if it is not here."""
        if same := self._by_id.get(result.id):
            return {same.status}
        neighbours = self.in_file(result.file)
        if not result.name:
            return {other.status for other in neighbours}
        family = result.family
        return {other.status for other in neighbours if not other.name or other.family == family}


def read_report_file(path: Path) -> bytes | None:
    """Return a report's bytes, or None if the runner wrote nothing."""
    try:
        info = path.lstat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(info.st_mode):
        raise UnreadableReportError("is not a plain file")
    if info.st_size > MAX_REPORT_BYTES:
        raise UnreadableReportError(f"is larger than the limit of {MAX_REPORT_BYTES >> 20} MiB")
    return path.read_bytes()


@contextmanager
def reporting_malformed() -> Iterator[None]:
    """Turn the errors of parsing a report into an UnreadableReportError."""
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, SyntaxError, RecursionError):
        raise UnreadableReportError("is cut short or malformed") from None


def results_from_json(data: bytes) -> list[Result]:
    """Parse what our own reporters write: a list of [file, name, status], each with an optional remark."""
    results = [Result(*row) for row in json.loads(data)]
    for result in results:
        if result.status not in _BEST_FIRST or not all(isinstance(field, str) for field in result):
            raise UnreadableReportError("is malformed")
    return results
