"""The interface that each test runner implements."""

import os
import posixpath
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from keepcoding.ecosystems.reports import Result, read_report_file, reporting_malformed
from keepcoding.git.tree import Tree
from keepcoding.system.resources import bundled
from keepcoding.system.secrets.evidence_text import without_terminal_codes

_MAX_PATH_DEPTH = 200


@dataclass(frozen=True)
class ReportRequest:
    """A run for which we want a report."""

    arguments: list[str]  # the runner's own arguments
    direct: bool  # False if a script starts the runner, so that only variables can reach it
    variables: Mapping[str, str]  # the command's environment
    folder: Path  # an empty folder for the report
    thorough: bool  # whether to go on after a failure
    prefix: Sequence[str] = ()  # the words in front of `arguments`
    is_temporary: bool = False  # It runs in a checkout of ours, whose code we may have changed.

    def can_pass(self, arguments: list[str]) -> bool:
        """Return whether the runner can be given these arguments. We cannot change those of a script."""
        return self.direct or arguments == self.arguments

    def prepended(self, name: str, value: str, separator: str = " ") -> dict[str, str]:
        """Return a variable with `value` in front of its present value."""
        return {name: separator.join(filter(None, (value, self.variables.get(name))))}

    def copy_reporter(self, reporter: str) -> Path:
        """Copy a file of assets/reporters to where even a sandboxed command can read it."""
        return Path(shutil.copyfile(bundled("assets") / "reporters" / reporter, self.folder / reporter))


class ReportOptions(NamedTuple):
    """The arguments and extra variables with which a runner writes a report."""

    arguments: list[str]  # ignored unless the request is direct
    variables: dict[str, str]
    hides_failures: bool = False  # With these options, it exits 0 even if tests fail.


@dataclass(frozen=True)
class RunOutput:
    """What a run left behind."""

    folder: Path  # the folder of the `ReportRequest`
    data: bytes  # the runner's `report_file`, or what it printed if it has none
    files: Tree
    exit_code: int = 0
    arguments: list[str] = field(default_factory=list)  # the runner's own
    direct: bool = True
    written: Sequence[Path] = ()  # those of the runner's `report_files` that this run wrote

    def with_exit_code(self, results: list[Result]) -> list[Result]:
        """Add a failure if the run failed though none of its tests did, since some of them may not have run."""
        if self.exit_code == 0 or any(result.status == "failed" for result in results):
            return results
        return [*results, Result("", "", "failed", f"it exited {self.exit_code}")]

    @cached_property
    def text(self) -> str:
        return without_terminal_codes(self.data)

    def path_of(self, absolute: str) -> str:
        """Return a reported path relative to the root, wherever the tree was checked out."""
        parts = absolute.replace(os.sep, "/").split("/")[-_MAX_PATH_DEPTH:]
        tails = ("/".join(parts[start:]) for start in range(len(parts)))
        return next((tail for tail in tails if tail in self.files.entries), parts[-1])


class Arguments(NamedTuple):
    """A runner's parsed arguments. The methods take options in the form that `TestRunner` declares them."""

    options: list[tuple[str, list[str]]]  # each option's name, and its words on the command line
    targets: list[str]

    def has(self, options: str) -> bool:
        return bool(self.words_of(options))

    def words_of(self, options: str) -> list[list[str]]:
        names = options.replace("=", "").split()
        return [words for name, words in self.options if name in names]

    def values(self, options: str) -> list[str]:
        return [words[1] if words[1:] else words[0].partition("=")[2] for words in self.words_of(options)]


class Doctests:
    """The examples in documentation that one command runs as tests. This base class stands for none."""

    @property
    def options(self) -> list[str]:
        """Return the options that switch doctests on, whether the command or the settings give them."""
        return []

    def are_run(self, path: str) -> bool:
        return False

    def affected_by(self, changed: Collection[str] | None) -> list[str]:
        """Return the files whose examples could fail once these files change. None stands for any file."""
        return []


class TestRunner(ABC):
    """A subclass needs `name`, `suffixes`, its options and the two abstract methods. The rest has defaults."""

    name: str
    suffixes: tuple[str, ...]  # of the test files that it runs

    # Options are separated by spaces, and one that takes a value ends in "=".
    filter_options = ""  # They leave tests out.
    setup_options = ""  # The tests may not run without them, so our own commands repeat them.
    no_run_options = ""  # With one of them, no test runs.
    build_options = ""  # With one of them, a runner that `needs_build` builds by itself.
    other_options = ""  # Only those that take a value matter, so that the value is not read as a target.

    stop_early_options: tuple[str, ...] = ()  # With them, it stops at the first failure.
    default_arguments: tuple[str, ...] = ()  # Our own commands begin with them.
    subcommands: tuple[str, ...] = ()  # They stand where a target would, but name no tests.
    report_file = ""  # the name of its report in the request's folder; empty if we read what it prints
    report_variable: str | None = None  # A script that overwrites this variable gives no report.
    reads_stdout_only = False  # `RunOutput` then leaves out standard error.
    not_installed = ""  # This pattern matches what a launcher prints if the runner is missing.

    isolates_files = False  # One test file cannot affect the tests of another.
    has_tests_in_sources = False  # No file name tells whether a folder has tests.
    selects_files = True  # It can run some test files and not others.
    runs_any_file = True  # If False, it is only ever started on the targets that the project gives it.
    needs_build = False  # It runs whatever an earlier build left.
    is_traceable = False  # The semantic index can learn from a run which functions each test executes.

    def arguments_in(self, words: list[str]) -> list[str] | None:
        """Return the runner's arguments among the words after the program, or None if they run no tests."""
        return words

    @abstractmethod
    def report_options(self, request: ReportRequest) -> ReportOptions | None:
        """Return how to get a report, or None if this command cannot give one."""

    @abstractmethod
    def read_report(self, output: RunOutput) -> list[Result] | None:
        """Return the results, or None if there is no report. The errors of parsing mean that it is damaged."""

    def report_files(self, files: Tree) -> list[str]:
        """Return globs from the root, if the runner writes its reports among the project's files."""
        return []

    def may_leave_no_report(self, output: RunOutput) -> bool:
        """Return whether a run without a report is normal here, and is judged by its exit code."""
        return False

    def targets_for(self, tests: Sequence[str]) -> list[str]:
        """Return the arguments that run these test files."""
        return [f"./{path}" if path.startswith("-") else path for path in tests]

    def options_for_names(self, names: Sequence[str]) -> list[str]:
        """Return the options that leave out most tests but those of these own names, if it has such options."""
        return []

    def whole_suite(self, files: Tree) -> list[str]:
        """Return the arguments that run every test."""
        return []

    def covers(self, arguments: Arguments, test: str) -> bool:
        """Return whether the targets include all of a test file. The caller has checked its suffix and the filters."""
        return not arguments.targets or any(is_within(test, target) for target in arguments.targets)

    def skipped_folders(self, arguments: Arguments, files: Tree) -> list[str]:
        """Return the folders that the targets seem to cover, but that the runner does not enter."""
        return []

    def programs_started(self, files: Tree) -> set[str]:
        """Return words that include the names of the test programs that this runner starts, if it starts any."""
        return set()

    def doctests(self, arguments: list[str], files: Tree) -> Doctests:
        return Doctests()

    def widen_build(self, build: str) -> str | None:
        """For a runner that `needs_build`, return this build for all targets, or None if it is that already."""
        return None

    def results_of(self, output: RunOutput) -> list[Result] | None:
        """Find the report of a run and read it. Raise UnreadableReportError for a damaged one."""
        # A runner that is started in several folders puts a prefix on the name of each report.
        paths = sorted(output.folder.glob(f"*{self.report_file}")) if self.report_file else []
        contents = [read_report_file(path) or b"" for path in paths] if self.report_file else [output.data]
        with reporting_malformed():
            reports = [self.read_report(replace(output, data=data)) for data in contents]
        if not reports or None in reports:
            return None
        return [result for report in reports for result in report or ()]

    def parse(self, arguments: list[str]) -> Arguments:
        parsed = Arguments([], [])
        words = iter(arguments)
        for word in words:
            name = word.partition("=")[0]
            if word in self._options_with_values:
                parsed.options.append((word, [word, next(words, "")]))
            elif name not in self._options_with_values and word[:2] in self._options_with_values:
                parsed.options.append((word[:2], [word[:2], word[2:]]))
            elif word.startswith("-"):
                parsed.options.append((name, [word]))
            elif word not in self.default_arguments:
                parsed.targets.append(word)
        return parsed

    @cached_property
    def _options_with_values(self) -> set[str]:
        options = f"{self.filter_options} {self.setup_options} {self.no_run_options} {self.other_options}"
        return {option[:-1] for option in options.split() if option.endswith("=")}


def is_within(path: str, target: str) -> bool:
    """Return whether a path falls under a target, which is a file, a folder or a glob as written on a command line."""
    target = posixpath.normpath(target)
    if "*" in target:
        # Repeated wildcards count as one, or else matching would take exponential time.
        parts = (
            re.sub(r"(\\\*)+", "[^/]*", re.escape(part)) for part in re.split(r"(?<!\*)(?:\*{2,}/)+", target)
        )
        return bool(re.fullmatch("(.*/)?".join(parts), path))
    return target in (".", path) or path.startswith(f"{target}/")
