import pytest

from keepcoding.domain.records import Stopwatch
from tests.projects import GOOD_CART, amend, checkpoint, passes, phase, refusals, started, state


@pytest.mark.parametrize("of_phase", [True, False])
@pytest.mark.parametrize("budget", [{"maxTokens": 99}, {"maxCostUsd": 0.49}, {"maxWallClockMs": 1}])
def test_each_budget_blocks_without_costing_an_attempt(shop, budget, of_phase):
    started(shop, phase(budget=budget if of_phase else None), budget=None if of_phase else budget)
    shop.write({"shop/cart.py": GOOD_CART})
    assert shop.ok("usage", "--tokens", "100", "--cost-usd", "0.5")["overBudget"]
    assert refusals(checkpoint(shop), "budget") == [("over-budget", None)]
    assert (state(shop), shop.ok("status")["status"]) == (("BLOCKED_BUDGET", 0), "BLOCKED_BUDGET")


def test_a_phases_budget_counts_its_own_spending_and_may_be_met_exactly(shop):
    started(shop, phase(), phase("tax", budget={"maxTokens": 100, "maxCostUsd": 0.3}))
    shop.ok("usage", "--tokens", "5000")
    shop.write({"shop/cart.py": GOOD_CART})
    passes(shop)
    shop.ok("start")
    for _ in range(3):
        shop.ok("usage", "--tokens", "30", "--cost-usd", "0.1")
    assert "phase tokens: 90 of 100 (90% used)" in shop.ok("context")["context"]
    shop.write({"shop/tax.py": "RATE = 20\n"})
    passes(shop)


@pytest.mark.parametrize("way_on", ["raise", "waive"])
def test_unblocking_alone_grants_no_more_budget(shop, way_on):
    started(shop, budget={"maxTokens": 10}).write({"shop/cart.py": GOOD_CART})
    shop.ok("usage", "--tokens", "11")
    checkpoint(shop)
    assert "over budget" in shop.ok("unblock", "cart", "--yes")["nextStep"]
    assert refusals(checkpoint(shop), "budget")
    if way_on == "raise":
        shop.ok("approve", amend(shop, contractPatch={"budget": {"maxTokens": 20}}).json["id"], "--yes")
    else:
        shop.ok("waive", "cart", "--reason", "Nearly there", "--yes")
    shop.ok("unblock", "cart", "--yes")
    passes(shop)


def test_the_clock_stands_still_while_it_is_stopped():
    stopwatch = Stopwatch()
    for running, at in [(True, 100), (True, 150), (False, 200), (False, 900), (True, 1000)]:
        stopwatch.set_running(running, at)
    assert (stopwatch.read(1030), stopwatch.read(0)) == (130, 100)
