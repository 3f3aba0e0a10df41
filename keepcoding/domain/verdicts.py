"""The results of gates, and of the commands that they run."""

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import Any, Literal

from pydantic import Field

from keepcoding.domain.model import Model
from keepcoding.domain.proof import PhaseProof, Requirement

GateName = Literal[
    "scope",
    "secrets",
    "test-integrity",
    "budget",
    "impacted-tests",
    "acceptance",
    "proof",
    "approvals",
    "correction",
    "critic",
    "git",
]
# These are the purposes of the two runs that show a command going from red to green.
BEFORE, AFTER = "proof-before", "proof-after"
_ORDER = re.compile(
    r"(?<=\.) (If (it|you|the phase)|Add|Amend|Fix|Have|Implement|Let|Make|Put|Read|Remove|Run|Take|Undo|Write)\b"
)


def without_orders(message: str) -> str:
    """Return what a finding found, without the closing sentences that tell the agent what to do."""
    return _ORDER.split(message, maxsplit=1)[0]


def _absent(value: object) -> bool:
    return value is None


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    WAITING = "waiting"  # for the operator
    SKIPPED = "skipped"  # did not apply, or an earlier gate refused
    ERROR = "error"  # could not check, which never passes


class Finding(Model):
    """Only an `error` refuses. A `warning` is for the reviewer; a `note` says how the gate went about it."""

    code: str
    message: str
    path: str | None = Field(None, exclude_if=_absent)
    severity: Literal["error", "warning", "note", "waived"] = "error"
    # The lines of output that matter.
    excerpt: str | None = Field(None, exclude_if=_absent)
    # Set where the operator may waive it: a hash of this finding and of the content that it is about.
    fingerprint: str | None = Field(None, exclude_if=_absent)
    # The command whose run it is about, where a replay needs to know.
    command: str | None = Field(None, exclude_if=_absent)
    # A shell command that brings the file back, in case the agent undoes an edit that was the user's.
    recover: str | None = Field(None, exclude_if=_absent)


class GateResult(Model):
    name: GateName
    outcome: Outcome
    findings: list[Finding] = []
    duration_ms: int = 0
    proof: PhaseProof | None = Field(None, exclude_if=_absent)  # of a phase
    # These are given at completion, and after new links.
    requirements: list[Requirement] | None = Field(None, exclude_if=_absent)

    @property
    def refuses(self) -> bool:
        return self.outcome not in (Outcome.PASSED, Outcome.SKIPPED)


def with_results_of(
    gates: Sequence[GateResult], done_when: Sequence[str], known: Sequence[Requirement]
) -> list[Requirement]:
    """Add what a passed checkpoint found to the known requirements. Any phase's proof proves a contract's only item."""
    by_text = {each.text: each for each in known}
    for gate in gates:
        by_text |= {each.text: each for each in gate.requirements or ()}
        if len(done_when) == 1 and gate.proof and gate.proof.outcome == "proved":
            only = by_text.get(done_when[0]) or Requirement(text=done_when[0])
            if not only.is_linked and only.state != "confirmed":
                by_text[only.text] = only.judged(
                    "proved", gate.proof.red_to_green or [gate.proof.command or ""]
                )
    return list(by_text.values())


class CommandRun(Model):
    command: str  # as the user would run it again, without the options that we added to get a report
    purpose: str  # the gate's name, or what else it was run for
    exit_code: int
    output: str  # cleaned: no terminal codes, secrets or home directory
    started_at: str
    duration_ms: int
    stopped: Literal["timeout", "output-limit"] | None = None
    attestation: dict[str, Any] = {}
    # Standard output as it came, for a caller that asked to parse it. Never stored.
    raw_stdout: bytes = Field(b"", exclude=True, repr=False)

    @property
    def succeeded(self) -> bool:
        return self.exit_code == 0 and self.stopped is None
