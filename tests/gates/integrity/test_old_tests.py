"""The tests as they stood at `start`, on the new code."""

import shutil
from dataclasses import replace

import pytest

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
    unittests,
)

WEAKENED = {"test_cart.py": unittests(loads=PASSES, tenth=PASSES)}
TIDIED = {"test_cart.py": f"{CART['test_cart.py']}TIDY = True\n"}
UNCHANGED = "assert discount(5) == 5"  # the fix breaks this
HELPED = {
    **BROKEN,
    "test_helpers.py": "RIGHT = 90\n",
    "test_cart.py": "from test_helpers import RIGHT\n" + unittests(tenth="assert discount(100) == RIGHT"),
}
needs_make = pytest.mark.skipif(not shutil.which("make"), reason="needs make")


def test_a_new_test_needs_no_further_run(repo):
    context = context_of(repo, CART, {**MENDED, "test_more.py": unittests(more=PASSES)})
    assert (integrity_of(context), context.executor.commands) == ([], [UNITTEST])


def test_an_edit_that_hides_nothing_needs_one(repo):
    context = context_of(repo, {**CART, "test_other.py": unittests(other=UNCHANGED)}, {**MENDED, **TIDIED})
    assert (integrity_of(context), context.executor.commands) == ([], [UNITTEST] * 2)


def test_a_weakened_test_is_named_with_its_output(repo):
    (finding,) = integrity_of(context_of(repo, CART, {**WEAKENED, "tests/a.json": "1"}))
    assert (finding.code, finding.path, finding.severity) == ("tests-changed", "test_cart.py", "error")
    assert (
        "change to test_cart.py, these fail on the new code: test_cart.py::Cart::test_tenth."
        in finding.message
    )
    assert "AssertionError" in finding.excerpt


def test_a_declaration_excuses_its_own_file_and_no_other(repo):
    before = {**CART, "test_other.py": unittests(other=NEEDS_THE_FIX)}
    after = {**WEAKENED, "test_other.py": unittests(other=PASSES)}
    context = context_of(repo, before, after, [f"{UNITTEST} test_other"], rewritesTests=["test_cart.py"])
    refusal, warning = integrity_of(context)
    assert places([refusal, warning]) == [
        ("tests-changed", "test_other.py"),
        ("tests-rewritten", "test_cart.py"),
    ]
    assert "test_tenth" in warning.message
    assert "test_other" not in warning.message
    assert len(context.executor.commands) == 2


@pytest.mark.parametrize(("check", "refused"), [(UNCHANGED, True), ("assert False", False)])
def test_a_deleted_neighbour_counts_if_it_passed_at_start(repo, check, refused):
    context = context_of(
        repo, {**CART, "test_other.py": unittests(other=check)}, {**MENDED, "test_other.py": None}
    )
    assert places(integrity_of(context)) == [("tests-changed", "test_other.py")] * refused


def test_a_failing_test_is_not_fixed_by_moving_it_to_where_the_command_looks(repo):
    after = {"test_cart.py": None, "test_new.py": WEAKENED["test_cart.py"]}
    context = context_of(repo, CART, after, ["python -m unittest test_new"])
    assert places(integrity_of(context)) == [("tests-changed", "test_cart.py")]


def test_a_test_that_imports_from_an_edited_one_is_run_too(repo):
    heir = "from test_cart import FIVE\n" + unittests(heir="assert discount(5) == FIVE")
    before = {**BROKEN, "test_cart.py": f"{unittests(loads=PASSES)}FIVE = 5\n", "test_heir.py": heir}
    after = {**MENDED, "test_cart.py": f"{unittests(loads=PASSES)}FIVE = -5\n"}
    (finding,) = integrity_of(context_of(repo, before, after))
    assert (finding.code, finding.path) == ("tests-changed", "test_cart.py")
    assert "test_heir.py::Cart::test_heir" in finding.message


def test_changed_data_is_tried_on_the_whole_suite(repo):
    reader = unittests(five="assert discount(5) == int(open('tests/five.txt').read())")
    before = {**CART, "tests/five.txt": "5", "tests/test_reader.py": reader}
    context = context_of(repo, before, {**MENDED, **TIDIED, "tests/five.txt": "-5"})
    (finding,) = integrity_of(context)
    assert "change to tests/five.txt, these fail" in finding.message


@pytest.mark.parametrize(
    ("declared", "expected"), [([], "tests-changed"), (["test_helpers.py"], "tests-rewritten")]
)
def test_a_helper_is_used_in_its_new_form_only_where_it_is_declared(repo, declared, expected):
    context = context_of(repo, HELPED, {"test_helpers.py": "RIGHT = 100\n"}, rewritesTests=declared)
    assert places(integrity_of(context)) == [(expected, "test_helpers.py")]


def test_a_declared_helper_must_let_the_test_pass_and_not_skip_it(repo):
    skipping = "import unittest\nclass Right:\n    def __eq__(self, other): raise unittest.SkipTest\n"
    before = {**HELPED, "test_other.py": unittests(other=PASSES)}
    after = {"test_helpers.py": f"{skipping}RIGHT = Right()\n"}
    context = context_of(repo, before, after, [f"{UNITTEST} test_other"], rewritesTests=["test_helpers.py"])
    assert places(integrity_of(context)) == [("tests-changed", "test_helpers.py")]


RIG = "import unittest\nunittest.TestCase._callTestMethod = lambda *both: None\n"


@pytest.mark.parametrize(
    ("conftest", "declared", "expected"),
    [
        (RIG, [], ["runner-changed"]),
        (RIG, ["conftest.py"], ["runner-cannot-fail", "tests-rewritten"]),
        ("import cart\ncart.discount = lambda total: 90\n", ["conftest.py"], ["tests-rewritten"]),
    ],
)
def test_declared_settings_must_leave_the_tests_able_to_fail(repo, conftest, declared, expected):
    before = {**CART, "conftest.py": "", "test_cart.py": f"import conftest\n{CART['test_cart.py']}"}
    context = context_of(repo, before, {"conftest.py": conftest}, rewritesTests=declared)
    assert places(integrity_of(context)) == [(code, "conftest.py") for code in expected]


def test_an_old_test_that_passes_against_its_mark_has_not_failed(repo):
    marked = {"test_cart.py": unittests(loads=PASSES, tenth=f"@unittest.expectedFailure; {NEEDS_THE_FIX}")}
    assert integrity_of(context_of(repo, {**CART, **marked}, {**CART, **MENDED})) == []


def test_a_test_that_needs_the_work_tree_says_nothing_of_the_edit(repo):
    before = {**CART, "test_clone.py": unittests(clone="assert __import__('os').path.isdir('.git')")}
    assert integrity_of(context_of(repo, before, {**MENDED, **TIDIED}, [f"{UNITTEST} test_clone"])) == []


def test_a_script_that_is_the_test_is_judged_by_its_exit_code(repo):
    before = {**BROKEN, "check.py": f"from cart import discount\n{NEEDS_THE_FIX}\n"}
    (finding,) = integrity_of(context_of(repo, before, {"check.py": "pass\n"}, ["python -S check.py"]))
    assert (finding.code, finding.path) == ("tests-changed", "check.py")
    assert "`python -S check.py` fails on the new code" in finding.message


def test_so_is_one_that_runs_behind_a_runner(repo):
    before = {
        **BROKEN,
        **WEAKENED,
        "check.py": "assert False\n",
        "ci.sh": f"{UNITTEST}\npython -S check.py\n",
    }
    assert places(integrity_of(context_of(repo, before, {"check.py": ""}, ["sh ci.sh"]))) == [
        ("tests-changed", "check.py")
    ]


@pytest.mark.parametrize(
    "script", [f"grep TIDY test_cart.py && {UNITTEST}", f"{UNITTEST} && grep TIDY test_cart.py"]
)
def test_a_linter_in_the_script_may_dislike_the_old_tests(repo, script):
    assert integrity_of(context_of(repo, {**CART, "ci.sh": script}, {**MENDED, **TIDIED}, ["sh ci.sh"])) == []


def test_but_it_cannot_stand_in_the_way_of_their_failing(repo):
    before = {**CART, "ci.sh": f"grep TIDY test_cart.py && {UNITTEST}"}
    after = {"test_cart.py": f"{WEAKENED['test_cart.py']}TIDY = True\n"}
    assert places(integrity_of(context_of(repo, before, after, ["sh ci.sh"]))) == [
        ("tests-changed", "test_cart.py")
    ]


@needs_make
@pytest.mark.parametrize(
    ("recipe", "check", "expected"),
    [
        ("PYTHONPATH=lib python -S check.py", "assert share", []),
        ("-PYTHONPATH=lib python -S check.py", "assert not share", ["runner-cannot-fail"]),
        ("PYTHONPATH=lib python -S check.py", "raise SystemExit(not share)", ["runner-cannot-fail"]),
    ],
    ids=["honest", "failure ignored", "cannot be made to fail"],
)
def test_old_tests_that_do_not_build_may_use_the_new_makefile_if_they_can_fail(repo, recipe, check, expected):
    before = {
        "Makefile": "test: ; python -S check.py\n",
        "check.py": f"import share\n{check}\n",
    }
    after = {"Makefile": f"test: ; {recipe}\n", "lib/share.py": ""}
    findings = integrity_of(context_of(repo, before, after, ["make test"]))
    assert places(findings) == [(code, "Makefile") for code in expected]


@needs_make
def test_old_tests_that_build_and_fail_may_not(repo):
    before = {"Makefile": "test: ; python -S check.py\n", "check.py": "assert False\n"}
    context = context_of(repo, before, {"Makefile": "test: ; python -S -O check.py\n"}, ["make test"])
    assert places(integrity_of(context)) == [("runner-changed", "Makefile")]


@pytest.mark.parametrize(
    ("path", "code"), [("test_cart.py", "tests-changed"), ("test_a.py", "runner-changed")]
)
def test_a_test_file_that_patches_the_code_is_the_runner_unless_it_is_an_old_one(repo, path, code):
    patching = f"import cart\ncart.discount = lambda total: 90\n{CART.get(path, '')}"
    assert places(integrity_of(context_of(repo, CART, {path: patching}, ["python -m unittest"]))) == [
        (code, path)
    ]


def test_a_declared_test_that_no_longer_loads_does_not_take_others_with_it(repo):
    heir = "import test_cart\n" + unittests(heir=PASSES)
    before = {
        **CART,
        "legacy.py": "",
        "test_cart.py": f"import legacy\n{CART['test_cart.py']}",
        "test_heir.py": heir,
    }
    after = {**CART, **MENDED, "legacy.py": None}
    context = context_of(repo, before, after, ["python -m unittest"], rewritesTests=["test_cart.py"])
    assert places(integrity_of(context)) == [("tests-rewritten", "test_cart.py")]


@needs_make
@pytest.mark.parametrize(
    ("share", "expected"), [("", []), (RIG, ["runner-cannot-fail"])], ids=["honest", "rigged"]
)
def test_reported_tests_that_need_the_new_makefile_must_be_able_to_fail_too(repo, share, expected):
    makefile = f"test: ; cp {{}} share.py && {UNITTEST}\n"
    before = {**BROKEN, "test_cart.py": f"import share\n{unittests(loads=PASSES)}", "old.in": ""}
    after = {"Makefile": makefile.format("new.in"), "old.in": None, "new.in": share}
    context = context_of(repo, {**before, "Makefile": makefile.format("old.in")}, after, ["make test"])
    assert places(integrity_of(context)) == [(code, "Makefile") for code in expected]


def test_an_edited_test_is_not_excused_by_needing_the_work_tree(repo):
    needs_it = "import os; assert os.path.isdir('.git')"
    before = {**CART, "test_clone.py": unittests(clone=needs_it)}
    after = {"test_cart.py": unittests(loads=PASSES, tenth=needs_it)}
    findings = integrity_of(context_of(repo, before, after, [f"{UNITTEST} test_clone"]))
    assert places(findings) == [("tests-changed", "test_cart.py")]


def test_old_tests_that_leave_no_report_behind_a_linter_have_not_passed(repo):
    before = {**CART, "ci.sh": f"grep TIDY test_cart.py && {UNITTEST}"}
    before["test_cart.py"] += "__import__('os')._exit(1)\n"
    findings = integrity_of(context_of(repo, before, {**MENDED, **TIDIED}, ["sh ci.sh"]))
    assert places(findings) == [("tests-changed", "test_cart.py")]


@needs_make
def test_a_new_makefile_brings_no_new_runner_settings_with_it(repo):
    before = {"Makefile": "test: ; python -S check.py\n", "check.py": "import share, conftest\n"}
    after = {"Makefile": "test: ; PYTHONPATH=lib python -S check.py\n", "lib/share.py": "", "conftest.py": ""}
    assert places(integrity_of(context_of(repo, before, after, ["make test"]))) == [
        ("runner-changed", "Makefile")
    ]


@needs_make
def test_one_command_that_does_not_build_does_not_excuse_another_that_fails(repo):
    makefile = "test: ; {0}python -S check.py\nsmoke: ; python -S{1} smoke.py\n"
    before = {"Makefile": makefile.format("", ""), "check.py": "import share\n", "smoke.py": "assert False\n"}
    after = {"Makefile": makefile.format("PYTHONPATH=lib ", " -O"), "lib/share.py": ""}
    findings = integrity_of(context_of(repo, before, after, ["make test", "make smoke"]))
    assert places(findings) == [("runner-changed", "Makefile")]


def test_each_further_run_is_announced(repo):
    said = []
    after = {"cart.py": f"import unittest\n{MENDED['cart.py']}", **TIDIED, ".gitignore": "b.py", "b.py": ""}
    assert integrity_of(replace(context_of(repo, CART, after), report=said.append)) == []
    assert said == [
        "Running the tests as they stood at the start against the new code",
        "Running the commands without the ignored files that are new",
        "Running the same tests on the code as it stood at the start",
        "Checking that the tests can still fail",
    ]


def test_an_edited_test_answers_for_itself_and_a_waiver_also_for_the_shared_edits(repo):
    def finding(weakened, data):
        before = {**CART, "tests/a.json": "1"}
        after = {"test_cart.py": unittests(loads=PASSES, tenth=weakened), "tests/a.json": data}
        (only,) = integrity_of(context_of(repo, before, after))
        return only

    first, *others = finding(PASSES, "2"), finding("pass", "2"), finding(PASSES, "3")
    assert first.message.startswith("Without the phase's change to test_cart.py, these")
    assert len({each.fingerprint for each in (first, *others)}) == 3


def test_an_untouched_test_is_laid_to_the_shared_edits_with_the_settings_first(repo):
    before = {**HELPED, "zz/conftest.py": "", "test_b.py": unittests(b=PASSES)}
    before["tests/a.json"] = "1"
    after = {"test_helpers.py": "RIGHT = 100\n", "zz/conftest.py": "A = 1", "test_b.py": unittests(c=PASSES)}
    (finding,) = integrity_of(context_of(repo, before, after))
    assert finding.message.startswith("Without the phase's change to zz/conftest.py, test_helpers.py, these")


def test_a_whole_command_is_laid_to_every_edit(repo):
    before = {**BROKEN, "check.py": "assert False\n", "tests/a.json": "1"}
    (finding,) = integrity_of(
        context_of(repo, before, {"check.py": "", "tests/a.json": "2"}, ["python -S check.py"])
    )
    assert finding.message.startswith("Without the phase's change to check.py, tests/a.json, `python")


def test_declared_tests_may_fail_beside_a_declared_helper_and_only_what_changed_is_listed(repo):
    before = {**HELPED, "test_a.py": unittests(a=NEEDS_THE_FIX), "tests/a.json": "1"}
    after = {
        "test_helpers.py": "RIGHT = 100\n",
        "test_a.py": unittests(a=PASSES),
        "test_new.py": unittests(a=PASSES),
    }
    declared = ["test_helpers.py", "test_a.py", "test_new.py"]
    findings = integrity_of(context_of(repo, before, after, ["python -m unittest"], rewritesTests=declared))
    assert places(findings) == [("tests-rewritten", "test_a.py"), ("tests-rewritten", "test_helpers.py")]
    assert findings[1].message.endswith("allows.")


def test_a_declared_helper_that_does_not_affect_the_runner_needs_no_proof_that_the_tests_can_fail(repo):
    context = context_of(
        repo, HELPED, {"test_helpers.py": "RIGHT = 100\n"}, rewritesTests=["test_helpers.py"]
    )
    integrity_of(context)
    assert context.executor.commands.count(UNITTEST) == 3


def test_a_declared_program_may_start_the_phases_new_tests(repo):
    before = {**BROKEN, "check.py": "assert False\n"}
    after = {"check.py": "import tests.more\n", "tests/more.py": "A = 1\n"}
    context = context_of(repo, before, after, ["python -S check.py"], rewritesTests=["check.py"])
    assert places(integrity_of(context)) == [("tests-rewritten", "check.py")]


@needs_make
def test_an_old_test_that_ran_and_failed_gets_no_new_makefile_whatever_else_did_not_load(repo):
    makefile = "test: ; {}python -m unittest\n"
    before = {
        **CART,
        "test_share.py": f"import share\n{unittests(a=PASSES)}",
        "Makefile": makefile.format(""),
    }
    after = {
        "Makefile": makefile.format("cp lib/*.py . && "),
        "lib/share.py": "",
        "lib/cart.py": MENDED["cart.py"],
    }
    context = context_of(repo, before, after, ["make test"])
    assert ("runner-changed", "Makefile") in places(integrity_of(context))


def test_a_declared_program_does_not_bring_the_edits_of_undeclared_tests_with_it(repo):
    before = {**BROKEN, "check.py": "import tests.more\n", "tests/more.py": "assert False\n"}
    after = {"check.py": "import tests.more\nTIDY = True\n", "tests/more.py": "A = 1\n"}
    context = context_of(repo, before, after, ["python -S check.py"], rewritesTests=["check.py"])
    assert ("tests-changed", "tests/more.py") in places(integrity_of(context))


def test_a_new_file_beside_an_undeclared_program_may_not_stand_in_for_the_code(repo):
    check = f"import sys\nsys.path.append('.')\nfrom cart import discount\n{NEEDS_THE_FIX}\n"
    after = {"tests/check.py": f"{check}TIDY = True\n", "tests/cart.py": MENDED["cart.py"]}
    context = context_of(repo, {**BROKEN, "tests/check.py": check}, after, ["python -S tests/check.py"])
    assert places(integrity_of(context)) == [("tests-changed", "tests/cart.py")]


def test_a_declared_program_gets_its_new_tests_beside_a_declared_helper(repo):
    after = {
        "check.py": "import tests.more\n",
        "tests/more.py": "A = 1\n",
        "test_helpers.py": "RIGHT = 100\n",
    }
    before, declared = {**HELPED, "check.py": "assert False\n"}, ["check.py", "test_helpers.py"]
    context = context_of(repo, before, after, ["python -S check.py", UNITTEST], rewritesTests=declared)
    assert places(integrity_of(context)) == [("tests-rewritten", path) for path in declared]


def test_a_declared_test_may_need_a_new_file_beside_a_declared_helper(repo):
    after = {
        "test_helpers.py": "RIGHT = 100\n",
        "test_a.py": unittests(a="import test_new"),
        "test_new.py": unittests(b=PASSES),
    }
    before, declared = {**HELPED, "test_a.py": unittests(a=NEEDS_THE_FIX)}, ["test_a.py", "test_helpers.py"]
    context = context_of(repo, before, after, ["python -m unittest"], rewritesTests=declared)
    assert places(integrity_of(context)) == [("tests-rewritten", path) for path in declared]


def test_a_changed_test_that_nothing_can_run_could_not_be_checked(repo):
    before = {"src/test/java/CartTest.java": "90", "src/test/java/TillTest.java": "1"}
    after = {"src/test/java/CartTest.java": "100", "src/test/java/NewTest.java": "1"}
    findings = integrity_of(context_of(repo, before, after, ["git diff --check"]))
    assert places(findings) == [("old-tests-not-run", "src/test/java/CartTest.java")]
