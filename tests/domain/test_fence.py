import re

import pytest

from keepcoding.domain.fence import fences
from tests.domain.overviews import correction, overview, state

PATHS = [
    "shop/cart.py",
    "shop/cart.pyi",
    "shop/tax.py",
    "docs/a.md",
    "plan.json",
    "plan-json",
    "plan.json.bak",
]


def within(pattern):
    return [path for path in PATHS if re.match(pattern, path)]


@pytest.mark.parametrize("drafts", [[], ["plan.json"]])
def test_between_phases_only_drafts_may_be_written(drafts):
    (fence,) = fences(overview(state("cart", "READY"), draft_files=drafts), "Start it.")
    assert (fence.phase, within(fence.pattern), within(fence.scope_pattern)) == (None, drafts, drafts)
    assert fence.refusal.endswith("Start it.")


def test_each_work_tree_has_the_scope_of_its_own_phase():
    docs = state("docs", "IN_PROGRESS", {"allowedScope": ["docs/**"]}, worktree="side")
    project = overview(state("cart", "FAILED"), docs, state("stuck", "BLOCKED", worktree="held"))
    assert {fence.worktree: within(fence.pattern) for fence in fences(project, "")} == {
        "": PATHS[:3],
        "side": ["docs/a.md"],
        "held": [],
    }


def test_a_correction_narrows_the_scope_and_never_widens_it():
    corrections = [
        correction("cart", "shop/cart.py", assumption_id="older"),
        correction(None, "docs/a.md", assumption_id="newer"),
        correction("tax", "shop/tax.py"),
    ]
    (fence,) = fences(
        overview(state("cart", "FAILED"), corrections=corrections, draft_files=["plan.json"]), ""
    )
    assert within(fence.pattern) == ["shop/cart.py", "plan.json"]
    assert within(fence.scope_pattern) == [*PATHS[:3], "plan.json"]
    assert "narrows to shop/cart.py. " in fence.refusal
    assert "assume expand newer" in fence.refusal
