"""Print the results of the gates."""

from keepcoding.cli.screen import Screen, Style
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
    """Print each gate that has something to say. A refusal also names the gates that passed, on one line."""
    silent = []
    for gate in gates:
        findings = [each for each in gate.findings if not _is_routine(each)]
        if not findings and not gate.refuses:
            silent += [gate.name] if gate.outcome is Outcome.PASSED else []
            continue
        mark, style = _MARKS[gate.outcome]
        screen.line((f"  {mark} {gate.name:<15}{gate.outcome}", style))
        findings.sort(key=lambda finding: finding.severity != "error")
        for number, finding in enumerate(findings[:_MAX_FINDINGS]):
            _show_finding(screen, finding, show_recover=number == 0)
        if len(findings) > _MAX_FINDINGS:
            screen.line((f"      and {len(findings) - _MAX_FINDINGS} more; --json lists them", "faint"))
    if silent and any(gate.refuses for gate in gates):
        screen.line((f"  ✓ {', '.join(silent)}", "good"))


def _is_routine(finding: Finding) -> bool:
    """Tell whether the finding only says how the impacted tests were chosen, which `--json` still shows."""
    return finding.severity == "note" and finding.code.startswith("impact-")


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
