"""Check Git's history and the work tree for edits to files that must be written only once."""

import os
from dataclasses import dataclass

from keepcoding.claims import storage
from keepcoding.claims.graph import Graph
from keepcoding.claims.home import FILES
from keepcoding.claims.parts import checkpoint_part_path, is_part
from keepcoding.claims.trees import blob_ids
from keepcoding.domain.codes import FindingCode
from keepcoding.domain.receipt import PROJECTS_FOLDER
from keepcoding.domain.verdicts import Finding
from keepcoding.git.repository import Repository
from keepcoding.workflow.verify.audit import claim_findings
from keepcoding.workflow.verify.proof import MAX_FILE_BYTES, Checkpoint, Proof, is_receipt, within_home


@dataclass(frozen=True)
class AddingCommit:
    commit: str
    oid: str
    order: int  # higher for a later commit


def adding_commits(repo: Repository, commit: str) -> dict[str, AddingCommit]:
    """Return the commit that first added each receipt, as far as this clone has the history."""
    commits = repo.run("rev-list", "--topo-order", "--reverse", commit, "--", PROJECTS_FOLDER)
    options = ("--stdin", "--root", "-r", "-z", "--no-renames", "--diff-filter=A")
    fields = iter(repo.fields("diff-tree", *options, "--", PROJECTS_FOLDER, stdin=commits))
    found: dict[str, AddingCommit] = {}
    adding, order = "", 0
    for field in fields:
        if not field.startswith(":"):
            adding, order = field, order + 1
        elif is_receipt(path := next(fields)):
            found.setdefault(path, AddingCommit(adding, field.split()[3], order))
    return found


def check_history(proof: Proof, added_by: dict[str, AddingCommit]) -> list[Finding]:
    """Compare each receipt with its first committed version.

    This reveals an edit even if its hashes were recomputed.
    """
    for checkpoint in proof.checkpoints:
        addition = added_by.get(checkpoint.path)
        if addition and checkpoint.receipt and addition.oid != proof.entries[checkpoint.path].oid:
            message = f"The receipt was edited after the commit {addition.commit[:12]} added it."
            checkpoint.refuse(FindingCode.RECEIPT_EDITED, message)
    # Where anything still cites it, the audit has refused. Otherwise the checkpoint was reverted whole.
    return [
        Finding(
            code=FindingCode.RECEIPT_REMOVED,
            message=f"A receipt that the commit {addition.commit[:12]} added has been removed.",
            path=path,
            severity="warning",
        )
        for path, addition in added_by.items()
        if path not in proof.entries
    ]


def check_work_tree(repo: Repository, proof: Proof) -> list[Finding]:
    """Find uncommitted edits to the proof. This reads the files, since the index can be told to ignore an edit."""
    findings = []
    edits = _uncommitted(repo, proof)
    citing = _checkpoints_citing(proof) if edits else {}
    for path, how in edits.items():
        message = f"This file of the proof was {how} in the work tree. If by mistake, restore it from Git."
        finding = Finding(code=FindingCode.UNCOMMITTED_EDIT, message=message, path=path)
        for checkpoint in citing.get(within_home(path), ()):
            checkpoint.findings.append(finding)
        if within_home(path) not in citing:
            findings.append(finding)
    if too_large := _graph_files_too_large(repo, proof):
        return findings + too_large
    _check_uncommitted_claims(repo, proof)
    return findings


def _uncommitted(repo: Repository, proof: Proof) -> dict[str, str]:
    differing = [
        path for path, size in proof.files.sizes.items() if _read(repo, path, size) != proof.files[path]
    ]
    huge = {path for path in differing if (_size(repo, path) or 0) > 2 * MAX_FILE_BYTES}
    # Line endings and filters may make a clean checkout differ from what Git stores, though not by that much.
    ids = blob_ids(repo, [path for path in differing if path not in huge])
    changes = {}
    for path in differing:
        if path in huge or ids.get(path) not in (None, proof.entries[path].oid):
            changes[path] = "edited"
        elif path not in ids and not repo.enabled("core.sparsecheckout"):
            changes[path] = "deleted"
    for file in (repo.root / PROJECTS_FOLDER).glob("*/receipts/*.json"):
        if (path := file.relative_to(repo.root).as_posix()) not in proof.entries:
            changes[path] = "added"
    return changes


def _graph_files_too_large(repo: Repository, proof: Proof) -> list[Finding]:
    paths = [proof.graph.home.prefix + path for path in FILES.values()]
    message = f"In the work tree, this file is larger than the limit of {storage.MAX_BYTES:,} bytes."
    return [
        Finding(code=FindingCode.UNCOMMITTED_EDIT, message=message, path=path)
        for path in paths
        if (_size(repo, path) or 0) > storage.MAX_BYTES
    ]


def _check_uncommitted_claims(repo: Repository, proof: Proof) -> None:
    home = proof.graph.home.prefix
    found = {kind: _read(repo, home + path, storage.MAX_BYTES) for kind, path in FILES.items()}
    on_disk = {kind: content for kind, content in found.items() if content}
    if not on_disk and repo.enabled("core.sparsecheckout"):
        return
    # An edited part has been reported already.
    on_disk |= {path: content for path, content in proof.claims.files.items() if is_part(path)}
    if on_disk == proof.claims.files:
        return
    graph = Graph(on_disk)
    for checkpoint in proof.checkpoints:
        if checkpoint.receipt and checkpoint.passed:
            for finding in claim_findings(checkpoint.receipt, graph, home):
                checkpoint.refuse(
                    FindingCode.UNCOMMITTED_EDIT, f"In the work tree: {finding.message}", finding.path
                )


def _checkpoints_citing(proof: Proof) -> dict[str, list[Checkpoint]]:
    """Return the checkpoints that cite each file, keyed by its path within the graph's home."""
    citing: dict[str, list[Checkpoint]] = {}
    for checkpoint in proof.checkpoints:
        receipt = checkpoint.receipt
        cited = [receipt.plan, *(proven.evidence for proven in receipt.commands)] if receipt else []
        part = [checkpoint_part_path(receipt.run_id)] if receipt else []
        for path in {within_home(checkpoint.path), *part, *(within_home(file.path) for file in cited)}:
            citing.setdefault(path, []).append(checkpoint)
    return citing


def _read(repo: Repository, path: str, max_bytes: int) -> bytes | None:
    size = _size(repo, path)
    return None if size is None or size > max_bytes else (repo.root / path).read_bytes()


def _size(repo: Repository, path: str) -> int | None:
    """Return the size of a regular file, and None for anything else."""
    location = os.path.join(repo.root, path)
    return os.path.getsize(location) if os.path.isfile(location) and not os.path.islink(location) else None
