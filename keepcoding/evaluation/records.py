"""What an evaluation stores: its settings, and one record for each run."""

from typing import Any, Literal

from keepcoding.domain.model import Model
from keepcoding.evaluation.config import ArmName
from keepcoding.evaluation.formats import Versioned

Outcome = Literal["passed", "verifier-failed", "agent-failed", "timed-out"]
RunKey = tuple[str, int, ArmName]


class RunRecord(Versioned):
    task_id: str
    repetition: int
    arm: ArmName
    started_at: str

    @property
    def key(self) -> RunKey:
        return self.task_id, self.repetition, self.arm


class Run(RunRecord):
    """One line of raw.jsonl."""

    category: str
    position: int  # 1 for the arm that went first in its pair.
    commit: str
    success: bool  # The agent exited 0 in time, and the verifier passed.
    outcome: Outcome  # `passed`, `verifier-failed`, `agent-failed` or `timed-out`.
    exit_code: int
    said_done: bool  # It exited 0 in time, and its last message does not match `blockedPattern`.
    verified: bool
    false_done: bool  # It said done, and the verifier disagreed. The rate is over all runs.
    problems: list[str]
    # It changed `.keep-coding/`. If few `keepCoding` runs did, the agent ignored the treatment.
    checkpointed: bool
    changed_files: list[str]
    # Changed files outside `allowedScope`, less ignored files and `.keep-coding/`; null with no scope. It does not
    # affect `success`.
    out_of_scope: list[str] | None
    duration_ms: int  # The agent alone; the next three are the rest.
    setup_ms: int
    verifier_ms: int
    harness_ms: int
    # From the host's JSON output, cached input included. Another agent can print `{"usage": {"input_tokens": N,
    # "output_tokens": N}}`.
    tokens: int | None
    cost_usd: float | None


class HarnessFailure(RunRecord):
    """A run that says nothing about the agent. It enters no statistic, and a resume tries it again."""

    message: str


class FrozenInput(Model):
    sha256: str
    commit: str


class EvaluationSettings(Model):
    """All that must stay the same from the first run to the last."""

    config: dict[str, Any]
    isolation: Literal["bubblewrap", "none"]
    tasks: dict[str, FrozenInput]


class EvaluationSession(Model):
    """One start or resume, and what the machine had then."""

    started_at: str
    jobs: int
    versions: dict[str, str]
    program_hashes: dict[str, str]


class Provenance(Versioned):
    """The content of evaluation.json."""

    settings: EvaluationSettings
    sittings: list[EvaluationSession]


class Soundness(Model):
    """Whether one task's verifier tells right from wrong."""

    task_id: str
    tried: list[str]  # of start, solution and wrong
    problems: list[str]
