"""List what a reviewer must judge, what the operator has approved already, and what else the gates noted."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.model import Model
from keepcoding.domain.proof import PhaseProof
from keepcoding.domain.records import Approval, Waiver, Weakening
from keepcoding.domain.verdicts import Finding, GateResult, without_orders
from keepcoding.git.repository import Repository
from keepcoding.workflow.verify import unverified
from keepcoding.workflow.verify.verification import Inspection

Kind = Literal[
    "proof",
    "unverified",
    "waiver",
    "rewritten-tests",
    "loosened-check",
    "loosened-ci",
    "untested",
    "unproved",
    "between",
    "weakened-plan",
    "approved",
    "warning",
]

# The most serious kind comes first.
LABELS: dict[Kind, str] = {
    "proof": "Damaged proof",
    "unverified": "Unverified change",
    "waiver": "Waiver",
    "rewritten-tests": "Rewritten tests",
    "loosened-check": "Loosened check",
    "loosened-ci": "Loosened CI",
    "untested": "Untested code",
    "unproved": "Unproved phase",
    "between": "Change outside any phase",
    "weakened-plan": "Weakened plan",
    "approved": "Approval",
    "warning": "Warning",
}
_KINDS_OF_WARNINGS: dict[str, Kind] = {
    FindingCode.TESTS_REWRITTEN: "rewritten-tests",
    FindingCode.CHECK_REWRITTEN: "loosened-check",
    FindingCode.CHECK_SUPPRESSED: "loosened-check",
    FindingCode.CI_WEAKENED: "loosened-ci",
    FindingCode.NEW_TESTS_SKIPPED: "untested",
    # These two are only warnings where the operator's approval stood in for proof.
    FindingCode.UNTESTED_CODE: "approved",
    FindingCode.NOTHING_PROVED: "approved",
}
_ALLOWED_BY = {"approval": " The operator approved it.", "policy": " The policy allows it.", None: ""}


class Concern(Model):
    kind: Kind
    message: str
    phase: str | None = None
    path: str | None = None


class Review(NamedTuple):
    first: list[Concern]  # what a reviewer must judge
    approved: list[Concern]
    warnings: list[Concern]


class PassedGates(NamedTuple):
    phase: str | None
    gates: Sequence[GateResult]


def review_of(concerns: Iterable[Concern]) -> Review:
    """Sort the concerns by their weight, and name each one once, however many checkpoints repeat it."""
    distinct: dict[object, Concern] = {}
    for each in concerns:
        phase = each.phase if each.kind in ("proof", "unproved", "approved") else None
        distinct.setdefault((each.kind, each.message, each.path, phase), each)
    order, review = list(LABELS), Review([], [], [])
    lower = {"weakened-plan": review.approved, "approved": review.approved, "warning": review.warnings}
    for each in sorted(distinct.values(), key=lambda concern: order.index(concern.kind)):
        lower.get(each.kind, review.first).append(each)
    return review


def of_checkpoints(checkpoints: Sequence[PassedGates], waivers: Iterable[Waiver]) -> Iterator[Concern]:
    """Yield the concerns of one project's passed checkpoints, which come oldest first."""
    reasons = {waiver.fingerprint: waiver.reason for waiver in waivers}
    findings = [(phase, each) for phase, gates in checkpoints for gate in gates for each in gate.findings]
    proofs = [(phase, gate.proof) for phase, gates in checkpoints for gate in gates if gate.proof]
    for phase, finding in findings:
        message = without_orders(finding.message)
        if finding.severity == "waived":
            reason = reasons.get(finding.fingerprint or "", "none on record")
            message = f"Reason: {reason.rstrip('.')}. Waived: {message}"
            yield Concern(kind="waiver", message=message, phase=phase, path=finding.path)
        elif finding.severity == "warning" and finding.code != FindingCode.DECLARED_UNTESTED:
            kind = _KINDS_OF_WARNINGS.get(finding.code, "warning")
            yield Concern(kind=kind, message=message, phase=phase, path=finding.path)
    yield from _untested(proofs)
    yield from _unproved(proofs, findings)


def _untested(proofs: Sequence[tuple[str | None, PhaseProof]]) -> Iterable[Concern]:
    """Only a function's latest result counts, since a later phase may have tested it."""
    latest: dict[str, Concern] = {}
    for phase, proof in proofs:
        reasons = {name: f"is declared untested: {reason}" for name, reason in proof.untested.items()}
        if proof.outcome != "approved":
            reasons |= dict.fromkeys(
                proof.unnoticed, "was changed, and no test notices when it is knocked out."
            )
        for name, reason in reasons.items():
            path, _, function = name.partition("::")
            latest[name] = Concern(kind="untested", message=f"`{function}` {reason}", phase=phase, path=path)
        for name in proof.noticed:
            latest.pop(name, None)
    return latest.values()


def _unproved(
    proofs: Sequence[tuple[str | None, PhaseProof]], findings: Sequence[tuple[str | None, Finding]]
) -> Iterator[Concern]:
    covered = {phase for phase, proof in proofs if proof.outcome != "unbroken"}
    covered |= {phase for phase, each in findings if each.code == FindingCode.NOTHING_PROVED}  # it was waived
    for phase in (phase for phase, _ in proofs if phase not in covered):
        yield Concern(kind="unproved", message="Nothing broke, but no test proves its goal.", phase=phase)


def of_plan(version: int, weakenings: Iterable[Weakening]) -> Iterator[Concern]:
    for each in weakenings:
        message = f"Version {version}: {each.message.rstrip('.')}.{_ALLOWED_BY[each.allowed_by]}"
        yield Concern(kind="weakened-plan", message=message)


def of_answers(approvals: Iterable[Approval]) -> Iterator[Concern]:
    """Yield what the operator approved. A plan that gave something up is listed by `of_plan`."""
    for each in approvals:
        if each.status == "approved" and (each.kind != "plan" or each.note):
            note = f" The operator wrote: {each.note}" if each.note else ""
            yield Concern(kind="approved", message=each.prompt.partition("\n")[0] + note, phase=each.phase_id)


def of_proof(repo: Repository, head: str, found: Inspection, project_id: str) -> Iterator[Concern]:
    """Yield the ways in which the commit `head` differs from what the project's receipts say."""
    own = [each for each in found.checkpoints if each.project_id == project_id]
    findings = [(each.phase, finding) for each in own for finding in each.findings]
    for phase, finding in [*findings, *((None, finding) for finding in found.findings)]:
        kind: Kind = "proof" if finding.severity == "error" else "warning"
        yield Concern(kind=kind, message=finding.message, phase=phase, path=finding.path)
    # What a later project changed is for that project's receipts to cover.
    last = found.receipts[-1] if found.receipts else None
    if last and last.project_id == project_id and last.code_tree != found.code_tree:
        for finding in unverified.as_findings(found.unverified_paths(repo, head), "error"):
            yield Concern(kind="unverified", message=finding.message)
    receipts = [receipt for receipt in found.receipts if receipt.project_id == project_id]
    for _, finding in unverified.between_checkpoints(repo, found.proof.graph.home, receipts, found.added_by):
        yield Concern(kind="between", message=finding.message)
