"""List what a reviewer should look at first: where a check was relaxed, and what the proof does not cover."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.model import Model
from keepcoding.domain.records import Waiver, Weakening
from keepcoding.domain.verdicts import GateResult
from keepcoding.git.repository import Repository
from keepcoding.workflow.verify import unverified
from keepcoding.workflow.verify.verification import Inspection

Kind = Literal[
    "proof",
    "unverified",
    "waiver",
    "rewritten-tests",
    "loosened-check",
    "weakened-plan",
    "between",
    "warning",
]

# The most serious kind comes first.
LABELS: dict[Kind, str] = {
    "proof": "Damaged proof",
    "unverified": "Unverified change",
    "waiver": "Waiver",
    "rewritten-tests": "Rewritten tests",
    "loosened-check": "Loosened check",
    "weakened-plan": "Weakened plan",
    "between": "Change outside any phase",
    "warning": "Warning",
}
_KINDS_OF_WARNINGS: dict[str, Kind] = {
    FindingCode.TESTS_REWRITTEN: "rewritten-tests",
    FindingCode.CHECK_REWRITTEN: "loosened-check",
    FindingCode.CHECK_SUPPRESSED: "loosened-check",
    FindingCode.CI_WEAKENED: "loosened-check",
}
_ALLOWED_BY = {"approval": " The operator approved it.", "policy": " The policy allows it.", None: ""}


class Concern(Model):
    kind: Kind
    message: str
    phase: str | None = None
    path: str | None = None


def most_serious_first(concerns: Iterable[Concern]) -> list[Concern]:
    distinct = {(each.kind, each.message, each.phase, each.path): each for each in concerns}
    order = list(LABELS)
    return sorted(distinct.values(), key=lambda concern: order.index(concern.kind))


def of_checkpoint(
    phase: str | None, gates: Sequence[GateResult], waivers: Iterable[Waiver]
) -> Iterator[Concern]:
    """Yield the waivers and warnings of a checkpoint that passed."""
    reasons = {waiver.fingerprint: waiver.reason for waiver in waivers}
    for finding in (finding for gate in gates for finding in gate.findings):
        if finding.severity == "waived":
            reason = reasons.get(finding.fingerprint or "", "none on record")
            message = f"Reason: {reason.rstrip('.')}. Waived: {finding.message}"
            yield Concern(kind="waiver", message=message, phase=phase, path=finding.path)
        elif finding.severity == "warning":
            kind = _KINDS_OF_WARNINGS.get(finding.code, "warning")
            yield Concern(kind=kind, message=finding.message, phase=phase, path=finding.path)


def of_plan(version: int, weakenings: Iterable[Weakening]) -> Iterator[Concern]:
    for each in weakenings:
        message = f"Version {version}: {each.message.rstrip('.')}.{_ALLOWED_BY[each.allowed_by]}"
        yield Concern(kind="weakened-plan", message=message)


def of_proof(repo: Repository, head: str, found: Inspection, project_id: str) -> Iterator[Concern]:
    """Yield the ways in which the commit `head` differs from what the project's receipts say."""
    own = [each for each in found.checkpoints if each.project_id == project_id]
    findings = [(each.phase, finding) for each in own for finding in each.findings]
    for phase, finding in [*findings, *((None, finding) for finding in found.findings)]:
        kind: Kind = "proof" if finding.severity == "error" else "warning"
        yield Concern(kind=kind, message=finding.message, phase=phase, path=finding.path)
    if own and found.receipts and found.receipts[-1].code_tree != found.code_tree:
        for finding in unverified.as_findings(found.unverified_paths(repo, head), "error"):
            yield Concern(kind="unverified", message=finding.message)
    receipts = [receipt for receipt in found.receipts if receipt.project_id == project_id]
    for _, finding in unverified.between_checkpoints(repo, found.proof.graph.home, receipts, found.added_by):
        yield Concern(kind="between", message=finding.message)
