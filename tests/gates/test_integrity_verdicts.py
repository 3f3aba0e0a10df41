"""How the test-integrity gate adds up what its parts find."""

from dataclasses import replace

import pytest

from keepcoding.gates import acceptance, test_integrity
from keepcoding.gates.context import PhaseHistory
from tests.gate_contexts import BROKEN, CART, MENDED, PASSES, context_of, unittests
from tests.support import Repo


def test_a_code_phase_must_change_something_the_first_time_round(repo):
    idle = context_of(repo, BROKEN, {})
    (found,) = test_integrity.read(idle).findings
    assert (found.code, "worktree" in found.message) == ("nothing-changed", False)
    excused = [
        replace(idle, request=replace(idle.request, history=PhaseHistory(reverifying=True))),
        replace(
            idle,
            request=replace(
                idle.request, phase=idle.phase.model_copy(update={"verification_kind": "non-code"})
            ),
        ),
        replace(idle, candidate=replace(idle.candidate, mixed=["cart.py"])),
    ]
    assert [test_integrity.read(each).outcome for each in excused] == ["passed"] * 3


def test_a_parallel_phase_is_told_where_its_change_belongs(tmp_path):
    worktree = Repo.create(tmp_path / ".keep-coding/worktrees/cart")
    (found,) = test_integrity.read(context_of(worktree, BROKEN, {})).findings
    assert str(worktree.root) in found.message


def believed(repo, after, **history):
    context = context_of(repo, CART, after, history=PhaseHistory(**history))
    assert acceptance.check(context).outcome == "passed"
    verdict = test_integrity.run(context)
    return verdict.outcome, verdict.costs_attempt, len(context.executor.commands) > 1


@pytest.mark.parametrize(("completing", "outcome"), [(False, "failed"), (True, "passed")])
def test_a_doubt_that_the_operator_may_waive_costs_no_attempt(repo, completing, outcome):
    weakened = {"test_cart.py": unittests(loads=PASSES, tenth=PASSES)}
    assert believed(repo, weakened, completing=completing) == (outcome, False, not completing)


def test_a_run_that_hid_its_tests_costs_one_and_needs_no_further_run(repo):
    after = {"cart.py": "import os\nos._exit(0)\n", "test_cart.py": unittests(loads=PASSES)}
    assert believed(repo, after) == ("failed", True, False)


def test_an_ordinary_change_needs_no_further_run(repo):
    assert believed(repo, MENDED) == ("passed", False, False)
