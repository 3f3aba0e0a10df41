"""The phase's own commands must pass. The test-integrity gate then checks that the pass is real."""

import re

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.paths import OWN_FOLDER
from keepcoding.domain.spending import duration
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import BEFORE, CommandRun, Finding
from keepcoding.ecosystems.detection import workspace_cycle
from keepcoding.gates.context import GateContext, Verdict, judge
from keepcoding.gates.excerpts import excerpt
from keepcoding.gates.suites.running import SuiteRun, format_tests
from keepcoding.gates.suites.suite_runs import SuiteRuns

_GATE = "acceptance"
# A tool that only warns of a cycle goes on to run the tests.
_CYCLE_ERROR = re.compile(r"(?im)^(?!.*warn).*(cyclic|circular|cycles? )")
_PROOF_FILE = re.compile(re.escape(OWN_FOLDER) + r"(projects|graph|evidence)/")


def check(context: GateContext) -> Verdict:
    runs = context.test_runs
    commands = list(context.phase.acceptance_commands)
    findings: list[Finding] = []
    for command in commands:
        allows_old_failures = context.history.completing and command not in context.history.phase_commands
        suite_run = runs.on_candidate(command, _GATE, thorough=allows_old_failures)
        if suite_run.run.succeeded:
            continue
        require_no_cycle(suite_run, runs)
        if not (allows_old_failures and _failed_before_the_project(suite_run, runs)):
            return judge([*findings, failure_of(suite_run.run, context)])
        message = f"`{command}` has failures from before the project's first phase: {format_tests(suite_run.failed)}."
        findings.append(Finding(code=FindingCode.ALREADY_FAILING, message=message, severity="warning"))
        # The tests that the phases had to fix also failed back then, but they must pass now.
        commands += [each for each in context.history.phase_commands if each not in commands]
    return judge(findings)


def require_no_cycle(suite_run: SuiteRun, runs: SuiteRuns) -> None:
    """Some build tools refuse a workspace whose packages need one another. That says nothing about the code."""
    run = suite_run.run
    complains = not (run.succeeded or suite_run.failed) and _CYCLE_ERROR.search(run.output)
    if complains and (cycle := workspace_cycle(runs.new)):
        names = one_line(" -> ".join(cycle), 500)
        message = (
            f"`{run.command}` cannot run, because these packages depend on one another in a cycle: {names}."
        )
        raise RefusedError(FindingCode.WORKSPACE_CYCLE, message, "Remove one of those dependencies.")


def failure_of(run: CommandRun, context: GateContext) -> Finding:
    if run.stopped == "timeout":
        code = FindingCode.COMMAND_TIMEOUT
        what = f"timed out after {duration(run.duration_ms)} and was stopped"
    elif run.stopped == "output-limit":
        code, what = FindingCode.COMMAND_OUTPUT_LIMIT, "printed more than the output limit and was stopped"
    else:
        code, what = FindingCode.COMMAND_FAILED, f"exited {run.exit_code}"
    same = (past for past in context.history.earlier_runs if past.command == run.command)
    failed_before = (past for past in same if not past.succeeded and past.purpose != BEFORE)
    earlier = next((past.output for past in failed_before), None)
    message = f"`{run.command}` {what}."
    if _PROOF_FILE.search(run.output):  # A formatter or a linter was given the whole work tree.
        message += (
            f" It names files under {OWN_FOLDER}, which are hashed and must never be reformatted:"
            " add that folder to what the tool ignores."
        )
    return Finding(code=code, message=message, excerpt=excerpt(run.output, earlier) or None)


def _failed_before_the_project(suite_run: SuiteRun, runs: SuiteRuns) -> bool:
    tree = runs.context.history.tree_before_project
    if tree is None or suite_run.run.stopped or not suite_run.failed:
        return False
    before = runs.at_start(suite_run.run.command, _GATE, tree)
    return before is not None and all(before.had_failed(test, runs.new) for test in suite_run.failed)
