"""Derive what a commit records about each run. The raw output stays in the journal."""

import re

from keepcoding.domain.receipt import SHORT_ID_LENGTH, sha256
from keepcoding.domain.verdicts import CommandRun, Finding, GateResult, Outcome
from keepcoding.ecosystems.reports import Report

_TEST_PARAMETERS = re.compile(r"(::\w+)\[.*?(\](?=,| \(| and \d|\.( |$)|$)|…)")


def summary_of(run: CommandRun, report: Report | None) -> str:
    """Return the line of evidence that goes between a command and its exit code."""
    groups = {"passed": report.passed, "skipped": report.skipped, "failed": report.failed} if report else {}
    counts = [f"{len(results)} {status}" for status, results in groups.items() if results]
    return ", ".join([*counts, f"output sha256 {sha256(run.output.encode())[:SHORT_ID_LENGTH]}"])


def committed_gates(gates: list[GateResult]) -> list[GateResult]:
    """Return the gates that ran, with the findings that a reviewer needs and that are safe to publish."""
    fields = {"code", "path", "severity", "fingerprint", "command"}
    return [
        gate.model_copy(
            update={
                "duration_ms": 0,
                "findings": [
                    Finding(**each.model_dump(include=fields), message=without_test_parameters(each.message))
                    for each in gate.findings
                    if each.severity != "note"
                ],
            }
        )
        for gate in gates
        if gate.outcome is not Outcome.SKIPPED or gate.requirements or _has_warning(gate)
    ]


def _has_warning(gate: GateResult) -> bool:
    return any(each.severity == "warning" for each in gate.findings)


def without_test_parameters(message: str) -> str:
    """A parameter may be a row of the user's data."""
    return _TEST_PARAMETERS.sub(r"\1[…]", message)
