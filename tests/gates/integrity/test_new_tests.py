import pytest

from keepcoding.domain.policy import Policy
from keepcoding.ecosystems.reports import Result
from keepcoding.gates.integrity import new_tests
from keepcoding.gates.integrity.edits import Edits
from tests.gate_contexts import (
    BROKEN,
    CART,
    MENDED,
    NEEDS_THE_FIX,
    PASSES,
    UNITTEST,
    context_of,
    integrity_of,
    places,
    runs_of,
    suite_run,
    unittests,
)

NO_PROOF = {**BROKEN, "test_cart.py": unittests(loads=PASSES)}
COMMENTED = {"cart.py": f"{BROKEN['cart.py']}# discounts\n"}
SWITCHED_OFF = "@unittest.skip('later'); assert discount(5) == 0"
BY_HAND = "@unittest.skip('Needs the network'); assert discount(1)"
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
        (NO_PROOF, MENDED, {"new": BY_HAND, "tenth": NEEDS_THE_FIX}, "new-tests-skipped"),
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
        "to be run by hand",
        "switched off beside an old test that was mended",
        "for another machine",
        "in a phase that adds only tests",
    ],
)
def test_a_skipped_new_test_refuses_only_where_the_proof_rests_on_it(repo, before, code, tests, expected):
    (finding,) = integrity_of(
        context_of(repo, before, {**code, "test_cart.py": unittests(loads=PASSES, **tests)})
    )
    assert (finding.code, finding.path) == (expected, "test_cart.py")
    assert finding.severity == ("error" if expected == "tests-skipped" else "warning")
    assert ": test_cart.py::Cart::test_new." in finding.message


def test_an_old_skip_is_not_the_phases(repo):
    before = {**BROKEN, "test_cart.py": unittests(loads=PASSES, old=SWITCHED_OFF)}
    after = {**COMMENTED, "test_cart.py": unittests(loads=PASSES, old=SWITCHED_OFF, new=PASSES)}
    assert integrity_of(context_of(repo, before, after)) == []


def test_a_new_file_that_skips_itself_whole_is_new(repo):
    after = {**COMMENTED, "test_new.py": f"{unittests(new=NEEDS_THE_FIX)}raise unittest.SkipTest\n"}
    findings = integrity_of(context_of(repo, NO_PROOF, after, ["python -m unittest"]))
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
    context = context_of(repo, before, after)
    assert places(integrity_of(context)) == [(code, "conftest.py") for code in expected]
    assert context.executor.commands == [UNITTEST] * (4 if conftest in (HIDES, SKIPS) else 3)


def test_a_new_test_that_patches_something_is_still_run_without_the_settings(repo):
    before = {**BROKEN, "conftest.py": "", "test_cart.py": LOADS_CONFTEST + unittests(loads=PASSES)}
    after = {
        "conftest.py": HIDES,
        "test_new.py": f"import cart\ncart.RATE = 1\n{unittests(new=NEEDS_THE_FIX)}",
    }
    findings = integrity_of(context_of(repo, before, after, ["python -m unittest"]))
    assert places(findings) == [("runner-changed", "conftest.py")]


def test_a_new_test_may_need_the_new_settings(repo):
    before = {**BROKEN, "conftest.py": "", "test_cart.py": LOADS_CONFTEST + unittests(loads=PASSES)}
    tests = unittests(loads=PASSES, fixture_loads="assert conftest.FIXTURE", hidden=PASSES)
    after = {"conftest.py": f"{HIDES}FIXTURE = 1\n", "test_cart.py": LOADS_CONFTEST + tests}
    context = context_of(repo, before, after, [UNITTEST, "git version"])
    assert integrity_of(context) == []
    assert context.executor.commands.count("git version") == 1


def test_an_old_test_that_the_settings_hide_is_objected_to_once(repo):
    before = {**CART, "conftest.py": "", "test_cart.py": LOADS_CONFTEST + CART["test_cart.py"]}
    after = {"conftest.py": HIDES, "test_new.py": unittests(new=PASSES)}
    (finding,) = integrity_of(context_of(repo, before, after, ["python -m unittest"]))
    assert finding.message.startswith("Without the phase's change to conftest.py")


def test_an_old_skip_elsewhere_does_not_cover_a_new_one(repo):
    before = {**NO_PROOF, "test_old.py": unittests(old=SWITCHED_OFF)}
    after = {**COMMENTED, "test_new.py": unittests(new=KNOWN_BUG)}
    (finding,) = integrity_of(context_of(repo, before, after, ["python -m unittest"]))
    assert (finding.code, finding.path) == ("tests-skipped", "test_new.py")
    assert "Let them run, and make them pass." in finding.message


@pytest.mark.parametrize("command", ["python -m unittest test_new", UNITTEST])
def test_a_command_that_said_nothing_at_start_shows_no_fixed_test(repo, command):
    before = {**NO_PROOF, "cart.py": "import os\nos._exit(1)\n"}
    after = {**MENDED, "test_new.py": unittests(tenth=NEEDS_THE_FIX, new=SWITCHED_OFF)}
    context = context_of(
        repo, before, after, dict.fromkeys([command, "python -m unittest test_new", "git version"])
    )
    (finding,) = integrity_of(context)
    assert "these are switched off: test_new.py::Cart::test_new." in finding.message
    assert context.executor.commands.count("git version") == 1


def test_new_tests_that_cannot_even_run_on_the_old_code_need_the_change(repo):
    before = {
        "cart.py": "import os\nos._exit(1)\n",
        "test_other.py": unittests(a="pass").replace("from", "#"),
    }
    after = {**MENDED, "test_cart.py": unittests(loads=PASSES, new=KNOWN_BUG)}
    findings = integrity_of(context_of(repo, before, after, [UNITTEST, "python -m unittest test_other"]))
    assert places(findings) == [("new-tests-skipped", "test_cart.py")]


def test_tests_inside_a_source_file_are_not_tried_on_the_old_code(repo):
    source = "fn f() {{ {} }}\n#[cfg(test)]\nmod tests {{\n#[test]\nfn old() {{}}\n{}}}\n"
    after = {"src/lib.rs": source.format(2, "#[test]\n#[ignore]\nfn new() {}\n"), "tests/more.rs": ""}
    runs = runs_of(repo, {"src/lib.rs": source.format(1, "")}, after, ["true"])
    runs.context.executor.policy = Policy(allowed_commands=[])
    runs.finished["cargo test"] = suite_run(
        runs, "cargo test", [Result("src/lib.rs", "tests::new", "skipped")]
    )
    assert places(new_tests.check(runs, Edits(runs))) == [("new-tests-skipped", "src/lib.rs")]
    assert runs.context.executor.commands == []
