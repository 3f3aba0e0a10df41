"""A receipt is the committed record of a checkpoint. With it, a clone can verify the work and continue it."""

import hashlib
import json
from typing import Any, Literal

from keepcoding.domain.model import Model
from keepcoding.domain.paths import OWN_FOLDER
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
from keepcoding.domain.verdicts import GateResult

FORMAT_VERSION = 1
PROJECTS_FOLDER = OWN_FOLDER + "projects/"
WORKTREES_FOLDER = OWN_FOLDER + "worktrees/"  # never tracked


class CitedFile(Model):
    path: str
    sha256: str  # of the bytes in Git


class ProvenCommand(Model):
    command: str
    gate: str
    exit_code: int
    duration_ms: int
    evidence: CitedFile
    attestation: dict[str, Any]


class PhaseMark(Model):
    status: PhaseStatus
    reason: str | None = None


class Receipt(Model):
    format_version: int = FORMAT_VERSION
    id: str
    project_id: str
    number: int  # counts from 1 within the project
    previous: CitedFile | None
    kind: Literal["checkpoint", "reverification", "completion"]
    phase: str | None
    summary: str
    created_at: str
    plan: CitedFile
    base_code_tree: str  # what the change was measured against
    code_tree: str
    changed_files: list[str]
    # A summary of the code tree, used to name what differs when a clone no longer has that tree.
    outline: dict[str, str] = {}
    refused_attempts: int
    gates: list[GateResult]
    commands: list[ProvenCommand]
    run_id: str
    claim_ids: list[str]
    # The other phases whose status this checkpoint changed.
    marked: dict[str, PhaseMark] = {}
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
    def path(self) -> str:
        """Return the receipt's path. It includes the id, so that two branches never write the same file."""
        return f"{PROJECTS_FOLDER}{self.project_id}/receipts/{self.number:04}-{self.phase or 'complete'}-{self.id}.json"


def plan_file(version: PlanVersion) -> tuple[str, bytes]:
    """Return the path and content of a plan version. Like a receipt, it is written once and never changed."""
    content = as_file({"formatVersion": FORMAT_VERSION, **version.model_dump(mode="json", exclude_none=True)})
    return (
        f"{PROJECTS_FOLDER}{version.project_id}/plan-v{version.version}-{sha256(content)[:8]}.json",
        content,
    )


def digest_of(document: dict[str, Any]) -> str:
    """Hash a receipt. This takes the parsed file instead of the model, so that new fields leave old digests valid."""
    rest = {key: value for key, value in document.items() if key != "digest"}
    return sha256(json.dumps(rest, sort_keys=True, separators=(",", ":")).encode())


def as_file(document: dict[str, Any]) -> bytes:
    return (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
