"""The tests that the change reaches must not break, whether or not the phase names them."""

import re

from keepcoding.domain.errors import PrerequisiteError, RefusedError
from keepcoding.domain.text import counted, one_line
from keepcoding.domain.verdicts import Finding, Outcome
from keepcoding.gates.acceptance import failure_of
from keepcoding.gates.interface import SKIPPED, Trial, Verdict, judge
from keepcoding.gates.suites.detection import command_for, is_reusable, likely_commands
from keepcoding.gates.suites.reports import Result
from keepcoding.gates.suites.running import SuiteRun, named
from keepcoding.gates.suites.selection import Selection
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.semantic.paths import is_in_test_folder, is_inert, is_test_file

_GATE = "impacted-tests"
_NOT_INSTALLED = re.compile(
    r"No module named '?pytest|Failed to spawn: `pytest`|could not determine executable"
)


def check(trial: Trial) -> Verdict:
    if trial.standing.completing or all(map(is_inert, trial.candidate.changed_files)):
        return SKIPPED
    runs = SuiteRuns.of(trial)
    if not (
        trial.contract.selective_tests
        or any(likely_commands(runs.new))
        or any(c.runner for c in runs.acceptance)
    ):
        return Verdict(
            Outcome.SKIPPED, [_note("no-test-suite", "No test suite was found in this repository.")]
        )
    selection = Selection(runs, runs.new, trial.phase.acceptance_commands)
    commands, findings = _select(runs, selection)
    if commands and not all(
        runs.on_candidate(each.text, "acceptance").run.succeeded for each in runs.preparation
    ):
        return SKIPPED  # the acceptance gate reports the build that failed
    for command in commands:
        findings += _outcome_of(command, runs, planned=runs.is_planned(command))
    verdict = judge(findings)
    unchecked = any(finding.code == "tests-not-run" for finding in findings)
    return Verdict(Outcome.SKIPPED, findings) if unchecked and verdict.outcome is Outcome.PASSED else verdict


def _select(runs: SuiteRuns, selection: Selection) -> tuple[list[str], list[Finding]]:
    impact = runs.impact
    if impact.complete:
        commands, unrunnable = selection.for_tests(impact.tests)
        told = f"The change reaches {counted(len(impact.tests), 'test file')}. {impact.method_note}".strip()
    else:
        commands = selection.for_everything()
        unrunnable = [] if commands else selection.for_tests(impact.tests)[1]
        told = f"The graph cannot tell what the change reaches, so the wider suite counts: {one_line(' '.join(impact.reasons), 400)}"
    if not commands and not unrunnable and (impact.tests or not impact.complete):
        told += " The acceptance commands leave nothing more to run."
    findings = [_note(f"impact-{impact.method if impact.complete else 'unknown'}", told)]
    if unrunnable:
        message = f"No command is known for {one_line(', '.join(unrunnable))}. Name one in the plan's `selectiveTests`."
        findings.append(_note("tests-not-run", message))
    return commands, findings


def _outcome_of(command: str, runs: SuiteRuns, *, planned: bool) -> list[Finding]:
    """A command of our own making must not hold a phase up just because it cannot be run here."""
    try:
        suite_run = runs.on_candidate(command, _GATE, thorough=True)
    except (PrerequisiteError, RefusedError) as error:
        if planned or error.code not in ("missing-program", "policy-denied") or " it wrote " in error.message:
            raise
        return [_note("tests-not-run", f"The impacted tests were not run. {error.message}")]
    run = suite_run.run
    if run.stopped:
        return [failure_of(run, runs.trial)]
    if suite_run.failed:
        findings = _failures(suite_run, runs)
    elif run.succeeded and suite_run.problem:  # the test-integrity gate refuses this
        findings = [_note("tests-not-run", f"`{command}` exited 0, but {suite_run.problem}.")]
    elif run.succeeded or (suite_run.report and not planned):  # no test collected, or a coverage floor missed
        findings = []
    else:
        findings = [_failure_of_command(suite_run, runs, planned=planned)]
    if not run.succeeded and judge(findings).outcome is Outcome.PASSED:
        runs.trial.runs.remove(run)  # evidence is of commands that passed
    return findings


def _failures(suite_run: SuiteRun, runs: SuiteRuns) -> list[Finding]:
    at_start = runs.at_start(suite_run.run.command, _GATE)
    already = [result for result in suite_run.failed if at_start and at_start.had_failed(result, runs.new)]
    broken = [result for result in suite_run.failed if result not in already]
    findings = []
    if already:
        findings.append(
            _warning("already-failing", f"These failed at `start` too: {named(already)}.", already)
        )
    if _only_tests_changed(runs.trial):
        known = at_start.report if at_start else None
        ahead = [result for result in broken if not known or not known.statuses_of(result)]
        if ahead:
            message = f"The phase changed only tests, and these new ones fail: {named(ahead)}."
            findings.append(_warning("new-tests-fail", message, ahead))
        broken = [result for result in broken if result not in ahead]
    if broken and _pass_next_time(broken, suite_run, runs):
        findings.append(
            _warning("flaky-tests", f"These failed, and passed when run again: {named(broken)}.", broken)
        )
    elif broken:
        why = runs.impact.why(broken[0].file)
        message = f"These fail, and did not at `start`: {named(broken)}. " + (f"{why}. " if why else "")
        message += "Mend the code; if that takes other files, ask with `keep-coding request --scope`."
        excerpt = failure_of(suite_run.run, runs.trial).excerpt
        findings.append(
            Finding(code="tests-broken", message=message, path=broken[0].file or None, excerpt=excerpt)
        )
    return findings


def _pass_next_time(broken: list[Result], suite_run: SuiteRun, runs: SuiteRuns) -> bool:
    """First their files alone, which is quick; then the same command, as one test may spoil another."""
    commands = [suite_run.run.command]
    launch, files = suite_run.command.launch, sorted({result.file for result in broken})
    if launch and is_reusable(launch) and all(file in runs.new.entries for file in files):
        if runs.trial.runner.policy.allowed_commands is None:
            commands.insert(0, command_for(launch, launch.runner.targets_for(files)))
    for command in dict.fromkeys(commands):
        report = runs.again(command, _GATE).report
        if report is None or any(report.statuses_of(result) != {"passed"} for result in broken):
            return False
    return True


def _failure_of_command(suite_run: SuiteRun, runs: SuiteRuns, *, planned: bool) -> Finding:
    """The command failed, and no report says which test."""
    run = suite_run.run
    if not planned and _NOT_INSTALLED.search(run.output):
        return _note(
            "tests-not-run",
            f"The impacted tests were not run: the runner of `{run.command}` is not installed.",
        )
    if suite_run.report and not suite_run.report.results:
        return _note("tests-not-run", f"`{run.command}` found no test to run.")
    at_start = runs.at_start(run.command, _GATE)
    if at_start is None or at_start.succeeded or (at_start.report and not suite_run.report):
        return failure_of(run, runs.trial)
    message = f"`{run.command}` fails, as it did at `start`. With no report, a new failure cannot be told from the old."
    return Finding(code="already-failing", message=message, severity="warning")


def _only_tests_changed(trial: Trial) -> bool:
    """Such a phase may be writing the tests that a later one must pass."""
    return all(
        is_test_file(path) or is_in_test_folder(path) or is_inert(path)
        for path in trial.candidate.changed_files
    )


def _note(code: str, message: str) -> Finding:
    return Finding(code=code, message=message, severity="note")


def _warning(code: str, message: str, results: list[Result]) -> Finding:
    return Finding(code=code, message=message, path=results[0].file or None, severity="warning")
