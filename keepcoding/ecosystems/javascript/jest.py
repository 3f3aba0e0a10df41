"""jest writes JSON. A preloaded script adds the options, which works however jest is started."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from keepcoding.ecosystems.javascript import SUFFIXES
from keepcoding.ecosystems.reports import UNEXPECTED_PASS, Result, Status
from keepcoding.ecosystems.runner import ReportOptions, ReportRequest, RunOutput, TestRunner

NOT_INSTALLED = "not determine executable"  # from npx
_MEANT_TO_FAIL = re.compile(r"^\[.Error: (Failing test passed even though|Expect test to fail)")
_STATUSES: dict[str, Status] = {"passed": "passed", "failed": "failed"}


class Jest(TestRunner):
    name = "jest"
    suffixes = SUFFIXES
    isolates_files = True
    report_file = "report.json"
    report_variable = "NODE_OPTIONS"
    filter_options = (
        "-t= --testNamePattern= --testPathPattern= --testPathPatterns= --testPathIgnorePatterns="
        " --selectProjects= --shard= --changedSince= -o --onlyChanged --findRelatedTests"
    )
    setup_options = "-c= --config= --env= --rootDir="
    no_run_options = "--listTests --showConfig --version --help -h"
    other_options = "-w= --maxWorkers= --testTimeout="
    not_installed = NOT_INSTALLED

    def reporter_arguments(self, report: Path) -> list[str]:
        return ["--json", f"--outputFile={report}"]

    def options_for_names(self, names: Sequence[str]) -> list[str]:
        return ["-t", "|".join(map(re.escape, names))]

    def report_options(self, request: ReportRequest) -> ReportOptions | None:
        parsed = self.parse(request.arguments)
        if any(name.startswith("--outputFile") for name, _ in parsed.options):
            return None
        go_on = request.thorough and not parsed.has("--bail")
        options = self.reporter_arguments(request.folder / self.report_file) + (["--bail=0"] if go_on else [])
        return preload(request, "add_options.cjs", [self.name, options])

    def read_report(self, output: RunOutput) -> list[Result] | None:
        return [
            result for suite in json.loads(output.data)["testResults"] for result in _results(suite, output)
        ]


def preload(request: ReportRequest, script: str, settings: list[object]) -> ReportOptions:
    """Make every Node.js process of the command first load one of our scripts, and pass it these settings."""
    path = json.dumps(str(request.copy_reporter(script)), ensure_ascii=False)
    variables = request.prepended("NODE_OPTIONS", f"--require {path}")
    return ReportOptions(request.arguments, {**variables, "KEEP_CODING_REPORT": json.dumps(settings)})


def _results(suite: dict[str, Any], output: RunOutput) -> Iterator[Result]:
    file = output.path_of(suite["name"])
    tests = suite["assertionResults"]
    for test in tests:
        name = " > ".join(filter(None, [*test["ancestorTitles"], test["title"]]))
        remark = UNEXPECTED_PASS if _MEANT_TO_FAIL.search(str(test.get("failureMessages"))) else ""
        yield Result(file, name, _STATUSES.get(test["status"], "skipped"), remark)
    if suite["status"] == "failed" and all(test["status"] != "failed" for test in tests):
        yield Result(file, "", "failed")
