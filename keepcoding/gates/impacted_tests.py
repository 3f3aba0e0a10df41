"""The tests that the change reaches must not break, whether or not the phase names them."""

import re
from dataclasses import replace

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.errors import PrerequisiteError, RefusedError
from keepcoding.domain.text import counted, one_line
from keepcoding.domain.verdicts import Finding, Outcome
from keepcoding.ecosystems.builds import package_builds
from keepcoding.ecosystems.commands import recognise
from keepcoding.ecosystems.detection import Suite, has_sub_projects, suites_in, workspace_cycle
from keepcoding.execution.sandbox_policy import ForbiddenWriteError
from keepcoding.gates.acceptance import failure_of, require_no_cycle
from keepcoding.gates.context import SKIPPED, GateContext, Verdict, fingerprint, judge
from keepcoding.gates.excerpts import complaints, excerpt
from keepcoding.gates.suites.regressions import GATE, findings_about_failures
from keepcoding.gates.suites.running import SuiteRun
from keepcoding.gates.suites.selection import Selection
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.semantic.readers import is_unread


def check(context: GateContext) -> Verdict:
    candidate = context.candidate
    if is_unread(context.repo, candidate.tree, candidate.changed_files):
        return SKIPPED
    runs = context.test_runs
    selection = Selection(runs, runs.new, context.phase.acceptance_commands)
    if not selection.knows_a_command:
        message = "No test runner was found here. The plan can name one in `selectiveTests`."
        return Verdict(Outcome.SKIPPED, [_note(FindingCode.TESTS_NOT_RUN, message)])
    commands, findings = _select(runs, selection)
    builds = (runs.on_candidate(text, "acceptance") for text in runs.preparation)
    if commands and not all(build.run.succeeded for build in builds):
        return SKIPPED  # The acceptance gate reports the build that failed.
    for command in commands:
        findings += _outcome_of(command, runs)
    verdict = judge(findings)
    if verdict.outcome is Outcome.PASSED and (
        not commands or any(finding.code == FindingCode.TESTS_NOT_RUN for finding in findings)
    ):
        return Verdict(Outcome.SKIPPED, findings)
    return verdict


def check_sub_projects(context: GateContext) -> Verdict:
    """At completion, run each suite that the plan's commands left out, and compare it with before the project."""
    runs, before = context.test_runs, context.history.tree_before_project
    suites = [suite for suite in suites_in(runs.new) if not suite.is_aggregate]
    if before is None or not has_sub_projects(runs.new):
        return SKIPPED
    # A command that fails may stop before it reaches another package.
    made = [run for run in runs.finished.values() if run.run.succeeded or len(run.command.folders) == 1]
    changes = context.repo.changes(before, runs.new.tree)
    whole_job = SuiteRuns(
        replace(context, candidate=replace(context.candidate, base_tree=before, changes=changes))
    )
    whole_job.finished = dict(runs.finished)
    selection = Selection(runs, runs.new, context.phase.acceptance_commands)
    commands = dict.fromkeys(
        selection.for_suite(suite) for suite in suites if not _was_run(suite, made, whole_job)
    )
    return (
        judge([finding for command in commands for finding in _outcome_of(command, whole_job)])
        if commands
        else SKIPPED
    )


def _was_run(suite: Suite, made: list[SuiteRun], runs: SuiteRuns) -> bool:
    """A runner's settings may leave out a sub-project that its arguments include. Its report shows that."""
    if package_builds([suite.command], runs.new, runs.context.candidate.changed_files):
        return False  # In the work tree, it may have imported an old build of a package that changed.
    reaching = [
        run.command
        for run in made
        if not (run.report and run.lists_every_file and suite.tests)
        or any(map(run.report.in_file, suite.tests))
    ]
    return suite.is_run_by(reaching, runs.new)


def _select(runs: SuiteRuns, selection: Selection) -> tuple[list[str], list[Finding]]:
    impact = runs.impact
    commands, unrunnable = selection.for_tests(impact.tests)
    if impact.complete:
        code = FindingCode(f"impact-{impact.method}")
        message = f"The change reaches {counted(len(impact.tests), 'test file')}. {impact.method_note}"
    else:
        code, reasons = FindingCode.IMPACT_UNKNOWN, one_line(" ".join(impact.reasons), 400)
        message = f"The graph cannot tell what the change reaches, so the whole suite is selected. {reasons}"
        commands = selection.for_everything() or commands
    reached = {*impact.changed_files, *impact.files} if impact.complete else None
    commands += selection.for_doctests(reached, besides=commands)
    if not commands and not unrunnable and (impact.tests or not impact.complete):
        message += " The acceptance commands leave nothing more to run."
    findings = [_note(code, message)]
    if cycle := workspace_cycle(runs.new):
        message = f"These packages depend on one another in a cycle: {one_line(' -> '.join(cycle), 500)}."
        findings.append(Finding(code=FindingCode.WORKSPACE_CYCLE, message=message, severity="warning"))
    if unrunnable:
        files = one_line(", ".join(unrunnable))
        findings.append(
            _note(
                FindingCode.TESTS_NOT_RUN, f"No command is known for {files}. `selectiveTests` can name one."
            )
        )
    return commands, findings


def _outcome_of(command: str, runs: SuiteRuns) -> list[Finding]:
    """Run one command. If we only guessed it, a missing program or a denial is no reason to refuse."""
    is_planned = runs.is_planned(command)
    try:
        suite_run = runs.on_candidate(command, GATE, thorough=True)
    except (PrerequisiteError, RefusedError) as error:
        could_not_run = error.code in ("missing-program", "policy-denied")
        if is_planned or not could_not_run or isinstance(error, ForbiddenWriteError):
            raise
        return _by_own_script(command, runs, error.message)
    run = suite_run.run
    require_no_cycle(suite_run, runs)
    if run.stopped and not (is_planned or suite_run.command.runner):
        at_start = runs.at_start(command, GATE)
        if (
            at_start and not at_start.succeeded
        ):  # A script that we guessed may watch files or wait for a server.
            return [
                _note(FindingCode.TESTS_NOT_RUN, f"`{command}` was stopped, and did not pass at `start`.")
            ]
    if run.stopped:
        return [failure_of(run, runs.context)]
    if suite_run.failed:
        findings = findings_about_failures(suite_run, runs, failure_of(run, runs.context).excerpt)
    elif run.succeeded and suite_run.problem:  # The test-integrity gate refuses this.
        findings = [_note(FindingCode.TESTS_NOT_RUN, f"`{command}` exited 0, but {suite_run.problem}.")]
    elif run.succeeded or (suite_run.report and not is_planned):  # A subset may miss a coverage limit.
        findings = []
    elif not is_planned and _lacks_its_runner(suite_run):
        findings = _by_own_script(command, runs, f"`{command}` needs a runner that is missing.")
    else:
        findings = [_failure_of_command(suite_run, runs)]
    return findings


def _lacks_its_runner(suite_run: SuiteRun) -> bool:
    runner = suite_run.command.runner
    return bool(runner and runner.not_installed and re.search(runner.not_installed, suite_run.run.output))


def _by_own_script(command: str, runs: SuiteRuns, reason: str) -> list[Finding]:
    """Fall back on the sub-project's test script, whose package manager may find a runner that we cannot."""
    guessed = recognise(command, runs.new)
    if guessed.direct:  # A script that could not run has nothing to fall back on.
        for own in (suite.command for suite in suites_in(runs.new)):
            if not own.direct and (own.runner, own.folders) == (guessed.runner, guessed.folders):
                return _outcome_of(own.text, runs)
    return [_note(FindingCode.TESTS_NOT_RUN, f"The impacted tests were not run. {reason}")]


def _failure_of_command(suite_run: SuiteRun, runs: SuiteRuns) -> Finding:
    """Judge a command that failed without a report that names a failing test."""
    run = suite_run.run
    if suite_run.report and not suite_run.report.results:
        return _note(FindingCode.TESTS_NOT_RUN, f"`{run.command}` found no test to run.")
    at_start = runs.at_start(run.command, GATE)
    if at_start is None or at_start.succeeded or (at_start.report and not suite_run.report):
        return failure_of(run, runs.context)
    if new := [line for key, line in complaints(run.output).items() if key not in at_start.complaints]:
        return Finding(
            code=FindingCode.COMMAND_FAILED,
            message=f"`{run.command}` failed at `start` too, but now it reports other failures.",
            excerpt=excerpt("\n".join(new)),
            fingerprint=fingerprint(
                FindingCode.COMMAND_FAILED, run.command, runs.context.candidate.code_tree
            ),
        )
    message = f"`{run.command}` fails, as it did at `start`. It writes no report, but prints no new failure."
    return Finding(code=FindingCode.ALREADY_FAILING, message=message, severity="warning")


def _note(code: FindingCode, message: str) -> Finding:
    return Finding(code=code, message=message, severity="note")
