"""What Git's history, and the work tree, say about files that should have been written once."""

import os
from dataclasses import dataclass

from keepcoding.claims.graph import Graph
from keepcoding.claims.home import FILES
from keepcoding.claims.trees import blob_ids
from keepcoding.domain.receipt import PROJECTS_FOLDER
from keepcoding.domain.verdicts import Finding
from keepcoding.system.git import Repository
from keepcoding.workflow.verify.audit import claim_findings
from keepcoding.workflow.verify.proof import Checkpoint, Proof, from_home, is_receipt


@dataclass(frozen=True)
class Arrival:
    commit: str
    oid: str
    order: int  # higher for a later commit


def arrivals(repo: Repository, commit: str) -> dict[str, Arrival]:
    """How each receipt first came into the history, as far as this clone has it."""
    commits = repo.run("rev-list", "--topo-order", "--reverse", commit, "--", PROJECTS_FOLDER)
    options = ("--stdin", "--root", "-r", "-z", "--no-renames", "--diff-filter=A")
    fields = iter(repo.fields("diff-tree", *options, "--", PROJECTS_FOLDER, stdin=commits))
    found: dict[str, Arrival] = {}
    adding, order = "", 0
    for field in fields:
        if not field.startswith(":"):
            adding, order = field, order + 1
        elif is_receipt(path := next(fields)):
            found.setdefault(path, Arrival(adding, field.split()[3], order))
    return found


def check_history(proof: Proof, arrived: dict[str, Arrival]) -> list[Finding]:
    """Recomputing a receipt's hashes does not hide an edit, as long as the history is there."""
    for checkpoint in proof.checkpoints:
        arrival = arrived.get(checkpoint.path)
        if arrival and checkpoint.receipt and arrival.oid != proof.entries[checkpoint.path].oid:
            message = f"The receipt was edited after the commit {arrival.commit[:12]} added it."
            checkpoint.refuse("receipt-edited", message)
    # Where anything still cites it, the audit has refused. Otherwise the checkpoint was reverted whole.
    return [
        Finding(
            code="receipt-removed",
            message=f"A receipt that the commit {arrival.commit[:12]} added has been removed.",
            path=path,
            severity="warning",
        )
        for path, arrival in arrived.items()
        if path not in proof.entries
    ]


def check_work_tree(repo: Repository, proof: Proof) -> list[Finding]:
    """Reads the files themselves, since the index can be told to overlook an edit."""
    findings = []
    for path, how in _uncommitted(repo, proof).items():
        message = f"This file of the proof was {how} in the work tree. If by mistake, restore it from Git."
        finding = Finding(code="uncommitted-edit", message=message, path=path)
        citing = [checkpoint for checkpoint in proof.checkpoints if _cites(checkpoint, path)]
        for checkpoint in citing:
            checkpoint.findings.append(finding)
        if not citing:
            findings.append(finding)
    _check_uncommitted_claims(repo, proof)
    return findings


def _uncommitted(repo: Repository, proof: Proof) -> dict[str, str]:
    on_disk = {path: _read(repo, path, len(content)) for path, content in proof.files.items()}
    # Line endings and filters may make a clean checkout differ from what Git stores.
    ids = blob_ids(repo, [path for path, content in on_disk.items() if content != proof.files[path]])
    changes = {path: "edited" for path, oid in ids.items() if oid != proof.entries[path].oid}
    if not repo.enabled("core.sparsecheckout"):
        changes |= {
            path: "deleted" for path, content in on_disk.items() if content is None and path not in ids
        }
    for file in (repo.root / PROJECTS_FOLDER).glob("*/receipts/*.json"):
        if (path := file.relative_to(repo.root).as_posix()) not in proof.entries:
            changes[path] = "added"
    return changes


def _check_uncommitted_claims(repo: Repository, proof: Proof) -> None:
    home = proof.graph.home.prefix
    on_disk = {kind: content for kind, path in FILES.items() if (content := _read(repo, home + path))}
    if on_disk == proof.graph.files() or (not on_disk and repo.enabled("core.sparsecheckout")):
        return
    graph = Graph(on_disk)
    for checkpoint in proof.checkpoints:
        if checkpoint.receipt and checkpoint.passed:
            for finding in claim_findings(checkpoint.receipt, graph, home):
                checkpoint.refuse("uncommitted-edit", f"In the work tree: {finding.message}", finding.path)


def _cites(checkpoint: Checkpoint, path: str) -> bool:
    receipt = checkpoint.receipt
    cited = [receipt.plan, *(proven.evidence for proven in receipt.commands)] if receipt else []
    return path == checkpoint.path or any(from_home(file.path) == from_home(path) for file in cited)


def _read(repo: Repository, path: str, expected_bytes: int | None = None) -> bytes | None:
    location = os.path.join(repo.root, path)
    if os.path.islink(location) or not os.path.isfile(location):
        return None
    with open(location, "rb") as file:
        return file.read(-1 if expected_bytes is None else expected_bytes + 1)
