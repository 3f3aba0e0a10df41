"""`go test -v` names each test as it ends, and each package after its tests."""

import json
import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress

from keepcoding.ecosystems.reports import Result, Status
from keepcoding.ecosystems.runner import ReportOptions, ReportRequest, RunOutput, TestRunner, is_within
from keepcoding.git.tree import Tree

_STATUSES: dict[str, Status] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
_TEST = re.compile(r"=== (RUN) +(\S+)$|--- (PASS|FAIL|SKIP): (\S+) \(")
_PACKAGE = re.compile(r"(ok  |FAIL|\?   )\t(\S+)")


class GoTest(TestRunner):
    name = "go test"
    suffixes = ("_test.go",)
    variable = "GOFLAGS"
    reads_stdout = True
    narrowing = ("-run", "-skip", "-short")
    setup = ("-tags", "-mod")
    valued = ("-run", "-skip", *setup, "-count", "-timeout", "-p", "-parallel", "-coverprofile", "-bench")
    idle = ("-c", "-list", "-n", "-bench")

    def arguments_in(self, program: str, words: list[str]) -> list[str] | None:
        return words[1:] if program == "go" and words[:1] == ["test"] else None

    def ask(self, request: ReportRequest) -> ReportOptions | None:
        arguments = [word for word in request.arguments if word != "-v=false"]
        if not request.can_pass(arguments):
            return None
        return ReportOptions(arguments, request.prepended("GOFLAGS", "-v -count=1"))

    def read(self, answer: RunOutput) -> list[Result] | None:
        results: list[Result] = []
        tests: dict[str, Status] = {}
        any_package = summed_up = False
        for line in _lines(answer.output):
            if test := _TEST.search(line):
                tests[test[2] or test[4]] = _STATUSES.get(test[3], "failed")  # until it is seen to end
            elif package := _PACKAGE.match(line):
                # Only a test binary that gets to its end prints PASS.
                failed = package[1] == "FAIL" or (package[1] == "ok  " and not summed_up)
                results += _results(package[2], failed, tests, answer.files)
                tests, any_package, summed_up = {}, True, False
            summed_up = summed_up or line.endswith("PASS")
        return results if any_package else None

    def targets_for(self, tests: Sequence[str]) -> list[str]:
        return sorted({f"./{posixpath.dirname(path)}" for path in tests})

    def whole_suite(self, files: Tree) -> list[str]:
        return ["./..."]

    def covers(self, arguments: list[str], test: str) -> bool:
        parsed = self.parse(arguments)
        if not test.endswith(self.suffixes) or parsed.has(self.narrowing):
            return False
        return any(
            is_within(test, target.removesuffix("...") if target.endswith("...") else f"{target}/*")
            for target in parsed.targets or ["."]
        )


def _lines(output: str) -> list[str]:
    """One package after another. With `-json`, those that run at once tell their events in between."""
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
    homes = {
        name: path for path, text in sources.items() for name in re.findall(r"^func (\w+)\(", text, re.M)
    }
    results = [
        Result(homes.get(name.partition("/")[0], package), name, status) for name, status in tests.items()
    ]
    if failed and "failed" not in tests.values():
        results += [Result(path, "", "failed") for path in sources or [package]]
    return results


def _folder_of(package: str, files: Tree) -> str:
    for path, text in files.texts(
        path for path in files.entries if posixpath.basename(path) == "go.mod"
    ).items():
        module = re.search(r'^module\s+"?([^\s"]+)', text, re.M)
        if module and f"{package}/".startswith(f"{module[1]}/"):
            return (posixpath.dirname(path) + package.removeprefix(module[1])).strip("/")
    return ""
