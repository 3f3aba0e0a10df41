"""A preloaded script listens to Mocha's runner, so the project keeps its own reporter."""

import posixpath
import re
from collections.abc import Sequence

from keepcoding.domain.paths import folder_of
from keepcoding.ecosystems.javascript import SUFFIXES
from keepcoding.ecosystems.javascript.jest import NOT_INSTALLED, preload
from keepcoding.ecosystems.javascript.packages import parse_package
from keepcoding.ecosystems.reports import Result, read_report_file, results_from_json
from keepcoding.ecosystems.runner import Arguments, ReportOptions, ReportRequest, RunOutput, TestRunner
from keepcoding.git.tree import Tree

_REPORT = "mocha-report-"
_FINDS_TESTS = re.compile(r"""\bspec["']?:|recursive""")  # `spec` alone is also a reporter's name


class Mocha(TestRunner):
    name = "mocha"
    stop_early_options = ("--bail",)
    suffixes = SUFFIXES
    runs_any_file = False  # It loads whatever it is given, and its files may depend on one another.
    default_arguments = ("--exit",)  # A test that the plan does not name may leave a server listening.
    report_variable = "NODE_OPTIONS"
    filter_options = "-g= --grep= -f= --fgrep= --ignore= --exclude="
    setup_options = (
        "-r= --require= -u= --ui= -t= --timeout= --config= --opts= --file= --extension= --import= --loader="
        " -n= --node-option= --globals= --compilers= --ignore= --exclude= --delay --recursive"
    )
    no_run_options = "--version -V --help -h --list-reporters --list-interfaces"
    other_options = (
        "-R= --reporter= -O= --reporter-option= --reporter-options= -s= --slow= -j= --jobs= --retries="
    )
    not_installed = NOT_INSTALLED

    def arguments_in(self, words: list[str]) -> list[str] | None:
        return words if words[:1] != ["init"] else None

    def options_for_names(self, names: Sequence[str]) -> list[str]:
        return ["-g", "|".join(map(re.escape, names))]

    def report_options(self, request: ReportRequest) -> ReportOptions:
        settings = [self.name, str(request.folder / _REPORT), request.thorough]
        return preload(request, "mocha_listener.cjs", settings)

    def read_report(self, output: RunOutput) -> list[Result] | None:
        """There is a report for each time that a script started Mocha."""
        reports = [read_report_file(path) or b"" for path in sorted(output.folder.glob(f"{_REPORT}*"))]
        results = [result for report in reports for result in results_from_json(report)]
        return [result._replace(file=output.path_of(result.file)) for result in results] if reports else None

    def skipped_folders(self, arguments: Arguments, files: Tree) -> list[str]:
        if arguments.has("--recursive") or _FINDS_TESTS.search(_settings_of(files)):
            return []
        given = {posixpath.normpath(target) for target in arguments.targets} or {"test"}
        return [folder for folder in files.folders - given if folder and folder_of(folder) in given]


def _settings_of(files: Tree) -> str:
    """Return Mocha's settings as text, since they may be JSON, YAML, options or a program."""
    names = [path for path in files.entries if path.startswith(".mocharc") or path == "test/mocha.opts"]
    in_package = parse_package(files.text("package.json")).get("mocha")
    return "\n".join([*files.texts(names).values(), str(in_package)])
