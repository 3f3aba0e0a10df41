"""ctest prints one line for each test, in every version and however it is started."""

import re
from collections.abc import Sequence
from itertools import dropwhile, pairwise

from keepcoding.domain.command_line import format_command, parse_command
from keepcoding.domain.shell import program_name
from keepcoding.ecosystems.reports import NOT_BUILT, Result, Status, UnreadableReportError
from keepcoding.ecosystems.runner import ReportOptions, ReportRequest, RunOutput, TestRunner
from keepcoding.git.tree import Tree

_QUIET = ("-Q", "--quiet", "--progress")
_TEST = re.compile(
    r"^ *\d+/(\d{1,9}) Test +#\d+: (?>(.+?) \.{2,}) *+(?:\*\*\*)?(.*?\S) ++[\d.]++ sec$", re.MULTILINE
)
_STATUSES: dict[str, Status] = {"Passed": "passed", "Skipped": "skipped", "Not Run (Disabled)": "skipped"}


class CTest(TestRunner):
    name = "ctest"
    suffixes = (".c", ".cc", ".cpp", ".cxx")
    default_arguments = ("--output-on-failure",)
    filter_options = "-R= -E= -L= -LE= -I= --tests-regex= --exclude-regex= --label-regex= --label-exclude="
    setup_options = "--test-dir= --preset= -C= --build-config="
    no_run_options = "-N --show-only --version --help"
    build_options = "--build-and-test"
    other_options = "-j= --parallel= --timeout= --output-junit="
    selects_files = False
    needs_build = True

    def report_options(self, request: ReportRequest) -> ReportOptions | None:
        arguments = [word for word in request.arguments if word not in _QUIET]
        return ReportOptions(arguments, {}) if request.can_pass(arguments) else None

    def read_report(self, output: RunOutput) -> list[Result] | None:
        lines = _TEST.findall(output.text)
        if not lines:
            return [] if "No tests were found" in output.text else None
        if len(lines) < int(lines[0][0]):
            raise UnreadableReportError("is cut short")
        return [
            Result("", name, _STATUSES.get(status, "failed"), NOT_BUILT if status == "Not Run" else "")
            for _, name, status in lines
        ]

    def widen_build(self, build: str) -> str | None:
        line = parse_command(build)
        program, *arguments = line.argv
        if program_name(program) in ("make", "ninja"):
            options = dict(pairwise(arguments))
            targets = [word for word in arguments if word[:1].isalpha() and "=" not in word]
            if "-C" in options and set(targets) - {options["-C"]}:
                return format_command(line.settings, [program, "-C", options["-C"]], line.folder)
        elif program_name(program) == "cmake" and "--build" in arguments:
            kept = _without_targets(arguments)
            if kept != arguments:
                return format_command(line.settings, [program, *kept], line.folder)
        return None

    def targets_for(self, tests: Sequence[str]) -> list[str]:
        """ctest knows tests by their names, not by their files."""
        return []

    def programs_started(self, files: Tree) -> set[str]:
        lists = files.texts(path for path in files.entries if path.endswith("CMakeLists.txt"))
        lines = [line for text in lists.values() for line in text.split("\n") if "add_test" in line]
        return {word.strip("()") for line in lines for word in line.split()}


def _without_targets(arguments: list[str]) -> list[str]:
    for index, word in enumerate(arguments):
        if word.partition("=")[0] in ("--target", "-t"):
            later = dropwhile(lambda each: not each.startswith("-"), arguments[index + 1 :])
            return [*arguments[:index], *_without_targets(list(later))]
    return arguments
