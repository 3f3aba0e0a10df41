"""The gates that judge a branch. They go on after a refusal, so that one run shows every problem."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.errors import PrerequisiteError
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding, Outcome
from keepcoding.ecosystems.checks import mentions_a_check
from keepcoding.ecosystems.commands import SuiteCommand
from keepcoding.gates import approvals, impacted_tests, secrets, test_integrity
from keepcoding.gates.acceptance import failure_of, require_no_cycle
from keepcoding.gates.context import SKIPPED, GateContext, Verdict, judge
from keepcoding.gates.excerpts import excerpt
from keepcoding.gates.integrity import GATE as INTEGRITY
from keepcoding.gates.integrity import loosened_checks
from keepcoding.gates.integrity.check_edits import CheckEdits
from keepcoding.gates.pipeline import GateResults, run_gate
from keepcoding.gates.proof import gate as proof
from keepcoding.gates.suites.regressions import findings_about_failures
from keepcoding.gates.suites.running import SuiteRun
from keepcoding.workflow.check.defaults import lint_commands

_GATE = "acceptance"
_SET_UP = "Install the project's dependencies, or name a command that works with `--command`."


def run_gates(context: GateContext, *, allows_failing_new_tests: bool) -> GateResults:
    results = GateResults()
    run_gate("secrets", secrets.check, context, results)
    run_gate("approvals", approvals.check_rules_file, context, results)
    run_gate("approvals", approvals.check, context, results)
    run_gate("acceptance", lambda each: _commands(each, allows_failing_new_tests), context, results)
    if results.results["acceptance"].outcome is not Outcome.ERROR and not _a_command_failed(results):
        run_gate("impacted-tests", _other_tests, context, results)
        run_gate("test-integrity", test_integrity.read, context, results)
        run_gate("test-integrity", test_integrity.run, context, results)
        if not results.found(FindingCode.CHECK_LOOSENED):
            run_gate("test-integrity", _other_checks, context, results)
        if not (results.error or results.found(FindingCode.TESTS_BROKEN)):
            run_gate("proof", proof.check, context, results)
    if warnings := [*context.workspace.warnings, *_rewritten_files(context)]:
        results.add("acceptance", judge(warnings))
    return results


def _a_command_failed(results: GateResults) -> bool:
    stopped = (FindingCode.COMMAND_FAILED, FindingCode.COMMAND_TIMEOUT, FindingCode.COMMAND_OUTPUT_LIMIT)
    return any(map(results.found, stopped))


def _commands(context: GateContext, allows_failing_new_tests: bool) -> Verdict:
    """Unlike a phase's commands, these may keep the failing tests that the base has too."""
    runs = context.test_runs
    findings: list[Finding] = []
    for command in context.phase.acceptance_commands:
        suite_run = runs.on_candidate(command, _GATE, thorough=True)
        if suite_run.run.succeeded:
            continue
        require_no_cycle(suite_run, runs)
        failure = failure_of(suite_run.run, context)
        if suite_run.run.stopped:
            findings.append(failure)
        elif suite_run.report and suite_run.report.passed and suite_run.failed:
            findings += findings_about_failures(suite_run, runs, failure.excerpt)
            # A script stops at its first failure, so its later commands have not run.
            findings += [failure] if suite_run.command.has_unreported_tests else []
        else:
            findings += _without_a_passing_test(suite_run, failure, context)
    if not allows_failing_new_tests:
        broken = {"code": FindingCode.TESTS_BROKEN, "severity": "error"}
        findings = [
            each.model_copy(update=broken) if each.code == FindingCode.NEW_TESTS_FAIL else each
            for each in findings
        ]
    return judge(findings) if context.phase.acceptance_commands else SKIPPED


def _without_a_passing_test(suite_run: SuiteRun, failure: Finding, context: GateContext) -> list[Finding]:
    """Tell a command that the branch broke from one that does not work on this machine."""
    runs, command = context.test_runs, suite_run.command
    before = runs.at_start(command.text, _GATE) if command.may_run_tests else None
    if before is None or before.succeeded or (before.report and before.report.passed):
        broken = findings_about_failures(suite_run, runs, failure.excerpt) if suite_run.failed else []
        return broken if judge(broken).outcome is Outcome.FAILED else [failure]
    message = (
        f"{failure.message} It fails at the base too, and no test is known to pass, so nothing could be checked.\n"
        f"{excerpt(suite_run.run.output)}"
    )
    raise PrerequisiteError("tests-cannot-run", message.strip(), _SET_UP)


def _other_tests(context: GateContext) -> Verdict:
    """Run the tests that the change reaches and the commands left out. Usually there are none to speak of."""
    runs = context.test_runs
    before = set(runs.finished)
    verdict = impacted_tests.check(context)
    has_news = any(not each.code.startswith("impact-") for each in verdict.findings)
    return verdict if has_news or before != set(runs.finished) else SKIPPED


def _other_checks(context: GateContext) -> Verdict:
    """Where the branch could have loosened a check that no command runs, try the project's usual linters."""
    runs = context.test_runs
    edits = CheckEdits(runs, runs.acceptance).find(with_runner=False)
    if not edits:
        return SKIPPED
    commands = [
        each for each in lint_commands(runs.old, [edit.path for edit in edits]) if each not in runs.finished
    ]
    passing = [
        run.command.text for run in runs.in_checkout(runs.new.tree, commands, INTEGRITY) if run.run.succeeded
    ]
    if not passing:
        places = one_line(", ".join(edit.place for edit in edits), 400)
        message = (
            f"No linter ran to show whether these settings, scripts or suppressions hide a fault: {places}. "
            "Name one with `--command`."
        )
        warning = Finding(
            code=FindingCode.CHECK_NOT_RUN, message=message, path=edits[0].path, severity="warning"
        )
        return judge([] if any(map(_runs_a_check, runs.acceptance)) else [warning])
    phase = context.phase.model_copy(update={"acceptance_commands": passing})
    linting = GateContext.create(
        replace(context.request, phase=phase), context.candidate, context.executor, context.report
    )
    with closing(linting.workspace):
        return judge(loosened_checks.needed_edits(linting.test_runs, linting.test_runs.acceptance))


def _runs_a_check(command: SuiteCommand) -> bool:
    return any(map(mentions_a_check, [command.text, *(script.text or "" for script in command.scripts)]))


def _rewritten_files(context: GateContext) -> Iterator[Finding]:
    for path, write in context.workspace.written.items():
        message = f"`{write.command}` rewrote {path} in the temporary checkout. Your own copy is unchanged."
        yield Finding(code=FindingCode.WRITTEN_BY_COMMAND, message=message, path=path, severity="warning")
