"""Print the results of the gates."""

from keepcoding.cli.screen import Screen, Style
from keepcoding.domain.spending import duration
from keepcoding.domain.verdicts import Finding, GateResult, Outcome

_MAX_FINDINGS = 12
_MARKS: dict[Outcome, tuple[str, Style]] = {
    Outcome.PASSED: ("✓", "good"),
    Outcome.FAILED: ("✗", "bad"),
    Outcome.WAITING: ("…", "warning"),
    Outcome.ERROR: ("!", "bad"),
    Outcome.SKIPPED: ("-", "faint"),
}
SEVERITY_LABELS: dict[str, tuple[str, Style]] = {
    "warning": ("warning: ", "warning"),
    "waived": ("waived: ", "warning"),
}


def show_gates(screen: Screen, gates: list[GateResult]) -> None:
    for gate in gates:
        if gate.outcome is Outcome.SKIPPED and not gate.findings:
            continue
        mark, style = _MARKS[gate.outcome]
        elapsed = f"  {duration(gate.duration_ms)}" if gate.duration_ms >= 100 else ""
        screen.line((f"  {mark} {gate.name:<15}{gate.outcome}", style), (elapsed, "faint"))
        findings = sorted(gate.findings, key=lambda finding: finding.severity != "error")
        for number, finding in enumerate(findings[:_MAX_FINDINGS]):
            _show_finding(screen, finding, show_recover=number == 0)
        if len(findings) > _MAX_FINDINGS:
            screen.line((f"      and {len(findings) - _MAX_FINDINGS} more; --json lists them", "faint"))


def _show_finding(screen: Screen, finding: Finding, show_recover: bool) -> None:
    message = finding.message.replace("\n", "\n      ")
    screen.line(
        "      ",
        SEVERITY_LABELS.get(finding.severity, ""),
        (message, "faint" if finding.severity == "note" else "plain"),
    )
    if finding.recover and show_recover:
        screen.line((f"      A copy is saved. To bring it back: {finding.recover}", "faint"))
    for line in (finding.excerpt or "").splitlines():
        screen.line(("      │ ", "faint"), line)
