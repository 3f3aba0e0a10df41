"""Derive how often a phase was refused and which commits hold it, from its attempts or from its receipts."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple


class Passed(NamedTuple):
    """A checkpoint that passed."""

    id: str  # of the attempt and of its receipt
    commit: str | None
    summary: str
    changed_code: bool


@dataclass
class PhaseWork:
    refusals: int = 0  # all of them: also those that cost no attempt, or came before an `unblock`
    checkpoints: list[Passed] = field(default_factory=list)  # oldest first
    refusals_since_checkpoint: int = 0

    @property
    def holding(self) -> list[Passed]:
        """Return the checkpoints that hold the work. One that only recorded evidence does not, unless it is alone."""
        return [each for each in self.checkpoints if each.changed_code] or self.checkpoints[:1]

    @property
    def commit(self) -> str | None:
        return self.holding[-1].commit if self.checkpoints else None

    def add_refusal(self) -> None:
        self.refusals += 1
        self.refusals_since_checkpoint += 1

    def add_checkpoint(self, passed: Passed, refusals_in_receipt: int) -> None:
        """A clone knows of refusals only from the receipt."""
        self.refusals += max(refusals_in_receipt - self.refusals_since_checkpoint, 0)
        self.refusals_since_checkpoint = 0
        self.checkpoints.append(passed)


def is_refusal(outcomes: Iterable[str]) -> bool:
    """Return whether gates with these outcomes refused. An attempt that only waits for the operator did not."""
    return not {"failed", "error"}.isdisjoint(outcomes)
