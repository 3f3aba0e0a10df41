"""Name the files that differ from what the last receipt tested."""

from collections.abc import Iterator
from typing import Literal

from keepcoding.claims.home import Home
from keepcoding.domain.codes import FindingCode
from keepcoding.domain.receipt import Receipt
from keepcoding.domain.text import counted, storable
from keepcoding.domain.verdicts import Finding
from keepcoding.gates.own_files import is_own
from keepcoding.git.repository import Repository
from keepcoding.git.tree_outline import differences, short_blob_ids
from keepcoding.workflow.verify.history import AddingCommit

MAX_FINDINGS = 50


def unverified_paths(
    repo: Repository, head: str, home: Home, receipts: list[Receipt], commit_of: dict[str, str]
) -> list[str]:
    """Return the paths that no receipt covers.

    `receipts` come oldest first, and `commit_of` maps their ids to commits.
    """

    def differing_from(receipt: Receipt) -> list[str]:
        if commit := commit_of.get(receipt.id):
            paths = [storable(change.path) for change in repo.changes(commit, head)]
        elif receipt.outline:
            paths = differences(repo, receipt.outline, head)
        else:
            own = [each for each in receipts if each.project_id == receipt.project_id]
            paths = _differences_from_job(repo, head, own)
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


def _differences_from_job(repo: Repository, head: str, receipts: list[Receipt]) -> list[str]:
    """Name the differences after a rebase or a squash, from where the job began and the files that it changed."""
    tested = {path: receipt.blobs.get(path) for receipt in receipts for path in receipt.changed_files}
    now = short_blob_ids(repo, head, tested)
    paths = {path for path, blob in tested.items() if now.get(path) != blob}
    bases = (f"{each.base_commit}^{{commit}}" for each in reversed(receipts) if each.base_commit)
    if start := next(filter(None, map(repo.resolve, bases)), None):
        paths |= {storable(change.path) for change in repo.changes(start, head)} - tested.keys()
    return sorted(paths)


def between_checkpoints(
    repo: Repository, home: Home, receipts: list[Receipt], added_by: dict[str, AddingCommit]
) -> Iterator[tuple[Receipt, Finding]]:
    """Yield a warning for code that changed between two checkpoints. Later commands ran on it, but no gate saw it."""
    latest: dict[str, Receipt] = {}
    for later in receipts:
        earlier, latest[later.project_id] = latest.get(later.project_id), later
        if earlier is None or later.base_code_tree == earlier.code_tree:
            continue
        old, new = added_by.get(earlier.path), added_by.get(later.path)
        what = "" if later.base_commit else "The code"  # a rebase or a merge explains the change
        if old and new and old.commit != new.commit:  # after a rebase, what came from upstream is in both
            changed = {change.path for change in repo.changes(old.commit, new.commit)}.difference(
                later.changed_files
            )
            paths = sorted(storable(path) for path in changed if not is_own(path, home))
            what = ", ".join(paths[:5]) + (f" and {len(paths) - 5:,} more" if paths[5:] else "")
        if what:
            message = (
                f"{what} changed between checkpoints {earlier.number} and {later.number}, with no receipt."
            )
            yield (
                later,
                Finding(code=FindingCode.CHANGED_BETWEEN_CHECKPOINTS, message=message, severity="warning"),
            )


def as_findings(paths: list[str], severity: Literal["error", "warning"]) -> list[Finding]:
    if not paths:
        message = "The code at HEAD, taken as a whole, is not the code that the last checkpoint tested."
        return [Finding(code=FindingCode.UNVERIFIED_CHANGE, message=message, severity=severity)]
    findings = [
        Finding(code=FindingCode.UNVERIFIED_CHANGE, message=_about(path), path=path, severity=severity)
        for path in paths[:MAX_FINDINGS]
    ]
    if more := len(paths[MAX_FINDINGS:]):
        message = f"And {counted(more, 'more unverified file')}; `--json` lists them all."
        findings.append(Finding(code=FindingCode.UNVERIFIED_CHANGE, message=message, severity=severity))
    return findings


def _about(path: str) -> str:
    what = f"Something in {path}" if path.endswith("/") else path
    return f"{what} is unverified: it differs from what the last checkpoint tested, and has no receipt."
