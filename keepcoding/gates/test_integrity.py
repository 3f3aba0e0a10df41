"""A pass must come from the code, and not from tests or a runner that gave way."""

from keepcoding.domain.verdicts import Finding
from keepcoding.gates.integrity import hollow, ignored, meddling, new_tests, old_tests
from keepcoding.gates.integrity.edits import Edits
from keepcoding.gates.integrity.objections import objection
from keepcoding.gates.interface import Trial, Verdict, judge
from keepcoding.gates.suites.running import SuiteRun, doubt_about
from keepcoding.gates.suites.suite_runs import SuiteRuns


def read(trial: Trial) -> Verdict:
    """What the change shows before anything is run."""
    standing = trial.standing
    if trial.candidate.changes:
        return judge(hollow.check(SuiteRuns.of(trial)))
    if standing.reverifying or standing.completing or trial.phase.verification_kind != "code":
        return judge([])
    message = (
        "Nothing has changed since `start`, and this is a code phase. "
        "Make the change, or `keep-coding block` with the reason why none is needed."
    )
    return judge([Finding(code="nothing-changed", message=message)])


def run(trial: Trial) -> Verdict:
    """After the commands have passed: is that to be believed? An ordinary change needs no further run."""
    runs = SuiteRuns.of(trial)
    findings = [finding for made in list(runs.made.values()) if (finding := _doubt(made, runs))]
    if not trial.standing.completing:
        edits = Edits(runs)
        about_old_tests, old_test_runs = old_tests.check(runs, edits)
        findings += about_old_tests
        findings += ignored.check(runs)
        findings += meddling.patched_runners(runs, edits)
        findings += meddling.check(runs, edits, old_test_runs)
        findings += new_tests.check(runs, edits)
    errors = [finding for finding in findings if finding.severity == "error"]
    return judge(findings, costs_attempt=not all(error.fingerprint for error in errors))


def _doubt(made: SuiteRun, runs: SuiteRuns) -> Finding | None:
    command, is_acceptance = made.command, made.run.command in runs.trial.phase.acceptance_commands
    doubt = doubt_about(made)
    if doubt is None:
        if made.report or made.problem or not is_acceptance or command.prepares:
            return None
        if not command.runs_tests and any(other.runs_tests for other in runs.acceptance):
            return None
        message = f"`{command.text}` gives no report that can be read, so only its exit code was checked."
        return Finding(code="exit-code-only", message=message, severity="note")
    if not is_acceptance and doubt.code != "no-test-report":
        return None  # the impacted-tests gate has weighed those
    # A script may run its tests somewhere that we cannot see, and tests may all be for another platform.
    if (doubt.code == "no-test-report" and not command.direct) or (
        made.report and made.report.skipped and not made.failed
    ):
        return objection(
            doubt.code,
            doubt.message,
            None,
            content=[command.text, runs.trial.candidate.code_tree],
            run=made.run,
        )
    doubt.message += (
        " Let the runner run the tests to their end, and make them pass; or `keep-coding block` and say why."
    )
    return doubt
