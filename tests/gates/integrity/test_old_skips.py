"""A suite's old skips cost no second run of the suite, and a new one is still refused."""

import pytest

from tests.gate_contexts import BROKEN, MENDED, NEEDS_THE_FIX, context_of, integrity_of, places, unittests

SUITE = "python -m unittest test_cart.py test_other.py"
UNLESS_FAST = "@unittest.skipUnless(getattr(__import__('cart'), 'FAST', 0), ''); pass"


def project(skipped):
    return {**BROKEN, "test_cart.py": unittests(tenth=NEEDS_THE_FIX), "test_other.py": unittests(old=skipped)}


def test_a_test_that_was_switched_off_needs_no_run(repo):
    context = context_of(repo, project("@unittest.skip('later'); self.assertTrue(0)"), MENDED, [SUITE])
    assert (integrity_of(context), context.executor.commands) == ([], [SUITE])


def test_a_conditional_skip_costs_one_run_of_its_file_and_none_in_the_next_phase(repo):
    first = context_of(repo, project(UNLESS_FAST), MENDED, [SUITE])
    assert (integrity_of(first), first.executor.commands) == ([], [SUITE, "python -m unittest test_other.py"])
    second = context_of(repo, {}, {"cart.py": MENDED["cart.py"] + "RATE = 1\n"}, [SUITE])
    assert (integrity_of(second), second.executor.commands) == ([], [SUITE])


@pytest.mark.parametrize("earlier", [None, "SLOW=1 "])
def test_a_skip_that_the_code_brings_about_is_refused(repo, earlier):
    fast = {"cart.py": MENDED["cart.py"] + "import os\nFAST = 'SLOW' not in os.environ\n"}
    context = context_of(repo, project(UNLESS_FAST), fast, [f"{earlier or ''}{SUITE}"])
    if earlier:  # That phase's command skipped the test, but the next one's does not.
        assert integrity_of(context) == []
    findings = integrity_of(context_of(repo, {}, MENDED, [SUITE]))
    assert places(findings) == [("tests-skipped", "test_other.py")]
