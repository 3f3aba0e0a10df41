"""Wait for the operator where a change needs their approval. An approval holds for one code tree only."""

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.team_rules import RULES_FILE, TeamRules
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding, Outcome
from keepcoding.gates.context import SKIPPED, GateContext, Verdict, fingerprint, judge
from keepcoding.gates.team_rules import read_rules
from keepcoding.git.tree_outline import short_blob_ids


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


def check_rules_file(context: GateContext) -> Verdict:
    """Raise if the rules that would be committed cannot be read, before any command runs."""
    read_rules(context.repo, context.candidate.tree)
    return SKIPPED


def check(context: GateContext) -> Verdict:
    candidate, history = context.candidate, context.history
    findings = _changed_outside_phases(context) if history.completing else _guarded_changes(context)
    if context.phase.requires_approval and (candidate.changes or not history.reverifying):
        message = f"The other gates passed. The operator must approve code tree {candidate.code_tree[:12]}."
        findings.insert(0, Finding(code=FindingCode.APPROVAL_NEEDED, message=message))
    if not findings:
        return SKIPPED
    for approval in history.approvals:
        if approval.status == "approved" and approval.detail.get("codeTree") == candidate.code_tree:
            message = f"Approved for this code tree ({approval.id})."
            return judge([Finding(code=FindingCode.APPROVED, message=message, severity="note")])
    return Verdict(Outcome.WAITING, findings)


def _guarded_changes(context: GateContext) -> list[Finding]:
    rules = _rules(context)
    findings = []
    for path in context.candidate.changed_files:
        if rules.protects(path):
            message = f"{path} is protected by {RULES_FILE}, so the operator must approve this change."
        elif path in context.history.approved_files and not context.phase.requires_approval:
            message = f"The operator approved {path} in an earlier phase, and must approve this change too."
        else:
            continue
        findings.append(Finding(code=FindingCode.APPROVAL_NEEDED, message=message, path=path))
    return findings


def _changed_outside_phases(context: GateContext) -> list[Finding]:
    """Find the guarded files that a plain commit, a merge or a rebase has left in a version that nobody approved."""
    history, rules = context.history, _rules(context)
    suspects = {change.path for change in history.late_commits} | history.checkpointed_blobs.keys()
    guarded = sorted(path for path in suspects if path in history.approved_files or rules.protects(path))
    blobs = short_blob_ids(context.repo, context.candidate.tree, guarded)
    approved = {*history.checkpointed_blobs.items()}
    for approval in history.approvals:
        approved.update(approval.detail.get("files", {}).items() if approval.status == "approved" else ())
    return [
        Finding(
            code=FindingCode.LATE_UNAPPROVED_CHANGE,
            message=f"{path} needs the operator's approval, and was changed outside any phase.",
            path=path,
            fingerprint=fingerprint("unapproved", path, blobs.get(path)),
        )
        for path in guarded
        if (path, blobs.get(path)) not in approved
    ]


def _rules(context: GateContext) -> TeamRules:
    try:
        return context.history.rules | read_rules(context.repo, context.candidate.base_tree)
    except RefusedError:  # this change corrects the file, which needs approval itself
        return context.history.rules
