"""Tokens, cost and time stay within the phase's budget and the contract's."""

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.verdicts import Finding
from keepcoding.gates.context import SKIPPED, GateContext, Verdict, fingerprint, judge


def check(context: GateContext) -> Verdict:
    findings = [
        Finding(
            code=FindingCode.OVER_BUDGET,
            message=f"Over budget on {meter}.",
            fingerprint=fingerprint("budget", meter.scope, meter.unit, meter.limit),
        )
        for meter in context.history.meters
        if meter.exceeded
    ]
    return judge(findings, costs_attempt=False) if context.history.meters else SKIPPED
