import pytest

from keepcoding.domain import budget_text
from keepcoding.domain.plan import Budget
from keepcoding.domain.records import Stopwatch
from keepcoding.domain.spending import Spent, amount, total
from tests.domain.overviews import used


def test_a_limit_may_be_met_but_not_passed():
    meters = Spent(100, 0.51, 7).against(Budget(max_tokens=100, max_cost_usd=0.5), "phase")
    assert [(str(each), each.exceeded) for each in meters] == [
        ("phase tokens: 100 of 100", False),
        ("phase cost: $0.51 of $0.50", True),
    ]
    assert Spent(1, 1, 1).against(None, "phase") == []


def test_cents_add_up_exactly_and_a_reported_time_never_lowers_the_measured_one():
    usage = [used("cart", tokens=1, cost_usd=0.1, wall_clock_ms=10)] * 3 + [used("cart")]
    assert total(iter(usage), Stopwatch(counted_ms=20), 0) == (3, 0.3, 30)
    assert total(iter(usage), Stopwatch(counted_ms=40), 0) == (3, 0.3, 40)


@pytest.mark.parametrize(
    ("unit", "value", "shown"),
    [
        ("tokens", 1234567, "1,234,567"),
        ("cost", 1234.5, "$1,234.50"),
        ("cost", 0.005, "$0.0050"),
        ("time", 99, "99 ms"),
        ("time", 100, "0.1 s"),
        ("time", 119_900, "119.9 s"),
        ("time", 120_000, "2 min"),
        ("time", 7_140_000, "119 min"),
        ("time", 7_200_000, "2.0 h"),
        ("time", 3_600_000_000, "1000.0 h"),
    ],
)
def test_an_amount_is_shown_in_a_fitting_unit(unit, value, shown):
    assert amount(unit, value) == shown


@pytest.mark.parametrize(
    ("spent", "warning"),
    [(69, ""), (70, " (70% used)"), (90, " (90% used)"), (100, " (90% used)"), (101, " (over budget)")],
)
def test_warnings_come_at_seventy_and_ninety_percent(spent, warning):
    assert budget_text.warning(spent, 100) == warning
