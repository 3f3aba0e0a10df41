"""ctest prints one line for each test, in every version and however it is started."""

import re
from collections.abc import Sequence

from keepcoding.ecosystems.reports import NOT_BUILT, Result, Status, UnreadableReportError
from keepcoding.ecosystems.runner import ReportOptions, ReportRequest, RunOutput, TestRunner

_QUIET = ("-Q", "--quiet", "--progress")
_TEST = re.compile(
    r"^ *\d+/(\d{1,9}) Test +#\d+: (?>(.+?) \.{2,}) *+(?:\*\*\*)?(.*?\S) ++[\d.]++ sec$", re.MULTILINE
)
_STATUSES: dict[str, Status] = {"Passed": "passed", "Skipped": "skipped", "Not Run (Disabled)": "skipped"}


class CTest(TestRunner):
    name = "ctest"
    suffixes = (".c", ".cc", ".cpp", ".cxx")
    start = ("--output-on-failure",)
    narrowing = (
        "-R",
        "-E",
        "-L",
        "-LE",
        "-I",
        "--tests-regex",
        "--exclude-regex",
        "--label-regex",
        "--label-exclude",
    )
    setup = ("--test-dir", "--preset", "-C", "--build-config")
    valued = (*narrowing, *setup, "-j", "--parallel", "--timeout", "--output-junit")
    idle = ("-N", "--show-only", "--version", "--help")

    def arguments_in(self, program: str, words: list[str]) -> list[str] | None:
        return words if program == "ctest" else None

    def ask(self, request: ReportRequest) -> ReportOptions | None:
        arguments = [word for word in request.arguments if word not in _QUIET]
        return ReportOptions(arguments, {}) if request.can_pass(arguments) else None

    def read(self, answer: RunOutput) -> list[Result] | None:
        lines = _TEST.findall(answer.output)
        if not lines:
            return [] if "No tests were found" in answer.output else None
        if len(lines) < int(lines[0][0]):
            raise UnreadableReportError("is cut short")
        return [
            Result("", name, _STATUSES.get(said, "failed"), NOT_BUILT if said == "Not Run" else "")
            for _, name, said in lines
        ]

    def targets_for(self, tests: Sequence[str]) -> list[str]:
        """ctest knows names, and not files."""
        return []
