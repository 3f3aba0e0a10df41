"""Check the receipts against the team's rules, so that CI enforces what the author's machine was asked to."""

from collections.abc import Iterator

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.receipt import Receipt, approved_versions
from keepcoding.domain.team_rules import RULES_FILE, TeamRules
from keepcoding.domain.text import one_line, storable
from keepcoding.domain.verdicts import Finding
from keepcoding.gates.own_files import is_own
from keepcoding.git.repository import Repository
from keepcoding.git.tree_outline import short_blob_ids
from keepcoding.workflow.verify.proof import Checkpoint, Proof


def check_job(checkpoints: list[Checkpoint], rules: TeamRules, will_replay: bool) -> None:
    """Add findings to the checkpoints of one job. A replay runs the checks itself, and needs no record of them."""
    receipts = [(each, each.receipt) for each in checkpoints if each.receipt]
    for checkpoint, receipt in receipts:
        for path in filter(rules.protects, [] if receipt.was_approved else receipt.changed_files):
            checkpoint.findings.append(_unapproved(path))
    checkpoint, last = receipts[-1]
    answers = (approval for _, receipt in receipts for approval in receipt.approvals)
    if rules.approve_plan and not any((each.kind, each.status) == ("plan", "approved") for each in answers):
        message = f"{RULES_FILE} requires the operator's approval of the plan, and no receipt shows it."
        checkpoint.refuse(FindingCode.RULES_NOT_MET, message)
    passed = {proven.command for proven in last.commands}
    for command in rules.checks if last.kind == "completion" and not will_replay else ():
        if command not in passed:
            message = f"{RULES_FILE} requires `{one_line(command)}`, and the receipt shows no pass of it."
            checkpoint.refuse(FindingCode.RULES_NOT_MET, message)


def unapproved_changes(
    repo: Repository, head: str, proof: Proof, receipts: list[Receipt], rules: TeamRules, paths: set[str]
) -> Iterator[Finding]:
    """Yield a finding for each protected path among `paths` whose content at HEAD nobody approved."""
    protected = [storable(path) for path in sorted(paths) if rules.protects(path)]
    blobs = short_blob_ids(repo, head, protected)
    approved = approved_versions(receipts)
    waived = {
        waiver.path
        for receipt in receipts
        for waiver in receipt.waivers
        if waiver.code == FindingCode.LATE_UNAPPROVED_CHANGE
    }
    for path in protected:
        if (
            (path, blobs.get(path)) not in approved
            and path not in waived
            and not is_own(path, proof.graph.home)
        ):
            yield _unapproved(path)


def changed_on_this_branch(repo: Repository, head: str, receipt_path: str) -> set[str]:
    """Return what the branch's own commits have changed since the one that added a receipt. Merges do not count."""
    commits = repo.text("rev-list", "--first-parent", head, "--", receipt_path).split()
    own = repo.run("rev-list", "--first-parent", "--no-merges", head, "--not", f"{commits[-1]}^@")
    options = ("--stdin", "-r", "-z", "--no-renames", "--no-commit-id", "--name-only")
    return set(repo.fields("diff-tree", *options, stdin=own))


def _unapproved(path: str) -> Finding:
    message = f"{path} is protected by {RULES_FILE}, and no receipt shows an approval of its change."
    return Finding(code=FindingCode.RULES_NOT_MET, message=message, path=path)
