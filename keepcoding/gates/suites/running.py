"""Run a command and, if its runner is known, get a fresh report. `verify --replay` uses this too."""

import glob
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.command_line import parse_command
from keepcoding.domain.environment import visible_variables
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.policy import Policy
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import CommandRun, Finding
from keepcoding.ecosystems.commands import Launch, SuiteCommand, recognise
from keepcoding.ecosystems.junit import read_junit
from keepcoding.ecosystems.reports import Report, Result, UnreadableReportError, reporting_malformed
from keepcoding.ecosystems.runner import ReportRequest, RunOutput
from keepcoding.ecosystems.tap import read_tap
from keepcoding.gates.excerpts import excerpt
from keepcoding.gates.suites.report_files import ReportFiles
from keepcoding.git.tree import Tree
from keepcoding.system.scratch import scratch_folder
from keepcoding.system.secrets.evidence_text import clean_output

_MAX_TESTS_NAMED = 5

# Runs the command, given further fields of `Job` as keywords.
Execute = Callable[..., CommandRun]
# Takes the variables that a command would see, and returns more to set.
Additions = Callable[[Mapping[str, str]], Mapping[str, str]]


@dataclass(frozen=True)
class SuiteRun:
    """One run of a command, with its report if it gave one."""

    command: SuiteCommand
    run: CommandRun
    report: Report | None = None
    problem: str | None = None  # why a report that we asked for is missing

    @property
    def failed(self) -> list[Result]:
        return self.report.failed if self.report else []

    @property
    def lists_every_file(self) -> bool:
        """Return whether its report names each test file that ran."""
        results = self.report.results if self.report else []
        return any(each.file for each in results) and not self.command.has_unreported_tests


def run_with_report(
    text: str,
    files: Tree,
    policy: Policy,
    execute: Execute,
    *,
    root: Path,
    thorough: bool = False,
    additions: Additions | None = None,
    writable: Sequence[Path] = (),
) -> SuiteRun:
    """Run a command in `root`, a checkout of `files`. With `thorough`, its runner goes on after a failure."""
    command = recognise(text, files)
    if command.cycle:
        steps = one_line(" -> ".join(f"`{each.name}` in {each.file}" for each in command.cycle), 500)
        message = f"`{text}` would never end, because its scripts form a cycle: {steps}."
        raise RefusedError(FindingCode.WORKSPACE_CYCLE, message, "Remove one of those calls.")
    launch = command.launch
    uncached = {name: value for script in command.scripts for name, value in script.variables}
    execute = partial(execute, env=uncached)
    if command.junit:
        return _run_with_named_report(command, files, execute, root)
    if launch is None and command.may_run_tests:
        return _run_with_tap(command, files, execute, root)
    if launch is None or _overwrites_report_variable(command, launch):
        return SuiteRun(command, execute())
    line = parse_command(text)
    variables = {**visible_variables(os.environ, policy), **line.settings, **policy.fixed_environment}
    added = {**uncached, **(additions(variables) if additions else {})}
    with scratch_folder("report") as scratch:
        folder = scratch.resolve()
        is_temporary = root != files.repo.root
        wanted = launch.runner.report_options(
            ReportRequest(
                launch.arguments,
                command.direct,
                variables | added,
                folder,
                thorough,
                launch.prefix,
                is_temporary,
            )
        )
        if wanted is None:
            return SuiteRun(command, execute())
        options: dict[str, Any] = {"env": added | wanted.variables, "writable": (folder, *writable)}
        if command.direct:
            options["argv"] = [*launch.prefix, *wanted.arguments]
        # Where a runner is started twice and writes to one file, the last report stays.
        runner = launch.runner
        seen = files.seen_from([each for each in command.launches if each.runner is runner][-1].folder)
        reports = ReportFiles(root, runner.report_files(files))
        run = execute(**options, keep_output=True, parse_stdout=runner.reads_stdout_only)
        output = RunOutput(
            folder, run.raw_stdout, seen, run.exit_code, launch.arguments, command.direct, reports.written()
        )
        suite_run = _read(command, run, lambda: runner.results_of(output))
        # A task runner may keep our variables from its tasks.
        if not (suite_run.report or suite_run.problem or uncached or runner.may_leave_no_report(output)):
            stale = " (the reports of earlier runs are stale, and do not count)" if reports.before else ""
            return SuiteRun(command, run, problem=f"{runner.name} left no report{stale}")
    if wanted.hides_failures and suite_run.failed:
        return replace(suite_run, run=run.model_copy(update={"exit_code": run.exit_code or 1}))
    return suite_run


def _run_with_named_report(command: SuiteCommand, files: Tree, execute: Execute, root: Path) -> SuiteRun:
    reports = ReportFiles(root, [command.junit, glob.escape(command.junit), f"{command.junit}/**/*.xml"])
    run = execute()
    if not (written := reports.written()):
        state = "is stale, as this run did not write it" if reports.before else "is missing"
        return SuiteRun(command, run, problem=f"its report {command.junit} {state}")
    output = RunOutput(root, b"", files.seen_from(command.folder), run.exit_code)
    return _read(command, run, lambda: output.with_exit_code(read_junit(written, output) or []))


def _run_with_tap(command: SuiteCommand, files: Tree, execute: Execute, root: Path) -> SuiteRun:
    """A program that we do not know may still print TAP."""
    run = execute(keep_output=True)
    output = RunOutput(root, run.raw_stdout, files, run.exit_code)
    return _read(command, run, lambda: (results := read_tap(output)) and output.with_exit_code(results))


def _read(command: SuiteCommand, run: CommandRun, read: Callable[[], list[Result] | None]) -> SuiteRun:
    try:
        with reporting_malformed():
            results = read()
    except UnreadableReportError as error:
        return SuiteRun(command, run, problem=f"its report {error}")
    return SuiteRun(command, run, None if results is None else Report(results))


def _overwrites_report_variable(command: SuiteCommand, launch: Launch) -> bool:
    """Return whether a script sets the variable that we need, either on the runner's line or with `export`."""
    name = launch.runner.report_variable
    if command.direct or name is None:
        return False
    exported = re.compile(rf"\bexport +{name}=(?![^\n]{{0,500}}\$\{{?{name})")
    return name in launch.settings or any(exported.search(script.text or "") for script in command.scripts)


def finding_against_pass(suite_run: SuiteRun) -> Finding | None:
    """Return a finding if the run exited 0 but its report does not show that tests passed."""
    command, run, report = suite_run.command, suite_run.run, suite_run.report
    if not run.succeeded:
        return None
    path = None
    if suite_run.problem:
        code = FindingCode.NO_TEST_REPORT
        why = f"{suite_run.problem}, so nothing shows that the tests ran to their end"
    elif report and report.failed:
        code, why = FindingCode.FAILURES_HIDDEN, f"its report shows failures: {format_tests(report.failed)}"
        path = report.failed[0].file or None
    elif command.runs_tests and not command.defined and command.scripts[0].kind == "package":
        code, why = (
            FindingCode.NO_TESTS_RAN,
            f"no package that it selects has a `{command.scripts[0].name}` script",
        )
    elif report and not report.passed and all(each.runner is command.runner for each in command.launches):
        skipped = f" (skipped or expected to fail: {format_tests(report.skipped)})" if report.skipped else ""
        code, why = FindingCode.NO_TESTS_RAN, f"no test passed{skipped}"
    else:
        return None
    message = f"`{run.command}` exited 0, but {why}."
    return Finding(code=code, message=message, path=path, excerpt=excerpt(run.output) or None)


def format_tests(results: Sequence[Result]) -> str:
    """List tests for a message. Their names come from the repository, so secrets in them are masked."""
    labels = list(dict.fromkeys(f"{each.id} ({each.remark})".removesuffix(" ()") for each in results))
    names = [one_line(clean_output(each.encode(errors="replace")), 160) for each in labels[:_MAX_TESTS_NAMED]]
    more = len(labels) - len(names)
    return ", ".join(names) + (f" and {more:,} more" if more else "")
