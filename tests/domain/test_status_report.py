import pytest

from keepcoding.domain.status_report import StatusReport, status_report, status_text
from keepcoding.domain.waiting import waiting_for_operator
from tests.domain.overviews import overview, question, state, used

SIDE = state("side", "IN_PROGRESS", worktree="../side")


def report(*phases, **fields):
    now = overview(*phases, **fields)
    return status_report(now, 7, "Go on.", waiting_for_operator(now, {}), {})


def test_a_project_under_way():
    under_way = report(
        state("base", "COMPLETED", {"title": "The base"}, commit="0123456789", attempts=2),
        state("old", "SUPERSEDED"),
        state("cart", "FAILED", attempts=1, reason="The total is wrong."),
        SIDE,
        state("tax"),
        pending=[question("tax", prompt="May I?\nPlease.")],
        usage=[used("cart", tokens=5, cost_usd=0.5)],
        paused=True,
    )
    assert (under_way.active_phase, under_way.tokens, under_way.cost_usd) == ("cart", 5, 0.5)
    assert status_text(under_way).splitlines() == [
        "Extend the shop's cart",
        "ACTIVE (paused) · 1 of 4 phases passed · branch main · sequence 7",
        "",
        "  ✓ base  COMPLETED    0123456 The base",
        "  - old   SUPERSEDED",
        "  ! cart  FAILED       (1 of 3 attempts used)",
        "      The total is wrong.",
        "  → side  IN_PROGRESS",
        "      ../side",
        "  · tax   PENDING",
        "",
        "Requirements:",
        f"  {under_way.requirements[0].line}",
        "",
        "Waiting for the operator (q1):",
        "  May I?",
        "  Please.",
    ]


def test_before_a_plan_the_request_stands_for_the_goal():
    assert status_text(report()) == "Extend the cart\nPLANNING · branch main · sequence 7"


@pytest.mark.parametrize(("status", "active"), [("ACTIVE", "side"), ("ABANDONED", None)])
def test_a_parallel_phase_is_the_active_one_where_there_is_no_other(status, active):
    assert report(SIDE, status=status).active_phase == active


def test_a_long_plan_shows_what_is_urgent_and_what_is_next_in_the_plans_order():
    passed = [state(f"done{number}", "COMPLETED", commit="abc") for number in range(10)]
    later = [state(f"later{number}") for number in range(30)]
    rows = (
        status_text(report(*passed, *later, state("next", "READY"), state("stuck", "BLOCKED")))
        .partition("\n\nRequirements:")[0]
        .splitlines()
    )
    assert [row.split()[1] for row in rows[3:-1]] == [*(each.id for each in later[:28]), "next", "stuck"]
    assert rows[-1].startswith("  and 12 more;")


def test_trouble_is_shown_before_phases_that_are_merely_ready():
    ready = [state(f"p{number}", "READY") for number in range(30)]
    assert "stuck" in status_text(report(*ready, state("stuck", "BLOCKED")))


def test_with_no_project_nothing_is_paused_planned_or_spent():
    empty = StatusReport(status="NONE", sequence=0)
    assert (empty.paused, empty.plan_version, empty.tokens, empty.cost_usd) == (False, 0, 0, 0)
    assert report().plan_version == 0
