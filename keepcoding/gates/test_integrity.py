"""A pass must come from the code, and not from tests or a runner that gave way."""

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.receipt import WORKTREES_FOLDER
from keepcoding.domain.verdicts import Finding
from keepcoding.gates.context import GateContext, Verdict, judge
from keepcoding.gates.integrity import (
    ignored,
    new_tests,
    old_tests,
    reported,
    runner_tampering,
    stub_functions,
)
from keepcoding.gates.integrity.edits import Edits


def read(context: GateContext) -> Verdict:
    """What the change shows before anything is run."""
    history = context.history
    if context.candidate.changes or context.candidate.mixed:
        return judge(stub_functions.check(context.test_runs))
    if history.reverifying or context.phase.verification_kind != "code":
        return judge([])
    is_parallel = context.repo.root.parent.match(WORKTREES_FOLDER)
    where = f" in its worktree, {context.repo.root}," if is_parallel else ""
    message = (
        f"Nothing has changed{where} since `start`, and this is a code phase. "
        "Make the change, or `keep-coding block` with the reason why none is needed."
    )
    return judge([Finding(code=FindingCode.NOTHING_CHANGED, message=message)])


def run(context: GateContext) -> Verdict:
    """The commands have passed: is that to be believed? An ordinary change needs no further run."""
    runs = context.test_runs
    findings = reported.check(runs)
    if _can_be_waived(findings) and not context.history.completing:
        edits = Edits(runs)
        about_old_tests, old_test_runs = old_tests.check(runs, edits)
        findings += about_old_tests
        findings += ignored.check(runs)
        findings += runner_tampering.check(runs, edits, old_test_runs)
        findings += new_tests.check(runs, edits)
    return judge(findings, costs_attempt=not _can_be_waived(findings))


def _can_be_waived(findings: list[Finding]) -> bool:
    return all(finding.fingerprint for finding in findings if finding.severity == "error")
