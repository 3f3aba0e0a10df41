"""`go test -v` prints a line as each test ends, and one for each package after its tests."""

import json
import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress

from keepcoding.ecosystems.reports import Result, Status
from keepcoding.ecosystems.runner import (
    Arguments,
    ReportOptions,
    ReportRequest,
    RunOutput,
    TestRunner,
    is_within,
)
from keepcoding.git.tree import Tree

_STATUSES: dict[str, Status] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
_TEST = re.compile(r"=== (RUN) +(\S+)$|--- (PASS|FAIL|SKIP): (\S+) \(")
_PACKAGE = re.compile(r"(ok  |FAIL|\?   )\t(\S+)")


class GoTest(TestRunner):
    name = "go test"
    stop_early_options = ("-failfast",)
    suffixes = ("_test.go",)
    report_variable = "GOFLAGS"
    reads_stdout_only = True
    filter_options = "-run= -skip= -short"
    setup_options = "-tags= -mod="
    no_run_options = "-c -list -n -bench="
    other_options = "-count= -timeout= -p= -parallel= -coverprofile="

    def arguments_in(self, words: list[str]) -> list[str] | None:
        return words[1:] if words[:1] == ["test"] else None

    def options_for_names(self, names: Sequence[str]) -> list[str]:
        return [f"-run=^({'|'.join(names)})$"]

    def report_options(self, request: ReportRequest) -> ReportOptions | None:
        arguments = [word for word in request.arguments if word != "-v=false"]
        if not request.can_pass(arguments):
            return None
        return ReportOptions(arguments, request.prepended("GOFLAGS", "-v -count=1"))

    def read_report(self, output: RunOutput) -> list[Result] | None:
        results: list[Result] = []
        tests: dict[str, Status] = {}
        saw_package = saw_summary = False
        for line in _lines(output.text):
            if test := _TEST.search(line):
                tests[test[2] or test[4]] = _STATUSES.get(test[3], "failed")  # until it is seen to end
            elif package := _PACKAGE.match(line):
                # Only a test binary that gets to its end prints PASS.
                failed = package[1] == "FAIL" or (package[1] == "ok  " and not saw_summary)
                results += _results(package[2], failed, tests, output.files)
                tests, saw_package, saw_summary = {}, True, False
            saw_summary = saw_summary or line.endswith("PASS")
        return results if saw_package else None

    def targets_for(self, tests: Sequence[str]) -> list[str]:
        return sorted({f"./{posixpath.dirname(path)}" for path in tests})

    def whole_suite(self, files: Tree) -> list[str]:
        return ["./..."]

    def skipped_folders(self, arguments: Arguments, files: Tree) -> list[str]:
        """`./...` stops at the border of another module."""
        return [path.removesuffix("/go.mod") for path in files.entries if path.endswith("/go.mod")]

    def covers(self, arguments: Arguments, test: str) -> bool:
        return any(
            is_within(test, target.removesuffix("...") if target.endswith("...") else f"{target}/*")
            for target in arguments.targets or ["."]
        )


def _lines(output: str) -> list[str]:
    """Return the lines package by package. With `-json`, the events of parallel packages are interleaved."""
    by_package: dict[str, list[str]] = {}
    for line in output.split("\n"):
        package, text = "", line
        if line.startswith('{"'):
            with suppress(ValueError, RecursionError):
                event = json.loads(line)
                package, text = str(event.get("Package", "")), str(event.get("Output", "")).rstrip("\n")
        by_package.setdefault(package, []).append(text)
    return [line for lines in by_package.values() for line in lines]


def _results(package: str, failed: bool, tests: dict[str, Status], files: Tree) -> list[Result]:
    folder = _folder_of(package, files)
    sources = files.texts(
        path for path in files.entries if path.endswith("_test.go") and posixpath.dirname(path) == folder
    )
    file_of = {
        name: path for path, text in sources.items() for name in re.findall(r"^func (\w+)\(", text, re.M)
    }
    results = [
        Result(file_of.get(name.partition("/")[0], package), name, status) for name, status in tests.items()
    ]
    if failed and "failed" not in tests.values():
        results += [Result(path, "", "failed") for path in sources or [package]]
    return results


def _folder_of(package: str, files: Tree) -> str:
    for path, text in files.texts(files.by_name.get("go.mod", ())).items():
        module = re.search(r'^module\s+"?([^\s"]+)', text, re.M)
        if module and f"{package}/".startswith(f"{module[1]}/"):
            return (posixpath.dirname(path) + package.removeprefix(module[1])).strip("/")
    return ""
