"""The commands must pass because of the code, and not because a test, a runner or a check was weakened."""

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.receipt import WORKTREES_FOLDER
from keepcoding.domain.verdicts import Finding, Outcome
from keepcoding.gates.context import GateContext, Verdict, judge
from keepcoding.gates.integrity import (
    ignored,
    loosened_checks,
    new_tests,
    old_tests,
    reported,
    runner_tampering,
    stub_functions,
)
from keepcoding.gates.integrity.edits import Edits


def read(context: GateContext) -> Verdict:
    """Make the checks that only read the change, before anything is run."""
    history = context.history
    if context.candidate.changes or context.candidate.mixed:
        return judge(stub_functions.check(context.test_runs))
    if history.reverifying or context.phase.verification_kind == "non-code":
        return judge([])
    is_parallel = context.repo.root.parent.match(WORKTREES_FOLDER)
    where = f" in its worktree, {context.repo.root}," if is_parallel else ""
    message = (
        f"Nothing has changed{where} since `start`, and this is a {context.phase.verification_kind} phase. "
        "Make the change, or run `keep-coding block` and say why none is needed."
    )
    return judge([Finding(code=FindingCode.NOTHING_CHANGED, message=message)])


def run(context: GateContext) -> Verdict:
    """Check that the commands' pass is real. An ordinary change needs no further run for this."""
    runs = context.test_runs
    findings = reported.check(runs)
    if _can_be_waived(findings) and not context.history.completing:
        edits = Edits(runs)
        about_old_tests, old_test_runs = old_tests.check(runs, edits)
        findings += about_old_tests
        findings += ignored.check(runs)
        findings += runner_tampering.check(runs, edits, old_test_runs)
        findings += new_tests.check(runs, edits)
        findings += loosened_checks.check(runs, {each.path for each in findings if each.severity == "error"})
    unwaived = (each for each in findings if each.fingerprint not in context.history.waived)
    if {each.code for each in unwaived if each.severity == "error"} == {FindingCode.OLD_TESTS_NOT_RUN}:
        return Verdict(Outcome.ERROR, findings)
    return judge(findings, costs_attempt=not _can_be_waived(findings))


def _can_be_waived(findings: list[Finding]) -> bool:
    return all(finding.fingerprint for finding in findings if finding.severity == "error")
