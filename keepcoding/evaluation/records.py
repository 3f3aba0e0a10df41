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
    position: int  # 1 for the arm that went first in its pair
    commit: str
    success: bool
    outcome: Outcome
    exit_code: int
    said_done: bool
    verified: bool
    false_done: bool
    problems: list[str]
    checkpointed: bool  # whether it left Keep Coding's records in the tree
    changed_files: list[str]
    out_of_scope: list[str] | None  # None where the task states no scope
    duration_ms: int
    setup_ms: int
    verifier_ms: int
    harness_ms: int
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


class Session(Model):
    """One start or resume, and what the machine had then."""

    started_at: str
    jobs: int
    versions: dict[str, str]
    program_hashes: dict[str, str]


class Provenance(Versioned):
    """The content of evaluation.json."""

    settings: EvaluationSettings
    sittings: list[Session]


class Soundness(Model):
    """Whether one task's verifier tells right from wrong."""

    task_id: str
    tried: list[str]  # of start, solution and wrong
    problems: list[str]
