"""Tokens, cost and time stay within the phase's budget and the contract's."""

from keepcoding.domain.verdicts import Finding
from keepcoding.gates.interface import Trial, Verdict, fingerprint, judge


def check(trial: Trial) -> Verdict:
    findings = [
        Finding(
            code="over-budget",
            message=f"Over budget on {meter}.",
            fingerprint=fingerprint("budget", meter.scope, meter.unit, meter.limit),
        )
        for meter in trial.standing.meters
        if meter.exceeded
    ]
    return judge(findings, costs_attempt=False)
