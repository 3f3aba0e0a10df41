"""Intervals and tests, all two-sided and at 95%."""

from collections.abc import Sequence
from statistics import fmean

from scipy import stats

from keepcoding.evaluation.summary import Interval

_SAME_WITHIN = 1e-12


def wilson(successes: int, trials: int) -> Interval:
    interval = stats.binomtest(successes, trials).proportion_ci(method="wilson")
    return Interval(low=interval.low, high=interval.high)


def mcnemar_exact(first_only: int, second_only: int) -> float:
    """Return the p-value from the pairs on which the arms disagree."""
    discordant = first_only + second_only
    return float(stats.binomtest(first_only, discordant).pvalue) if discordant else 1.0


def paired_t(differences: Sequence[float]) -> Interval:
    interval = stats.ttest_1samp(differences, 0).confidence_interval()
    return Interval(low=interval.low, high=interval.high)


def task_level_interval(differences: Sequence[float]) -> Interval:
    """Return the interval for the mean, over tasks, of the difference between two success rates."""
    if max(differences) - min(differences) > _SAME_WITHIN:
        interval = paired_t(differences)
        return Interval(low=max(interval.low, -1), high=min(interval.high, 1))
    # A t interval would have no width here, which claims certainty. So take the largest share of tasks
    # that could differ without one being drawn, and let all of those differ as much as they can.
    unseen = stats.binomtest(0, len(differences)).proportion_ci(method="exact").high
    mean = fmean(differences)
    return Interval(low=mean - unseen * (1 + mean), high=mean + unseen * (1 - mean))
