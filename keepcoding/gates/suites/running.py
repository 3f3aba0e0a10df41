"""Run a command and, where its runner is known, get a fresh report. Nothing here needs a trial."""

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
# Given the variables that a command would see, says what to set on top of them.
Additions = Callable[[Mapping[str, str]], Mapping[str, str]]


@dataclass(frozen=True)
class SuiteRun:
    command: SuiteCommand
    run: CommandRun
    report: Report | None = None
    problem: str | None = None  # why a report that we asked for is not there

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
    """`files` are those of the tree that the command runs in."""
    command = recognise(text, files)
    launch = command.launch
    if launch is None or _shuts_the_reporter_out(command, launch):
        return SuiteRun(command, execute())
    line = parse_command(text)
    variables = {**visible_variables(os.environ, policy), **line.settings, **policy.fixed_environment}
    added = dict(additions(variables)) if additions else {}
    with scratch_folder("report") as scratch:
        folder = scratch.resolve()
        asking = launch.runner.report_options(
            ReportRequest(
                launch.arguments, command.direct, variables | added, folder, thorough, launch.prefix
            )
        )
        if asking is None:
            return SuiteRun(command, execute())
        options: dict[str, Any] = {"env": added | asking.variables, "writable": (folder, *writable)}
        if command.direct:
            options["argv"] = [*launch.prefix, *asking.arguments]
        run = execute(**options, keep_output=True, parse_stdout=launch.runner.reads_stdout_only)
        try:
            results = launch.runner.read_report(RunOutput(folder, run.raw_stdout, files))
        except UnreadableReportError as error:
            return SuiteRun(command, run, problem=f"its report {error}")
    if results is None:
        return SuiteRun(command, run, problem=f"{launch.runner.name} left no report")
    return SuiteRun(command, run, Report(results))


def _shuts_the_reporter_out(command: SuiteCommand, launch: Launch) -> bool:
    """A script may set the variable that we need, on the runner's own line or for all that follow."""
    name = launch.runner.report_variable
    if command.direct or name is None:
        return False
    exported = re.compile(rf"\bexport +{name}=(?![^\n]{{0,500}}\$\{{?{name})")
    return name in launch.settings or any(exported.search(script.text or "") for script in command.scripts)


def doubt_about(suite_run: SuiteRun) -> Finding | None:
    """Why an exit code of 0 from this run is not to be believed."""
    run, report = suite_run.run, suite_run.report
    if not run.succeeded:
        return None
    path = None
    if suite_run.problem:
        code, why = (
            FindingCode.NO_TEST_REPORT,
            f"{suite_run.problem}, so nothing shows that the tests ran to their end",
        )
    elif report and report.failed:
        code, why = FindingCode.FAILURES_HIDDEN, f"its report shows failures: {named(report.failed)}"
        path = report.failed[0].file or None
    elif report and not report.passed:
        skipped = f" (skipped or expected to fail: {named(report.skipped)})" if report.skipped else ""
        code, why = FindingCode.NO_TESTS_RAN, f"no test passed{skipped}"
    else:
        return None
    return Finding(
        code=code,
        message=f"`{run.command}` exited 0, but {why}.",
        path=path,
        excerpt=excerpt(run.output) or None,
    )


def named(results: Sequence[Result]) -> str:
    """Test names come from the repository, and a parameter in one may hold a secret."""
    labels = list(dict.fromkeys(f"{each.id} ({each.remark})".removesuffix(" ()") for each in results))
    names = [one_line(clean_output(each.encode(errors="replace")), 160) for each in labels[:_MAX_TESTS_NAMED]]
    more = len(labels) - len(names)
    return ", ".join(names) + (f" and {more:,} more" if more else "")
