"""A receipt is the committed record of a checkpoint. With it, a clone can verify the work and continue it."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self

from pydantic import Field

from keepcoding.domain.json_layout import compact_json
from keepcoding.domain.model import Model
from keepcoding.domain.paths import OWN_FOLDER
from keepcoding.domain.phase_work import Passed, PhaseWork
from keepcoding.domain.proof import Requirement
from keepcoding.domain.records import (
    Approval,
    Assumption,
    Correction,
    Decision,
    PhaseStatus,
    PlanVersion,
    Usage,
    Waiver,
)
from keepcoding.domain.verdicts import GateResult, Outcome

FORMAT_VERSION = 2
SHORT_ID_LENGTH = 12
PROJECTS_FOLDER = OWN_FOLDER + "projects/"
WORKTREES_FOLDER = OWN_FOLDER + "worktrees/"  # never tracked


class CitedFile(Model):
    path: str
    sha256: str = Field(min_length=SHORT_ID_LENGTH)  # of the bytes in Git; since format 2, its start

    @classmethod
    def of(cls, path: str, content: bytes) -> Self:
        return cls(path=path, sha256=sha256(content)[:SHORT_ID_LENGTH])


class ProvenCommand(Model):
    command: str
    gate: str
    exit_code: int = 0
    duration_ms: int
    evidence: CitedFile
    attestation: dict[str, Any] = {}  # only in format 1


class PhaseMark(Model):
    status: PhaseStatus
    reason: str | None = None


class Receipt(Model):
    """`workflow.checkpoint.receipt_file` writes it to a file, without the fields that have their defaults."""

    format_version: int = FORMAT_VERSION
    id: str
    project_id: str
    number: int  # counts from 1 within the project
    previous: CitedFile | None = None
    kind: Literal["checkpoint", "reverification", "completion"]  # only format 1 has re-verifications
    phase: str | None = None
    summary: str
    created_at: str
    plan: CitedFile
    base_commit: str | None = None  # where the job began, or what it was since rebased on or merged with
    base_code_tree: str  # what the change was measured against
    code_tree: str
    changed_files: list[str] = []
    # The short id of each changed file that exists, to name what differs when a clone no longer has the code tree.
    blobs: dict[str, str] = {}
    outline: dict[str, str] = {}  # format 1 summarised the whole code tree for that purpose
    refused_attempts: int = 0  # those that count towards maxAttempts
    other_refusals: int = 0  # those that cost no attempt, or came before an `unblock`
    gates: list[GateResult]
    commands: list[ProvenCommand]
    run_id: str
    claim_ids: list[str]
    claims_hash: str | None = None  # of the part of the graph that holds those claims
    reverified: list[str] = []  # the earlier phases whose commands passed again
    marked: dict[str, PhaseMark] = {}  # only in format 1: the phases that were left to be re-verified
    # These hold what is new or changed since the previous receipt.
    waivers: list[Waiver] = []
    approvals: list[Approval] = []
    decisions: list[Decision] = []
    assumptions: list[Assumption] = []
    corrections: list[Correction] = []
    # These are totals so far.
    usage: list[Usage] = []
    wall_clock_ms: int = 0
    digest: str = ""  # `digest_of` all the rest

    @property
    def was_approved(self) -> bool:
        return any(gate.name == "approvals" and gate.outcome is Outcome.PASSED for gate in self.gates)

    @property
    def linked_requirements(self) -> list[Requirement]:
        """Return the requirements that have been tested. Each has the command that did so."""
        return [each for gate in self.gates for each in gate.requirements or () if each.command]

    @property
    def path(self) -> str:
        """Return the receipt's path. It includes the id, so that two branches never write the same file."""
        return f"{PROJECTS_FOLDER}{self.project_id}/receipts/{self.number:04}-{self.phase or 'complete'}-{self.id}.json"


def work_by_phase(receipts: Iterable[Receipt], commit_of: Mapping[str, str]) -> dict[str, PhaseWork]:
    """`receipts` are one project's, oldest first, and `commit_of` maps their paths to the commits that added them."""
    work: dict[str, PhaseWork] = {}
    for each in (each for each in receipts if each.phase):
        passed = Passed(each.id, commit_of.get(each.path), each.summary, bool(each.changed_files))
        work.setdefault(each.phase or "", PhaseWork()).add_checkpoint(
            passed, each.refused_attempts + each.other_refusals
        )
    return work


def approved_versions(receipts: Iterable[Receipt]) -> set[tuple[str, str | None]]:
    """Return the path and short blob id of each file that the operator approved. None stands for a deletion."""
    versions: set[tuple[str, str | None]] = set()
    for receipt in receipts:
        if receipt.was_approved:
            versions.update((path, receipt.blobs.get(path)) for path in receipt.changed_files)
        for files in (each.detail.get("files") for each in receipt.approvals if each.status == "approved"):
            if isinstance(files, dict):
                versions.update((path, str(blob) if blob else None) for path, blob in files.items())
    return versions


def plan_file(version: PlanVersion) -> tuple[str, bytes]:
    """Return the path and content of a plan version. Like a receipt, it is written once and never changed."""
    document = version.model_dump(mode="json", exclude_defaults=True)
    content = compact_json({"formatVersion": FORMAT_VERSION, **document}, 3)
    return (
        f"{PROJECTS_FOLDER}{version.project_id}/plan-v{version.version}-{sha256(content)[:8]}.json",
        content,
    )


def digest_of(document: dict[str, Any]) -> str:
    """Hash a receipt. This takes the parsed file instead of the model, so that new fields leave old digests valid."""
    rest = {key: value for key, value in document.items() if key != "digest"}
    digest = sha256(json.dumps(rest, sort_keys=True, separators=(",", ":")).encode())
    return digest if document.get("formatVersion") == 1 else digest[:SHORT_ID_LENGTH]


def as_file(document: dict[str, Any]) -> bytes:
    return compact_json(document, 1)


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
