"""What needs a person's word has it. An approval holds for one code tree only."""

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding, Outcome
from keepcoding.gates.context import SKIPPED, GateContext, Verdict, judge


def check_requests(context: GateContext) -> Verdict:
    """A request for scope, or a question, is answered before the phase may end."""
    findings = [
        Finding(
            code=FindingCode.REQUEST_PENDING,
            message=f"The operator has not answered {each.id}: {one_line(each.prompt)}",
        )
        for each in context.history.approvals
        if each.status == "pending" and each.kind in ("scope", "question")
    ]
    return Verdict(Outcome.WAITING, findings) if findings else SKIPPED


def check(context: GateContext) -> Verdict:
    candidate = context.candidate
    nothing_new = context.history.reverifying and not candidate.changes
    if nothing_new or not context.phase.requires_approval:
        return SKIPPED
    for approval in context.history.approvals:
        if approval.status == "approved" and approval.detail.get("codeTree") == candidate.code_tree:
            message = f"Approved for this code tree ({approval.id})."
            return judge([Finding(code="approved", message=message, severity="note")])
    message = f"The other gates passed. The operator must approve code tree {candidate.code_tree[:12]}."
    return Verdict(Outcome.WAITING, [Finding(code=FindingCode.APPROVAL_NEEDED, message=message)])
