"""The gates in their order, and what their verdicts add up to."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import get_args

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.errors import KeepCodingError, RefusedError
from keepcoding.domain.verdicts import Finding, GateName, GateResult, Outcome
from keepcoding.gates import (
    acceptance,
    approvals,
    budget,
    correction,
    critic,
    git_hooks,
    impacted_tests,
    late_edits,
    reverification,
    scope,
    secrets,
    test_integrity,
)
from keepcoding.gates.context import Gate, GateContext, Verdict, judge
from keepcoding.gates.proof import gate as proof_gate
from keepcoding.gates.proof import requirements
from keepcoding.gates.workspace import Write

Stage = Sequence[tuple[GateName, Gate]]

# The gates of one stage all run, so that one attempt shows every problem. A refusal ends the later stages.
CHECKPOINT: Sequence[Stage] = (
    (
        ("scope", scope.check),
        ("secrets", secrets.check),
        ("test-integrity", test_integrity.read),
        ("budget", budget.check),
        ("correction", correction.check),
        ("approvals", approvals.check_requests),
        ("approvals", approvals.check_rules_file),
    ),
    (("impacted-tests", impacted_tests.check),),
    (("acceptance", acceptance.check),),
    (("acceptance", reverification.check),),
    (("test-integrity", test_integrity.run),),
    (("proof", proof_gate.check),),
    (("critic", critic.check),),
    (("critic", critic.check_with_reviewer),),
    (("git", git_hooks.check),),
    (("approvals", approvals.check),),  # last, so that the operator is asked only about work that passes
)
COMPLETION: Sequence[Stage] = (
    (("scope", scope.check), ("secrets", secrets.check), ("correction", correction.check)),
    (("acceptance", acceptance.check),),
    (("test-integrity", test_integrity.run),),
    (("impacted-tests", impacted_tests.check_sub_projects),),
    (("test-integrity", late_edits.check),),
    (("proof", requirements.check),),
    (("critic", critic.check_with_reviewer),),
    (("git", git_hooks.check),),
    (("approvals", approvals.check),),
)

_MAX_FINDINGS = 50
_BY_SEVERITY = (Outcome.SKIPPED, Outcome.PASSED, Outcome.WAITING, Outcome.FAILED, Outcome.ERROR)


@dataclass
class GateResults:
    results: dict[GateName, GateResult] = field(
        default_factory=lambda: {
            name: GateResult(name=name, outcome=Outcome.SKIPPED) for name in get_args(GateName)
        }
    )
    costs_attempt: bool = False
    error: KeepCodingError | None = None  # why a gate could not check
    bad_write: bool = False  # a command wrote outside the scope, or wrote a secret

    @property
    def gates(self) -> list[GateResult]:
        return list(self.results.values())

    @property
    def passed(self) -> bool:
        return not any(result.refuses for result in self.gates)

    def found(self, code: FindingCode) -> bool:
        return any(
            each.code == code and each.severity == "error" for gate in self.gates for each in gate.findings
        )

    def add(self, name: GateName, verdict: Verdict, duration_ms: int = 0) -> None:
        result = self.results[name]
        result.outcome = max(result.outcome, verdict.outcome, key=_BY_SEVERITY.index)
        result.findings += _bounded(verdict.findings)
        result.duration_ms += duration_ms
        result.proof = verdict.proof
        result.requirements = None if verdict.requirements is None else list(verdict.requirements)
        self.costs_attempt |= verdict.outcome is Outcome.FAILED and verdict.costs_attempt

    def add_error(self, name: GateName, error: KeepCodingError) -> None:
        self.error = self.error or error
        self.add(name, Verdict(Outcome.ERROR, [Finding(code=error.code, message=error.message)]))


def run_gates(context: GateContext) -> GateResults:
    results = GateResults()
    stages = COMPLETION if context.history.completing else CHECKPOINT
    for number, stage in enumerate(stages, 1):
        already_written = set(context.workspace.written)
        for name, gate in stage:
            run_gate(name, gate, context, results)
        if writes := [
            each for path, each in context.workspace.written.items() if path not in already_written
        ]:
            _judge_writes(writes, context, results)
        if not results.passed:
            _skip_unfinished_integrity(stages[number:], results)
            break
    if context.workspace.warnings:
        results.add("scope", judge(context.workspace.warnings))
    if results.results["approvals"].outcome is Outcome.WAITING:
        results.costs_attempt = False  # the answer may well change what the gates found
    return results


def _skip_unfinished_integrity(stages_not_run: Sequence[Stage], results: GateResults) -> None:
    """This gate runs in several stages, and has not passed until all of them have."""
    gate = results.results["test-integrity"]
    if gate.outcome is Outcome.PASSED and any(gate.name in dict(stage) for stage in stages_not_run):
        gate.outcome = Outcome.SKIPPED


def run_gate(name: GateName, gate: Gate, context: GateContext, results: GateResults) -> None:
    started = time.monotonic()
    try:
        verdict = with_waivers(gate(context), context)
    except KeepCodingError as error:
        if error.code == "cancelled":
            raise
        results.add_error(name, error)
    except RecursionError:  # JSON settings can parse, and still be too deep to walk
        message = "A file of this change nests too deeply to be checked."
        hint = "Flatten its most deeply nested value, and try again."
        results.add_error(name, RefusedError("too-large", message, hint))
    else:
        refused = (each.path for each in verdict.findings if each.severity == "error")
        if name == "secrets" and all(path and context.may_be_the_users(path) for path in refused):
            verdict = replace(verdict, costs_attempt=False)
        results.add(name, verdict, round((time.monotonic() - started) * 1000))


def _judge_writes(writes: Sequence[Write], context: GateContext, results: GateResults) -> None:
    """Hold what the commands wrote to the same rules as the phase's own edits."""
    findings: dict[GateName, list[Finding]] = {
        "scope": list(scope.written_outside_scope(context, writes)),
        "secrets": list(secrets.added_secrets(context, [write.change for write in writes])),
    }
    for name, found in findings.items():
        verdict = with_waivers(judge(found), context)
        if verdict.outcome is Outcome.FAILED:
            results.bad_write = True
            results.add(name, verdict)


def with_waivers(verdict: Verdict, context: GateContext) -> Verdict:
    findings = [
        each.model_copy(update={"severity": "waived"}) if each.fingerprint in context.history.waived else each
        for each in verdict.findings
    ]
    all_waived = findings != list(verdict.findings) and not any(each.severity == "error" for each in findings)
    lifted = all_waived and verdict.outcome in (Outcome.FAILED, Outcome.WAITING)
    return replace(verdict, findings=findings, outcome=Outcome.PASSED if lifted else verdict.outcome)


def _bounded(findings: Sequence[Finding]) -> list[Finding]:
    """Cut a long list short. What may be waived always stays, since the operator can waive only what was recorded."""
    plain = sorted(
        (each for each in findings if not each.fingerprint), key=lambda each: each.severity != "error"
    )
    if len(plain) <= _MAX_FINDINGS:
        return list(findings)
    more = Finding(
        code=FindingCode.MORE_FINDINGS, message=f"And {len(plain) - _MAX_FINDINGS:,} more.", severity="note"
    )
    return [*(each for each in findings if each.fingerprint), *plain[:_MAX_FINDINGS], more]
