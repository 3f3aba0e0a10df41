"""An attestation records one run or denial: what ran, on which tree, and under which rules."""

from typing import Literal

from keepcoding.domain.model import Model
from keepcoding.domain.policy import Backend, Capability, Network

PolicySource = Literal["default", "repository", "environment"]


class Attestation(Model):
    """Receipts of format 1 include these, so they hold no secret and no home folder."""

    version: int = 1
    # `ran`, `denied`, `missing-program` or `interrupted`.
    outcome: Literal["ran", "denied", "missing-program", "interrupted"] = "interrupted"
    reason: str | None = None  # Why it was denied.
    command: str
    purpose: str  # The gate's name, or what else it ran for.
    backend: Backend
    capabilities: list[Capability]
    command_spec_hash: str
    policy_hash: str
    policy_source: PolicySource
    executable_path: str | None = None
    executable_sha256: str | None = None
    environment_keys: list[str] | None = None  # The names of its variables.
    network: Network
    project_writes: str
    write_scopes: list[str]
    input_tree_hash: str  # The Git tree that it ran on.
    started_at: str
    finished_at: str | None = None
    exit_code: int | None = None
    timed_out: bool | None = None
    output_limit_exceeded: bool | None = None
    output_sha256: str | None = None  # The hash of the cleaned output.
    produced_files: list[str] | None = None  # The files that it wrote, where writes were audited.
