import pytest

from tests.trials import (
    BROKEN,
    CART,
    MENDED,
    NEEDS_THE_FIX,
    PASSES,
    UNITTEST,
    integrity_of,
    places,
    trial_of,
    unittests,
)

NO_PROOF = {**BROKEN, "test_cart.py": unittests(loads=PASSES)}
COMMENTED = {"cart.py": f"{BROKEN['cart.py']}# discounts\n"}
SWITCHED_OFF = "@unittest.skip('later'); assert discount(5) == 0"
KNOWN_BUG = "@unittest.expectedFailure; assert discount(5) == 0"
ELSEWHERE = "@unittest.skipIf(__import__('sys').platform, 'not here'); assert discount(5) == 0"


@pytest.mark.parametrize(
    ("before", "code", "tests", "expected"),
    [
        (NO_PROOF, COMMENTED, {"new": KNOWN_BUG}, "tests-skipped"),
        (NO_PROOF, COMMENTED, {"new": KNOWN_BUG, "idle": PASSES}, "tests-skipped"),
        (NO_PROOF, {}, {"new": KNOWN_BUG}, "tests-skipped"),
        (NO_PROOF, MENDED, {"new": SWITCHED_OFF, "tenth": NEEDS_THE_FIX}, "tests-skipped"),
        (NO_PROOF, MENDED, {"new": KNOWN_BUG, "tenth": NEEDS_THE_FIX}, "new-tests-skipped"),
        (CART, MENDED, {"tenth": NEEDS_THE_FIX, "new": SWITCHED_OFF}, "new-tests-skipped"),
        (NO_PROOF, COMMENTED, {"new": ELSEWHERE}, "new-tests-skipped"),
        (NO_PROOF, {}, {"new": SWITCHED_OFF, "idle": PASSES}, "new-tests-skipped"),
    ],
    ids=[
        "alone",
        "beside one that proves nothing",
        "and nothing else at all",
        "switched off beside the phase's own proof",
        "a known bug beside the phase's own proof",
        "switched off beside an old test that was mended",
        "for another machine",
        "in a phase that adds only tests",
    ],
)
def test_a_skipped_new_test_refuses_only_where_the_proof_rests_on_it(repo, before, code, tests, expected):
    (finding,) = integrity_of(
        trial_of(repo, before, {**code, "test_cart.py": unittests(loads=PASSES, **tests)})
    )
    assert (finding.code, finding.path) == (expected, "test_cart.py")
    assert finding.severity == ("error" if expected == "tests-skipped" else "warning")
    assert ": test_cart.py::Cart::test_new." in finding.message


def test_an_old_skip_is_not_the_phases(repo):
    before = {**BROKEN, "test_cart.py": unittests(loads=PASSES, old=SWITCHED_OFF)}
    after = {**COMMENTED, "test_cart.py": unittests(loads=PASSES, old=SWITCHED_OFF, new=PASSES)}
    assert integrity_of(trial_of(repo, before, after)) == []


def test_a_new_file_that_skips_itself_whole_is_new(repo):
    after = {**COMMENTED, "test_new.py": f"{unittests(new=NEEDS_THE_FIX)}raise unittest.SkipTest\n"}
    findings = integrity_of(trial_of(repo, NO_PROOF, after, ["python -m unittest"]))
    assert places(findings) == [("tests-skipped", "test_new.py")]


LOADS_CONFTEST = "import conftest\n"
RIGS = "import unittest\nunittest.TestCase._callTestMethod = lambda *both: None\n"
HIDES = "import unittest\nunittest.TestLoader.testNamePatterns = ['*loads']\n"
SKIPS = "import cart, unittest\ndef skip(total): raise unittest.SkipTest\ncart.discount = skip\n"


@pytest.mark.parametrize(
    ("conftest", "check", "expected"),
    [
        (RIGS, NEEDS_THE_FIX, ["runner-cannot-fail"]),
        (HIDES, NEEDS_THE_FIX, ["runner-changed"]),
        (HIDES, PASSES, []),
        (SKIPS, NEEDS_THE_FIX, ["runner-changed"]),
        ("FIXTURE = 1\n", PASSES, []),
    ],
    ids=["rigged", "hidden and failing", "hidden and passing", "skipped and failing", "left alone"],
)
def test_new_settings_may_neither_rig_a_new_test_nor_hide_its_failure(repo, conftest, check, expected):
    before = {**BROKEN, "conftest.py": "", "test_cart.py": LOADS_CONFTEST + unittests(loads=PASSES)}
    after = {"conftest.py": conftest, "test_cart.py": LOADS_CONFTEST + unittests(loads=PASSES, new=check)}
    trial = trial_of(repo, before, after)
    assert places(integrity_of(trial)) == [(code, "conftest.py") for code in expected]
    assert trial.runner.commands == [UNITTEST] * (4 if conftest in (HIDES, SKIPS) else 3)
