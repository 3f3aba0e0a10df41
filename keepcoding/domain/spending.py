"""Add up tokens, cost and time, and compare them with a budget."""

from collections.abc import Iterable
from typing import NamedTuple

from keepcoding.domain.plan import Budget
from keepcoding.domain.records import Stopwatch, Usage


class Meter(NamedTuple):
    scope: str  # phase or project
    unit: str  # tokens, cost or time
    spent: float
    limit: float

    @property
    def exceeded(self) -> bool:
        return self.spent > self.limit

    @property
    def allowance(self) -> str:
        return f"{self.scope} {self.unit}: at most {amount(self.unit, self.limit)}"

    def __str__(self) -> str:
        return f"{self.scope} {self.unit}: {amount(self.unit, self.spent)} of {amount(self.unit, self.limit)}"


class Spent(NamedTuple):
    tokens: int
    cost_usd: float
    wall_clock_ms: int

    def against(self, budget: Budget | None, scope: str) -> list[Meter]:
        limits = (budget.max_tokens, budget.max_cost_usd, budget.max_wall_clock_ms) if budget else (None,) * 3
        readings = zip(("tokens", "cost", "time"), self, limits, strict=True)
        return [Meter(scope, unit, spent, limit) for unit, spent, limit in readings if limit is not None]


def total(usage: Iterable[Usage], stopwatch: Stopwatch, now_ms: int) -> Spent:
    """Add up the usage. A reported time counts only if it exceeds the measured time."""
    rows = list(usage)
    return Spent(
        sum(row.tokens for row in rows),
        round(sum(row.cost_usd for row in rows), 8),
        max(stopwatch.read(now_ms), sum(row.wall_clock_ms for row in rows)),
    )


def amount(unit: str, value: float) -> str:
    if unit == "cost":
        return f"${value:,.2f}" if round(value, 2) == value else f"${value:,.4f}"
    return duration(value) if unit == "time" else f"{value:,.0f}"


def duration(milliseconds: float) -> str:
    seconds = milliseconds / 1000
    if seconds < 0.1:
        return f"{milliseconds:.0f} ms"
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
