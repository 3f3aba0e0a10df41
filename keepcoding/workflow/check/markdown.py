"""Write the verdict on a branch for a CI summary or a comment on its pull request."""

from collections.abc import Sequence

from keepcoding.domain.text import printable
from keepcoding.domain.verdicts import Finding, GateResult, Outcome
from keepcoding.workflow.review.description import MAX_BYTES
from keepcoding.workflow.review.markdown import Section, fit_to_size, prose, row

_MAX_EXCERPT_LINES = 20
_TITLES = {"error": "Problems", "warning": "For the reviewer", "note": "Notes"}


def as_markdown(verdict: str, summary: str, gates: Sequence[GateResult], next_step: str) -> str:
    findings = [(gate.name, each) for gate in gates for each in gate.findings]
    ran = [row(gate.name, gate.outcome) for gate in gates if gate.outcome is not Outcome.SKIPPED]
    sections = [
        Section(title, [_item(name, each) for name, each in findings if each.severity == severity])
        for severity, title in _TITLES.items()
    ]
    sections.insert(2, Section("Gates", ran, ("Gate", "Result")))
    opening = f"# Keep Coding: {verdict.lower()}\n\n{prose(summary, 1000)}"
    return fit_to_size(
        opening, sections, prose(next_step, 1000) or "Written by `keep-coding check`.", MAX_BYTES
    )


def _item(gate: str, finding: Finding) -> str:
    """Output goes in an indented block, which no text inside it can close."""
    lines = (finding.excerpt or "").splitlines()[-_MAX_EXCERPT_LINES:]
    block = "".join(f"\n      {printable(line)}" for line in lines)
    return f"- **{gate}**: {prose(finding.message, 1000)}" + (f"\n{block}\n" if block else "")
