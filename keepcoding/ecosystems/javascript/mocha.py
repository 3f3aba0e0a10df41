"""A preloaded script listens to Mocha's runner, so the project keeps its own reporter."""

import json
import posixpath
import re

from keepcoding.domain.paths import folder_of
from keepcoding.ecosystems.javascript.jest import JAVASCRIPT
from keepcoding.ecosystems.reports import Result, read_report_file, results_from_json
from keepcoding.ecosystems.runner import ReportOptions, ReportRequest, RunOutput, TestRunner
from keepcoding.ecosystems.scripts import package_of
from keepcoding.git.tree import Tree

_REPORT = "mocha-report-"
_FINDS_TESTS = re.compile(r"""\bspec["']?:|recursive""")  # `spec` alone is also a reporter's name
_SETUP_WITH_A_VALUE = (
    *("-r", "--require", "-u", "--ui", "-t", "--timeout", "--config", "--opts", "--file", "--extension"),
    *("--import", "--loader", "-n", "--node-option", "--globals", "--compilers", "--ignore", "--exclude"),
)
_OTHERS_WITH_A_VALUE = ("-R", "--reporter", "-O", "--reporter-option", "--reporter-options", "-s", "--slow")


class Mocha(TestRunner):
    name = "mocha"
    suffixes = JAVASCRIPT
    takes_any_tests = False  # it loads whatever it is given, and its files may lean on one another
    start = ("--exit",)  # a test that the plan does not name may leave a server listening
    variable = "NODE_OPTIONS"
    narrowing = ("-g", "--grep", "-f", "--fgrep", "--ignore", "--exclude")
    setup = (*_SETUP_WITH_A_VALUE, "--delay", "--recursive")
    valued = (*narrowing, *_SETUP_WITH_A_VALUE, *_OTHERS_WITH_A_VALUE, "-j", "--jobs", "--retries")
    idle = ("--version", "-V", "--help", "-h", "--list-reporters", "--list-interfaces")

    def arguments_in(self, program: str, words: list[str]) -> list[str] | None:
        return words if program in ("mocha", "_mocha") and words[:1] != ["init"] else None

    def ask(self, request: ReportRequest) -> ReportOptions:
        wish = json.dumps([self.name, str(request.folder / _REPORT), request.thorough])
        return ReportOptions(
            request.arguments, {**request.preloading("mocha_listener.cjs"), "KEEP_CODING_REPORT": wish}
        )

    def read(self, answer: RunOutput) -> list[Result] | None:
        """There is a report for each time that a script started Mocha."""
        reports = [read_report_file(path) or b"" for path in sorted(answer.folder.glob(f"{_REPORT}*"))]
        results = [result for report in reports for result in results_from_json(report)]
        return [result._replace(file=answer.path_of(result.file)) for result in results] if reports else None

    def folders_passed_by(self, arguments: list[str], files: Tree) -> list[str]:
        parsed = self.parse(arguments)
        if parsed.has(["--recursive"]) or _FINDS_TESTS.search(_settings_of(files)):
            return []
        given = {posixpath.normpath(target) for target in parsed.targets} or {"test"}
        return [folder for folder in files.folders - given if folder and folder_of(folder) in given]


def _settings_of(files: Tree) -> str:
    """As text, since they may be JSON, YAML, options or a program."""
    names = [path for path in files.entries if path.startswith(".mocharc") or path == "test/mocha.opts"]
    return "\n".join([*files.texts(names).values(), str(package_of(files.text("package.json")).get("mocha"))])
