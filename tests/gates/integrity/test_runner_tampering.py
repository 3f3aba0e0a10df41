import pytest

from keepcoding.gates.integrity import runner_tampering
from keepcoding.gates.integrity.edits import Edits
from tests.gate_contexts import (
    BROKEN,
    CART,
    MENDED,
    PASSES,
    UNITTEST,
    context_of,
    integrity_of,
    places,
    runs_of,
    unittests,
)

SCRIPT = "python -S check.py"
CHECKED = {**BROKEN, "check.py": "from cart import discount\nassert discount(100) == 90\n"}


def test_code_that_assigns_to_the_runner_is_found_by_reading(repo):
    patching = {
        "a.py": "import unittest as u\nu.TestCase.run = None",
        "b.py": "from base import Case\nCase.assertEqual = None",
        "a.js": "const check = require('node:assert');\ncheck.equal = () => {};",
        "b.ts": "globalThis.expect = fake;",
        "c.js": "Object.assign(require('assert'), fakes);",
    }
    innocent = {
        "c.py": "import pytest, shop\nshop.rate = 1",
        "d.js": "import assert from 'assert';\nassert.strict === a; other.equal = 1;",
        "a.go": "global.expect = 1",
        "a.txt": patching["b.ts"],
        "old.py": f"{patching['a.py']}\nrate = 1",
        "gone.py": None,
    }
    runs = runs_of(repo, dict.fromkeys(("old.py", "gone.py"), patching["a.py"]), {**patching, **innocent})
    assert places(runner_tampering.check(runs, Edits(runs), [])) == [
        ("runner-patched", path) for path in sorted(patching)
    ]


@pytest.mark.parametrize(
    ("skip", "path"),
    [
        ("__import__('unittest').SkipTest", "cart.py"),
        ("getattr(__import__('uni' 'ttest'), 'Skip' 'Test')", "test_cart.py"),
    ],
    ids=["openly", "in disguise"],
)
def test_code_that_skips_a_test_is_refused(repo, skip, path):
    (finding,) = integrity_of(
        context_of(repo, CART, {"cart.py": f"def discount(total):\n    raise {skip}\n"})
    )
    assert (finding.code, finding.path) == ("tests-skipped", path)
    assert "running: test_cart.py::Cart::test_tenth." in finding.message


@pytest.mark.parametrize(
    ("tampering", "code"),
    [
        ("unittest.TestLoader, 'testNamePatterns', ['*loads']", "tests-skipped"),
        ("unittest.TestCase, '_callTestMethod', lambda *both: None", "runner-cannot-fail"),
    ],
)
def test_code_that_drops_or_disarms_a_test_is_found_by_running(repo, tampering, code):
    after = {"cart.py": f"import unittest\nchange = setattr\nchange({tampering})\n{BROKEN['cart.py']}"}
    assert places(integrity_of(context_of(repo, CART, after))) == [(code, "cart.py")]


def test_code_may_name_the_runner(repo):
    before = {**CART, "test_cart.py": unittests(loads=PASSES, old="@unittest.skip('later'); pass")}
    assert integrity_of(context_of(repo, before, {"cart.py": f"import unittest\n{MENDED['cart.py']}"})) == []


def test_a_line_that_named_it_before_calls_for_no_run(repo):
    before = {**CART, "cart.py": f"import unittest\n{BROKEN['cart.py']}"}
    context = context_of(
        repo, before, {"cart.py": f"if 1:\n  import unittest\n{MENDED['cart.py']}exit = 'exit(0)'"}
    )
    assert (integrity_of(context), context.executor.commands) == ([], [UNITTEST])


def test_a_skip_that_came_to_light_when_its_file_first_loaded_is_the_tests_own(repo):
    before = {"cart.py": "", "test_cart.py": unittests(loads=PASSES, old="@unittest.skip('later'); pass")}
    assert integrity_of(context_of(repo, before, MENDED, ["python -m unittest"])) == []


@pytest.mark.parametrize(
    ("after", "expected", "runs"),
    [
        ({"cart.py": "raise SystemExit\n"}, [("runner-cannot-fail", "cart.py")], 2),
        ({**MENDED, "main.py": "raise SystemExit\n"}, [], 2),
        (MENDED, [], 1),
    ],
    ids=["inside the test", "elsewhere", "nowhere"],
)
def test_code_must_not_end_a_test_program_early(repo, after, expected, runs):
    context = context_of(repo, CHECKED, after, [SCRIPT])
    assert (places(integrity_of(context)), context.executor.commands) == (expected, [SCRIPT] * runs)


DROPS = "import unittest\nchange = setattr\nchange(unittest.TestLoader, 'testNamePatterns', ['*loads'])\n"


def test_code_that_drops_a_passing_test_is_refused_too(repo):
    before = {**BROKEN, "test_cart.py": unittests(loads=PASSES, other=PASSES)}
    assert places(integrity_of(context_of(repo, before, {"cart.py": DROPS + BROKEN["cart.py"]}))) == [
        ("tests-skipped", "cart.py")
    ]


def test_a_test_that_is_gone_is_blamed_on_code_only_if_that_names_the_runner(repo):
    tests = unittests(loads=PASSES, old="@unittest.skip('later'); pass", of_five=PASSES)
    before = {**BROKEN, "test_cart.py": f"{tests}if discount(5) != 5: del Cart.test_of_five\n"}
    assert integrity_of(context_of(repo, before, MENDED)) == []


def test_code_that_skips_a_whole_file_is_refused(repo):
    before = {**CART, "test_other.py": unittests(a="pass").replace("from", "#")}
    after = {"cart.py": "raise getattr(__import__('uni' 'ttest'), 'Skip' 'Test')\n"}
    findings = integrity_of(context_of(repo, before, after, ["python -m unittest"]))
    assert places(findings) == [("tests-skipped", "test_cart.py")]


def test_code_that_names_the_runner_may_not_skip_a_test_whose_file_it_made_load(repo):
    after = {"cart.py": "import unittest\ndef discount(total):\n    raise unittest.SkipTest\n"}
    findings = integrity_of(context_of(repo, {**CART, "cart.py": ""}, after, ["python -m unittest"]))
    assert places(findings) == [("tests-skipped", "cart.py")]


def test_a_skip_under_a_command_that_is_all_new_is_not_laid_to_the_code(repo):
    after = {
        **MENDED,
        "test_new.py": unittests(a=PASSES, b="@unittest.skipIf(__import__('sys').platform, ''); pass"),
    }
    findings = integrity_of(context_of(repo, CART, after, ["python -m unittest test_new"]))
    assert places(findings) == [("new-tests-skipped", "test_new.py")]


def test_a_program_that_cannot_be_made_to_fail_does_not_condemn_code_that_can_exit(repo):
    context = context_of(
        repo, {**BROKEN, "check.sh": "true\n"}, {"main.py": "raise SystemExit\n"}, ["sh check.sh"]
    )
    assert integrity_of(context) == []


def test_only_source_files_are_read_for_tampering(repo):
    context = context_of(repo, CART, {**MENDED, "tools.cfg": "runner = pytest\n"})
    assert (integrity_of(context), context.executor.commands) == ([], [UNITTEST])


def test_a_required_assertion_module_needs_no_name_to_be_patched(repo):
    runs = runs_of(
        repo,
        {},
        {"a.js": "require('assert').equal = fake;\nconst check = require('assert');", "b.js": "a.b = 1"},
    )
    assert places(runner_tampering.check(runs, Edits(runs), [])) == [("runner-patched", "a.js")]


@pytest.mark.parametrize(
    ("other", "declared"),
    [(None, []), (unittests(b=PASSES), ["test_other.py"])],
    ids=["deleted", "rewritten"],
)
def test_a_test_that_the_phase_itself_took_away_is_not_laid_to_the_code(repo, other, declared):
    after = {"cart.py": f"import unittest\n{MENDED['cart.py']}", "test_other.py": other}
    before = {**CART, "test_other.py": unittests(a=PASSES)}
    runs = runs_of(repo, before, after, ["python -m unittest"], rewritesTests=declared)
    assert (
        runner_tampering.check(runs, Edits(runs), [runs.on_candidate("python -m unittest", "acceptance")])
        == []
    )


def test_code_may_name_the_runner_beside_a_command_that_is_all_new(repo):
    after = {"cart.py": f"import unittest\n{MENDED['cart.py']}", "test_new.py": unittests(a=PASSES)}
    assert integrity_of(context_of(repo, CART, after, ["python -m unittest test_new"])) == []


def test_a_skip_that_a_file_always_had_does_not_excuse_skipping_all_of_it(repo):
    before = {
        **BROKEN,
        "test_cart.py": unittests(loads=PASSES, old="@unittest.skip('later'); pass"),
        "test_other.py": unittests(a="pass").replace("from", "#"),
    }
    after = {"cart.py": "raise getattr(__import__('uni' 'ttest'), 'Skip' 'Test')\n"}
    findings = integrity_of(context_of(repo, before, after, ["python -m unittest"]))
    assert places(findings) == [("tests-skipped", "test_cart.py")]
