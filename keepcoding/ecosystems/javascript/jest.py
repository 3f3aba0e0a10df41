"""jest writes JSON. A preloaded script adds the options, which works however jest is started."""

import json
import re
from collections.abc import Iterator
from typing import Any

from keepcoding.ecosystems.javascript import SUFFIXES
from keepcoding.ecosystems.reports import (
    UNEXPECTED_PASS,
    Result,
    Status,
    read_report_file,
    reporting_malformed,
)
from keepcoding.ecosystems.runner import ReportOptions, ReportRequest, RunOutput, TestRunner

NOT_INSTALLED = "not determine executable"  # from npx
_REPORT = "report.json"
_MEANT_TO_FAIL = re.compile(r"^\[.Error: (Failing test passed even though|Expect test to fail)")
_STATUSES: dict[str, Status] = {"passed": "passed", "failed": "failed"}


class Jest(TestRunner):
    name = "jest"
    suffixes = SUFFIXES
    isolates_files = True
    report_variable = "NODE_OPTIONS"
    filter_options = (
        "-t= --testNamePattern= --testPathPattern= --testPathPatterns= --testPathIgnorePatterns="
        " --selectProjects= --shard= --changedSince= -o --onlyChanged --findRelatedTests"
    )
    setup_options = "-c= --config= --env= --rootDir="
    no_run_options = "--listTests --showConfig --version --help -h"
    other_options = "-w= --maxWorkers= --testTimeout="
    not_installed = NOT_INSTALLED

    def reporter_arguments(self, report: str, thorough: bool) -> list[str]:
        return ["--json", f"--outputFile={report}", *(["--bail=0"] if thorough else [])]

    def report_options(self, request: ReportRequest) -> ReportOptions | None:
        parsed = self.parse(request.arguments)
        if any(name.startswith("--outputFile") for name, _ in parsed.options):
            return None
        options = self.reporter_arguments(
            str(request.folder / _REPORT), request.thorough and not parsed.has("--bail")
        )
        variables = preload(request, "add_options.cjs")
        return ReportOptions(
            request.arguments, {**variables, "KEEP_CODING_REPORT": json.dumps([self.name, options])}
        )

    def read_report(self, output: RunOutput) -> list[Result] | None:
        data = read_report_file(output.folder / _REPORT)
        if data is None:
            return None
        with reporting_malformed():
            return [result for suite in json.loads(data)["testResults"] for result in _results(suite, output)]


def preload(request: ReportRequest, script: str) -> dict[str, str]:
    """Return the variable that makes every Node.js process of the command load one of our scripts first."""
    path = json.dumps(str(request.copy_reporter(script)), ensure_ascii=False)
    return request.prepended("NODE_OPTIONS", f"--require {path}")


def _results(suite: dict[str, Any], output: RunOutput) -> Iterator[Result]:
    file = output.path_of(suite["name"])
    tests = suite["assertionResults"]
    for test in tests:
        name = " > ".join(filter(None, [*test["ancestorTitles"], test["title"]]))
        remark = UNEXPECTED_PASS if _MEANT_TO_FAIL.search(str(test.get("failureMessages"))) else ""
        yield Result(file, name, _STATUSES.get(test["status"], "skipped"), remark)
    if suite["status"] == "failed" and all(test["status"] != "failed" for test in tests):
        yield Result(file, "", "failed")
