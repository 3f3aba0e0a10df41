"""unittest has no report, so a start-up module of ours listens to its text runner."""

import os
import posixpath
from collections.abc import Sequence

from keepcoding.ecosystems.python.interpreter import is_isolated
from keepcoding.ecosystems.reports import Result, results_from_json
from keepcoding.ecosystems.runner import Arguments, ReportOptions, ReportRequest, RunOutput, TestRunner
from keepcoding.git.tree import Tree


class Unittest(TestRunner):
    name = "unittest"
    stop_early_options = ("-f",)
    suffixes = (".py",)
    report_file = "unittest.json"
    report_variable = "PYTHONPATH"
    subcommands: tuple[str, ...] = ("discover",)
    filter_options = "-k= -p= --pattern="
    no_run_options = "-h --help"
    other_options = "-s= --start-directory= -t= --top-level-directory= --durations="

    def options_for_names(self, names: Sequence[str]) -> list[str]:
        return [word for name in names for word in ("-k", name)]

    def report_options(self, request: ReportRequest) -> ReportOptions | None:
        if is_isolated(request.prefix):
            return None
        variables = start_up_variables(request)
        arguments = [
            word for word in request.arguments if not request.thorough or word not in ("-f", "--failfast")
        ]
        return ReportOptions(
            arguments, {**variables, "KEEP_CODING_REPORT": str(request.folder / self.report_file)}
        )

    def read_report(self, output: RunOutput) -> list[Result] | None:
        return [result._replace(file=_file(result.file, output)) for result in results_from_json(output.data)]

    def whole_suite(self, files: Tree) -> list[str]:
        """Discovery enters only packages, so a plain folder of tests must be named."""
        plain = filter(lambda name: not files.holds(f"{name}/__init__.py"), ("tests", "test"))
        return next((["discover", "-s", name] for name in plain if files.holds(name)), [])

    def covers(self, arguments: Arguments, test: str) -> bool:
        if arguments.targets and arguments.targets[0] != "discover":
            names = (test, test.removesuffix(".py").replace("/", "."))
            return any(posixpath.normpath(target) in names for target in arguments.targets)
        return test.startswith(_start_of_discovery(arguments))

    def skipped_folders(self, arguments: Arguments, files: Tree) -> list[str]:
        if arguments.targets and arguments.targets[0] != "discover":
            return []
        below = (each for each in files.folders if each and each.startswith(_start_of_discovery(arguments)))
        return [folder for folder in below if not files.holds(f"{folder}/__init__.py")]


def start_up_variables(request: ReportRequest, *more_reporters: str) -> dict[str, str]:
    """Write a `sitecustomize` that runs our reporters, and return the variable with which Python finds it."""
    sources = (
        request.copy_reporter(name).read_text("utf-8") for name in ("unittest_reporter.py", *more_reporters)
    )
    # Code without a file is not measured by coverage.py, whose report would fail once our folder is gone.
    lines = (f"exec(compile({source!r}, '<keep-coding>', 'exec'))\n" for source in sources)
    (request.folder / "sitecustomize.py").write_text("".join(lines), "utf-8")
    return request.prepended("PYTHONPATH", str(request.folder), os.pathsep)


def _start_of_discovery(arguments: Arguments) -> str:
    """Return the folder with a slash at its end, or an empty string for the root."""
    folder = (arguments.values("-s --start-directory") or arguments.targets[1:2] or ["."])[0]
    return f"{posixpath.normpath(folder)}/".removeprefix("./")


def _file(location: str, output: RunOutput) -> str:
    """A module that could not be imported is known only by its dotted name."""
    if os.path.isabs(location):
        return output.path_of(location)
    return output.files.ending_in(location.replace(".", "/") + ".py") or location
