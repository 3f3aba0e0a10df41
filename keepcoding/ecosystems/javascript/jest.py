"""jest writes JSON. A preloaded script adds the options, which works however jest is started."""

import json
import re
from collections.abc import Iterator
from typing import Any

from keepcoding.ecosystems.reports import (
    UNEXPECTED_PASS,
    Result,
    Status,
    UnreadableReportError,
    read_report_file,
)
from keepcoding.ecosystems.runner import ReportOptions, ReportRequest, RunOutput, TestRunner

JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_REPORT = "report.json"
_MEANT_TO_FAIL = re.compile(r"^\[.Error: (Failing test passed even though|Expect test to fail)")
_STATUSES: dict[str, Status] = {"passed": "passed", "failed": "failed"}


class Jest(TestRunner):
    name = "jest"
    suffixes = JAVASCRIPT
    isolates_files = True
    variable = "NODE_OPTIONS"
    narrowing: tuple[str, ...] = (
        *("-t", "--testNamePattern", "--testPathPattern", "--testPathPatterns", "--testPathIgnorePatterns"),
        *("--selectProjects", "--shard", "--changedSince", "-o", "--onlyChanged", "--findRelatedTests"),
    )
    setup: tuple[str, ...] = ("-c", "--config", "--env", "--rootDir")
    valued = (*narrowing[:8], *setup, "-w", "--maxWorkers", "--testTimeout")
    idle: tuple[str, ...] = ("--listTests", "--showConfig", "--version", "--help", "-h")

    def arguments_in(self, program: str, words: list[str]) -> list[str] | None:
        return words if program == "jest" else None

    def options(self, report: str, thorough: bool) -> list[str]:
        return ["--json", f"--outputFile={report}", *(["--bail=0"] if thorough else [])]

    def ask(self, request: ReportRequest) -> ReportOptions | None:
        parsed = self.parse(request.arguments)
        if any(name.startswith("--outputFile") for name, _ in parsed.options):
            return None
        options = self.options(str(request.folder / _REPORT), request.thorough and not parsed.has(["--bail"]))
        variables = request.preloading("add_options.cjs")
        return ReportOptions(
            request.arguments, {**variables, "KEEP_CODING_REPORT": json.dumps([self.name, options])}
        )

    def read(self, answer: RunOutput) -> list[Result] | None:
        data = read_report_file(answer.folder / _REPORT)
        if data is None:
            return None
        try:
            return [result for suite in json.loads(data)["testResults"] for result in _results(suite, answer)]
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise UnreadableReportError("is cut short or malformed") from None


def _results(suite: dict[str, Any], answer: RunOutput) -> Iterator[Result]:
    file = answer.path_of(suite["name"])
    tests = suite["assertionResults"]
    for test in tests:
        name = " > ".join(filter(None, [*test["ancestorTitles"], test["title"]]))
        remark = UNEXPECTED_PASS if _MEANT_TO_FAIL.search(str(test.get("failureMessages"))) else ""
        yield Result(file, name, _STATUSES.get(test["status"], "skipped"), remark)
    if suite["status"] == "failed" and all(test["status"] != "failed" for test in tests):
        yield Result(file, "", "failed")
