"""unittest has no report, so a start-up module of ours listens to its text runner."""

import os
import posixpath

from keepcoding.ecosystems.launchers import is_isolated_python
from keepcoding.ecosystems.reports import Result, read_report_file, results_from_json
from keepcoding.ecosystems.runner import Arguments, ReportOptions, ReportRequest, RunOutput, TestRunner
from keepcoding.git.tree import Tree

_REPORT = "unittest.json"


class Unittest(TestRunner):
    name = "unittest"
    suffixes = (".py",)
    variable = "PYTHONPATH"
    narrowing = ("-k", "-p", "--pattern")
    valued = (*narrowing, "-s", "--start-directory", "-t", "--top-level-directory", "--durations")
    idle = ("-h", "--help")

    def arguments_in(self, program: str, words: list[str]) -> list[str] | None:
        return words if program == "unittest" else None

    def ask(self, request: ReportRequest) -> ReportOptions | None:
        if is_isolated_python(request.prefix):
            return None
        request.provide("unittest_reporter.py", "sitecustomize.py")
        variables = request.prepended("PYTHONPATH", str(request.folder), os.pathsep)
        arguments = [
            word for word in request.arguments if not request.thorough or word not in ("-f", "--failfast")
        ]
        return ReportOptions(arguments, {**variables, "KEEP_CODING_REPORT": str(request.folder / _REPORT)})

    def read(self, answer: RunOutput) -> list[Result] | None:
        data = read_report_file(answer.folder / _REPORT)
        if data is None:
            return None
        return [result._replace(file=_file(result.file, answer)) for result in results_from_json(data)]

    def whole_suite(self, files: Tree) -> list[str]:
        """Discovery enters only packages, so a plain folder of tests must be named."""
        plain = (
            name for name in ("tests", "test") if files.holds(name) and not files.holds(f"{name}/__init__.py")
        )
        return next((["discover", "-s", name] for name in plain), [])

    def covers(self, arguments: list[str], test: str) -> bool:
        parsed = self.parse(arguments)
        if not test.endswith(".py") or parsed.has(self.narrowing):
            return False
        if parsed.targets and parsed.targets[0] != "discover":
            names = (test, test.removesuffix(".py").replace("/", "."))
            return any(posixpath.normpath(target) in names for target in parsed.targets)
        return test.startswith(_start_of_discovery(parsed))

    def folders_passed_by(self, arguments: list[str], files: Tree) -> list[str]:
        parsed = self.parse(arguments)
        if parsed.targets and parsed.targets[0] != "discover":
            return []
        below = (each for each in files.folders if each and each.startswith(_start_of_discovery(parsed)))
        return [folder for folder in below if not files.holds(f"{folder}/__init__.py")]


def _start_of_discovery(parsed: Arguments) -> str:
    """With a slash at its end; empty for the root."""
    folder = (parsed.values("-s", "--start-directory") or parsed.targets[1:2] or ["."])[0]
    return f"{posixpath.normpath(folder)}/".removeprefix("./")


def _file(place: str, answer: RunOutput) -> str:
    """A module that could not be imported is known only by its dotted name."""
    if os.path.isabs(place):
        return answer.path_of(place)
    return answer.files.ending_in(place.replace(".", "/") + ".py") or place
