"""An exit code of 0 counts only with a fresh report in which tests ran, and none failed."""

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.paths import resolve
from keepcoding.domain.verdicts import Finding
from keepcoding.ecosystems.paths import is_test_file
from keepcoding.ecosystems.purposes import Purpose
from keepcoding.gates.integrity.waivable import waivable_finding
from keepcoding.gates.suites.running import SuiteRun, finding_against_pass
from keepcoding.gates.suites.suite_runs import SuiteRuns

_NEXT_STEP = "Let the tests run to their end and make them pass, or run `keep-coding block` and say why."


def check(runs: SuiteRuns) -> list[Finding]:
    accepted = {*runs.context.phase.acceptance_commands, *runs.context.history.phase_commands}
    accepted.update(text for phase in runs.context.reverified for text in phase.acceptance_commands)
    findings = []
    for text, run in runs.finished.items():
        is_acceptance = text in accepted
        problem = finding_against_pass(run)
        # The impacted-tests gate has already judged the reports of its own commands.
        if problem and (is_acceptance or run.problem):
            findings.append(_refusal(problem, run, runs))
        elif is_acceptance and (finding := _empty_target(run, runs) or _exit_code_only(run, runs)):
            findings.append(finding)
    return findings


def _refusal(problem: Finding, run: SuiteRun, runs: SuiteRuns) -> Finding:
    """The operator may waive this if the report may have gone elsewhere, or the tests are for another platform."""
    is_elsewhere = run.command.junit or (run.command.runner and run.command.runner.report_files(runs.new))
    if (run.problem and (is_elsewhere or not run.command.direct)) or (
        run.report and run.report.skipped and not run.failed
    ):
        content = [run.command.text, runs.context.candidate.code_tree]
        advice = (
            " If they do, give the path of their report as the command's `junit`."
            if run.problem and is_elsewhere
            else ""
        )
        return waivable_finding(
            problem.code, f"{problem.message} Let the tests run.{advice}", None, content=content, run=run.run
        )
    return problem.model_copy(update={"message": f"{problem.message} {_NEXT_STEP}"})


def _empty_target(run: SuiteRun, runs: SuiteRuns) -> Finding | None:
    """Find a changed test file that the command names but that ran no test, while other files did."""
    launch, report = run.command.launch, run.report
    if launch is None or report is None or launch.is_narrowed:
        return None
    changed = runs.context.candidate.changed_files
    targets = (resolve(launch.folder, target) for target in launch.targets)
    for path in (target for target in targets if target in changed and is_test_file(target)):
        if not report.in_file(path):
            message = f"`{run.command.text}` names {path}, but no test in it ran. Let its tests run."
            return waivable_finding(
                FindingCode.NO_TESTS_RAN, message, path, content=[runs.new.entries.get(path)]
            )
    return None


def _exit_code_only(run: SuiteRun, runs: SuiteRuns) -> Finding | None:
    """Note that a command gave no report. A linter gets this note only if no other command runs tests."""
    if run.report or run.command.purpose in (Purpose.PREPARES, Purpose.INSTALLS):
        return None
    if not run.command.may_run_tests and any(other.runs_tests for other in runs.acceptance):
        return None
    message = f"`{run.command.text}` gives no report that can be read, so only its exit code was checked."
    return Finding(code=FindingCode.EXIT_CODE_ONLY, message=message, severity="note")
