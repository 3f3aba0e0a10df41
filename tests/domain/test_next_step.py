import pytest

from keepcoding.domain.next_step import next_step
from keepcoding.domain.records import APPROVED
from tests.domain.overviews import correction, overview, question, state, used

CART, SIDE = state("cart", "IN_PROGRESS"), state("side", "IN_PROGRESS", worktree="../side")
READY, BLOCKED = state("tax", "READY"), state("stuck", "BLOCKED")
STALE, ALSO_STALE = state("old", "REVERIFY_REQUIRED"), state("older", "REVERIFY_REQUIRED")
CAPPED = state("cart", "FAILED", {"budget": {"maxTokens": 5}}, attempts=1)
SAFE = state("safe", "READY", {"parallelSafe": True})
ASKED = [question(None), question(None, "q2")]

STEPS = [
    (overview(CART, status="COMPLETED", paused=True), "keep-coding pr-description"),
    (overview(CART, status="ABANDONED"), "keep-coding init"),
    (overview(CART, paused=True), "keep-coding unpause"),
    (overview(), "keep-coding plan save"),
    (overview(SIDE, CART, BLOCKED), 'inside its scope, then run `keep-coding checkpoint cart -m "SUMMARY"`.'),
    (overview(SIDE), 'checkpoint side -m "SUMMARY"` in ../side.'),
    (overview(state("cart", "VERIFYING")), "the gates are running for `cart`"),
    (overview(state("cart", "IN_PROGRESS", reason=APPROVED)), "Change nothing"),
    (overview(CAPPED, usage=[used("cart", tokens=6)]), "over budget (phase tokens: at most 5)"),
    (overview(CAPPED, usage=[used("cart", tokens=5)]), "again (2 attempts left)"),
    (overview(CART, BLOCKED, status="AWAITING_APPROVAL", pending=ASKED), "keep-coding approve q1"),
    (overview(READY, BLOCKED, pending=ASKED), "why `stuck` is blocked"),
    (overview(state("dear", "BLOCKED_BUDGET")), "`dear` is over budget"),
    (overview(READY, STALE, corrections=[correction("old")]), "`keep-coding start old`, and correct"),
    (overview(STALE, READY), "Run `keep-coding start tax`."),
    (overview(SAFE, READY), "Run `keep-coding start safe`."),
    (overview(SAFE, SAFE), "`keep-coding parallel`"),
    (overview(STALE, ALSO_STALE), "keep-coding complete"),
    (overview(state("cart", "COMPLETED")), "keep-coding complete"),
]


@pytest.mark.parametrize(("project", "words"), STEPS)
def test_the_most_pressing_thing_comes_next(project, words):
    assert words in next_step(project)
