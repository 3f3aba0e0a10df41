"""tox and nox start pytest or unittest. A start-up module of ours asks each of those for a report."""

import re
from collections.abc import Sequence
from dataclasses import replace

from keepcoding.ecosystems.python.pytest import Pytest
from keepcoding.ecosystems.python.unittest import Unittest, start_up_variables
from keepcoding.ecosystems.reports import Report, Result
from keepcoding.ecosystems.runner import Arguments, ReportOptions, ReportRequest, RunOutput, TestRunner

_NO_TESTS = re.compile(
    r"lint|typ|mypy|pyright|flake|ruff|black|style|form|fmt|doc(?!test)|pre.?commit|build|pack"
)
_ALL_TESTS = re.compile(r"(py|pypy)?[\d.]*|(tests?|unit)(-[\d.]+)?")


class Tox(TestRunner):
    name = "tox"
    suffixes = (".py",)
    selects_files = False
    report_variable = "PYTHONPATH"
    session_options = "-e= -m= -f="
    subcommands: tuple[str, ...] = ("run", "r", "run-parallel", "p")
    setup_options = f"{session_options} -c= --conf= -x= --override= --workdir="
    filter_options = "-k="  # It is passed on to the test runner.
    no_run_options = "-n --notest -l -a --listenvs --showconfig --version -h --help"

    def arguments_in(self, words: list[str]) -> list[str] | None:
        sessions = self._sessions(self.parse(words))
        is_other_command = words[:1] in (["list"], ["l"], ["config"], ["c"], ["devenv"], ["exec"], ["e"])
        return None if is_other_command or (sessions and all(map(_NO_TESTS.match, sessions))) else words

    def report_options(self, request: ReportRequest) -> ReportOptions:
        variables = start_up_variables(request, "session_reporter.py")
        settings = {
            "KEEP_CODING_SESSIONS": str(request.folder),
            "KEEP_CODING_THOROUGH": "1" * request.thorough,
        }
        return ReportOptions(request.arguments, variables | settings)

    def read_report(self, output: RunOutput) -> list[Result] | None:
        results: dict[str, Result] = {}
        started = sorted(output.folder.glob("*/*.started"))
        for marker in started:
            runner = Pytest() if marker.stem == "pytest" else Unittest()
            found = runner.results_of(replace(output, folder=marker.parent))
            if found is None:
                found = [Result("", "", "failed", "a test run ended without its report")]
            for result in Report(found).results:  # A test that one session skips may pass in another.
                known = results.get(result.id)
                if known is None or known.status == "skipped" or result.status == "failed":
                    results[result.id] = result
        return list(results.values()) if started else None

    def may_leave_no_report(self, output: RunOutput) -> bool:
        """The sessions may run only linters, or a test runner that we do not know."""
        return True

    def targets_for(self, tests: Sequence[str]) -> list[str]:
        return []

    def covers(self, arguments: Arguments, test: str) -> bool:
        sessions = self._sessions(arguments)
        targets = [each for each in arguments.targets if each not in self.subcommands]
        runs_all = not sessions or any(map(_ALL_TESTS.fullmatch, sessions))
        return runs_all and super().covers(arguments._replace(targets=targets), test)

    def _sessions(self, arguments: Arguments) -> list[str]:
        return [name for value in arguments.values(self.session_options) for name in value.split(",")]


class Nox(Tox):
    name = "nox"
    session_options = "-s= -e= --session= --sessions= -t= --tags="
    subcommands = ()
    setup_options = f"{session_options} -f= --noxfile= -p= --python= -db= --envdir= --no-venv -r -R"
    no_run_options = "-l --list --list-sessions --install-only --version -h --help"

    def arguments_in(self, words: list[str]) -> list[str] | None:
        has_more_sessions = "--" not in words and self.parse(words).targets  # as in `-s lint tests`
        return words if has_more_sessions else super().arguments_in(words)

    def read_report(self, output: RunOutput) -> list[Result] | None:
        """nox exits 0 even if it skipped every session."""
        is_skipped = re.search(r"Session .* skipped", output.text) and "was successful" not in output.text
        return [] if is_skipped and output.exit_code == 0 else super().read_report(output)
