"""The content of summary.json."""

from typing import Literal

from keepcoding.domain.model import Model
from keepcoding.domain.text import counted
from keepcoding.evaluation.config import ArmName
from keepcoding.evaluation.records import HarnessFailure, Provenance

Conclusion = Literal["better", "worse", "no-difference-shown", "too-few-tasks"]

ARM_TITLES: dict[ArmName, str] = {"baseline": "Baseline", "keepCoding": "Keep Coding"}
_CONCLUSIONS: dict[Conclusion, str] = {
    "better": "The Keep Coding arm did better.",
    "worse": "The Keep Coding arm did worse.",
    "no-difference-shown": "No difference is shown.",
    "too-few-tasks": "These are too few tasks for a conclusion.",
}


class Interval(Model):
    low: float
    high: float


class Share(Model):
    count: int
    of: int
    rate: float
    wilson95: Interval

    def __str__(self) -> str:
        interval = self.wilson95
        return f"{self.count}/{self.of}, {self.rate:.0%} ({interval.low:.0%} to {interval.high:.0%})"


class Amount(Model):
    """Statistics over the runs that reported a value."""

    runs: int
    total: float
    mean: float
    median: float


class ArmSummary(Model):
    successes: int
    rate: float
    wilson95: Interval
    said_done: int
    false_done: Share
    out_of_scope: Share | None  # runs with such an edit, of those whose task states a scope
    checkpointed: int
    agent_failures: int
    timeouts: int
    duration_ms: Amount
    tokens: Amount | None
    cost_usd: Amount | None


class Discordant(Model):
    baseline_only: int
    keep_coding_only: int


class Comparison(Model):
    runs: int  # of each arm; a run counts only once its partner has been made too
    baseline: ArmSummary
    keep_coding: ArmSummary
    absolute_delta: float
    discordant: Discordant
    mcnemar_exact_p: float

    def arm(self, name: ArmName) -> ArmSummary:
        return self.baseline if name == "baseline" else self.keep_coding

    def success(self, name: ArmName) -> Share:
        arm = self.arm(name)
        return Share(count=arm.successes, of=self.runs, rate=arm.rate, wilson95=arm.wilson95)


class Headline(Model):
    """The mean, over tasks, of the Keep Coding arm's success rate minus the baseline's."""

    tasks: int
    mean_delta: float
    interval95: Interval
    conclusion: Conclusion

    def __str__(self) -> str:
        return (
            f"{_CONCLUSIONS[self.conclusion]} Difference in success rate: {points(self.mean_delta)} points "
            f"(95% interval over {counted(self.tasks, 'task')}: "
            f"{points(self.interval95.low)} to {points(self.interval95.high)})."
        )


class Summary(Provenance):
    complete: bool
    planned_pairs: int
    isolation: str
    headline: Headline | None
    overall: Comparison | None
    by_category: dict[str, Comparison]
    by_task: dict[str, Comparison]
    harness_failures: list[HarnessFailure]  # those that no later run has replaced
    warnings: list[str]


def points(difference: float) -> str:
    return f"{round(difference * 100, 1) + 0.0:+.1f}"  # adding 0.0 turns -0.0 into 0.0
