"""PHPUnit writes JUnit XML to a path of our choosing."""

import posixpath
from collections.abc import Sequence

from keepcoding.ecosystems.junit import read_junit
from keepcoding.ecosystems.reports import Result
from keepcoding.ecosystems.runner import ReportOptions, ReportRequest, RunOutput, TestRunner

_REPORT = "junit.xml"


class PhpUnit(TestRunner):
    name = "phpunit"
    suffixes = (".php",)
    selects_files = False  # Before version 10, it takes only one path.
    stop_early_options = ("--stop-on-failure", "--stop-on-error")
    filter_options = "--filter= --group= --exclude-group= --testsuite= --exclude-testsuite= --test-suffix="
    setup_options = "-c= --configuration= --bootstrap= -d= --no-configuration"
    no_run_options = "--list-tests --list-suites --list-groups --version -h --help"
    other_options = "--log-junit= --coverage-clover= --coverage-html= --order-by= --cache-directory="

    def report_options(self, request: ReportRequest) -> ReportOptions | None:
        if not request.direct:
            return None
        own = [word for words in self.parse(request.arguments).words_of("--log-junit") for word in words]
        arguments = [
            word
            for word in request.arguments
            if word not in own and not (request.thorough and word.startswith("--stop-on-"))
        ]
        return ReportOptions(["--log-junit", str(request.folder / _REPORT), *arguments], {})

    def read_report(self, output: RunOutput) -> list[Result] | None:
        if (
            "No tests executed!" in output.text
            and "\nOK" not in output.text
            and "\nTests: " not in output.text
        ):
            return []
        return read_junit([output.folder / _REPORT], output)

    def targets_for(self, tests: Sequence[str]) -> list[str]:
        return list(filter(None, [posixpath.commonpath(tests)])) if tests else []
