"""An attestation records one run or denial: what ran, on which tree, and under which rules."""

from typing import Literal

from keepcoding.domain.model import Model
from keepcoding.domain.policy import Backend, Capability, Network

PolicySource = Literal["default", "repository", "environment"]


class Attestation(Model):
    """Receipts include these, so they hold no secret and no home folder."""

    version: int = 1
    outcome: Literal["ran", "denied", "missing-program", "interrupted"] = "interrupted"
    reason: str | None = None  # of a denial
    command: str
    purpose: str
    backend: Backend
    capabilities: list[Capability]
    command_spec_hash: str
    policy_hash: str
    policy_source: PolicySource
    executable_path: str | None = None
    executable_sha256: str | None = None
    environment_keys: list[str] | None = None  # stays in the local log
    network: Network
    project_writes: str
    write_scopes: list[str]
    input_tree_hash: str
    started_at: str
    finished_at: str | None = None
    exit_code: int | None = None
    timed_out: bool | None = None
    output_limit_exceeded: bool | None = None
    output_sha256: str | None = None  # of the cleaned output
    produced_files: list[str] | None = None  # where writes were audited
