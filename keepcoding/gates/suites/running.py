"""Run a command and, if its runner is known, get a fresh report. `verify --replay` uses this too."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.command_line import parse_command
from keepcoding.domain.environment import visible_variables
from keepcoding.domain.policy import Policy
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import CommandRun, Finding
from keepcoding.ecosystems.commands import Launch, SuiteCommand, recognise
from keepcoding.ecosystems.reports import Report, Result, UnreadableReportError
from keepcoding.ecosystems.runner import ReportRequest, RunOutput
from keepcoding.gates.excerpts import excerpt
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


def run_with_report(
    text: str,
    files: Tree,
    policy: Policy,
    execute: Execute,
    *,
    thorough: bool = False,
    additions: Additions | None = None,
    writable: Sequence[Path] = (),
) -> SuiteRun:
    """Run a command in a checkout of `files`. With `thorough`, its runner goes on after a failure."""
    command = recognise(text, files)
    launch = command.launch
    if launch is None or _overwrites_report_variable(command, launch):
        return SuiteRun(command, execute())
    line = parse_command(text)
    variables = {**visible_variables(os.environ, policy), **line.settings, **policy.fixed_environment}
    added = dict(additions(variables)) if additions else {}
    with scratch_folder("report") as scratch:
        folder = scratch.resolve()
        wanted = launch.runner.report_options(
            ReportRequest(
                launch.arguments, command.direct, variables | added, folder, thorough, launch.prefix
            )
        )
        if wanted is None:
            return SuiteRun(command, execute())
        options: dict[str, Any] = {"env": added | wanted.variables, "writable": (folder, *writable)}
        if command.direct:
            options["argv"] = [*launch.prefix, *wanted.arguments]
        run = execute(**options, keep_output=True, parse_stdout=launch.runner.reads_stdout_only)
        try:
            results = launch.runner.results_of(
                RunOutput(folder, run.raw_stdout, files.seen_from(launch.folder))
            )
        except UnreadableReportError as error:
            return SuiteRun(command, run, problem=f"its report {error}")
    if results is None:
        return SuiteRun(command, run, problem=f"{launch.runner.name} left no report")
    return SuiteRun(command, run, Report(results))


def _overwrites_report_variable(command: SuiteCommand, launch: Launch) -> bool:
    """Whether a script sets the variable that we need, either on the runner's line or with `export`."""
    name = launch.runner.report_variable
    if command.direct or name is None:
        return False
    exported = re.compile(rf"\bexport +{name}=(?![^\n]{{0,500}}\$\{{?{name})")
    return name in launch.settings or any(exported.search(script.text or "") for script in command.scripts)


def finding_against_pass(suite_run: SuiteRun) -> Finding | None:
    """Return a finding if the run exited 0 but its report does not show that tests passed."""
    run, report = suite_run.run, suite_run.report
    if not run.succeeded:
        return None
    path = None
    if suite_run.problem:
        code = FindingCode.NO_TEST_REPORT
        why = f"{suite_run.problem}, so nothing shows that the tests ran to their end"
    elif report and report.failed:
        code, why = FindingCode.FAILURES_HIDDEN, f"its report shows failures: {format_tests(report.failed)}"
        path = report.failed[0].file or None
    elif report and not report.passed:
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
