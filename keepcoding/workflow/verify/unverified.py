"""Name the code that differs from the last receipt's."""

from typing import Literal

from keepcoding.claims.home import Home
from keepcoding.domain.receipt import Receipt
from keepcoding.domain.text import counted, storable
from keepcoding.domain.verdicts import Finding
from keepcoding.gates.own_files import is_own
from keepcoding.system.git import Repository
from keepcoding.system.tree_outline import differences

MOST_FINDINGS = 50
UNVERIFIED = "unverified-change"


def unverified_paths(
    repo: Repository, head: str, home: Home, receipts: list[Receipt], commit_of: dict[str, str]
) -> list[str]:
    """`receipts` end with the last. `commit_of` gives, by receipt id, a commit of its code tree."""

    def differing_from(receipt: Receipt) -> list[str]:
        if commit := commit_of.get(receipt.id):
            paths = [storable(change.path) for change in repo.changes(commit, head)]
        else:
            paths = differences(repo, receipt.outline, head) if receipt.outline else []
        return [path for path in paths if not is_own(path, home)]

    last = receipts[-1]
    paths = differing_from(last)
    # A merge brings the work of another project, which has receipts of its own.
    latest = {receipt.project_id: receipt for receipt in receipts}
    written_by = {path: receipt.project_id for receipt in receipts for path in receipt.changed_files}
    for project_id in {written_by[path] for path in paths if path in written_by} - {last.project_id}:
        if since := set(differing_from(latest[project_id])):
            folders = tuple(path for path in since if path.endswith("/"))
            paths = [
                p for p in paths if written_by.get(p) != project_id or p in since or p.startswith(folders)
            ]
    return paths


def as_findings(paths: list[str], severity: Literal["error", "warning"]) -> list[Finding]:
    if not paths:
        message = "The code at HEAD, taken as a whole, is not the code that the last checkpoint tested."
        return [Finding(code=UNVERIFIED, message=message, severity=severity)]
    findings = [
        Finding(code=UNVERIFIED, message=_about(path), path=path, severity=severity)
        for path in paths[:MOST_FINDINGS]
    ]
    if more := len(paths[MOST_FINDINGS:]):
        message = f"And {counted(more, 'more unverified file')}; `--json` lists them all."
        findings.append(Finding(code=UNVERIFIED, message=message, severity=severity))
    return findings


def _about(path: str) -> str:
    what = f"Something in {path}" if path.endswith("/") else path
    return f"{what} is unverified: it differs from what the last checkpoint tested, and has no receipt."
