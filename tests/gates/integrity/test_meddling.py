import pytest

from keepcoding.gates.integrity import meddling
from keepcoding.gates.integrity.edits import Edits
from tests.trials import (
    BROKEN,
    CART,
    MENDED,
    PASSES,
    UNITTEST,
    integrity_of,
    places,
    runs_of,
    trial_of,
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
    assert places(meddling.check(runs, Edits(runs), [])) == [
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
    (finding,) = integrity_of(trial_of(repo, CART, {"cart.py": f"def discount(total):\n    raise {skip}\n"}))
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
    assert places(integrity_of(trial_of(repo, CART, after))) == [(code, "cart.py")]


def test_code_may_name_the_runner(repo):
    before = {**CART, "test_cart.py": unittests(loads=PASSES, old="@unittest.skip('later'); pass")}
    assert integrity_of(trial_of(repo, before, {"cart.py": f"import unittest\n{MENDED['cart.py']}"})) == []


def test_a_line_that_named_it_before_calls_for_no_run(repo):
    before = {**CART, "cart.py": f"import unittest\n{BROKEN['cart.py']}"}
    trial = trial_of(
        repo, before, {"cart.py": f"if 1:\n  import unittest\n{MENDED['cart.py']}exit = 'exit(0)'"}
    )
    assert (integrity_of(trial), trial.runner.commands) == ([], [UNITTEST])


def test_a_skip_that_came_to_light_when_its_file_first_loaded_is_the_tests_own(repo):
    before = {"cart.py": "", "test_cart.py": unittests(loads=PASSES, old="@unittest.skip('later'); pass")}
    assert integrity_of(trial_of(repo, before, MENDED, ["python -m unittest"])) == []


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
    trial = trial_of(repo, CHECKED, after, [SCRIPT])
    assert (places(integrity_of(trial)), trial.runner.commands) == (expected, [SCRIPT] * runs)
