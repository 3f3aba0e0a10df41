"""tape prints TAP, with a comment in front of each test's assertions."""

from keepcoding.ecosystems.javascript import SUFFIXES
from keepcoding.ecosystems.reports import Result
from keepcoding.ecosystems.runner import Arguments, ReportOptions, ReportRequest, RunOutput, TestRunner
from keepcoding.ecosystems.tap import read_tap


class Tape(TestRunner):
    name = "tape"
    suffixes = SUFFIXES
    runs_any_file = False  # It loads whatever it is given, and its files may depend on one another.
    reads_stdout_only = True
    filter_options = "-i= --ignore= --ignore-pattern="
    setup_options = "-r= --require="

    def report_options(self, request: ReportRequest) -> ReportOptions:
        return ReportOptions(request.arguments, {})

    def read_report(self, output: RunOutput) -> list[Result] | None:
        results = read_tap(output, has_titles=True)
        return results and output.with_exit_code(results)

    def may_leave_no_report(self, output: RunOutput) -> bool:
        """A script may pipe the output through a formatter."""
        return not output.direct and any(line[:1] not in ("", ">", "$") for line in output.text.split("\n"))

    def covers(self, arguments: Arguments, test: str) -> bool:
        return bool(arguments.targets) and super().covers(arguments, test)
