import shutil

import pytest

from keepcoding.ecosystems.reports import UNEXPECTED_PASS, Result
from keepcoding.gates.integrity.edits import Edits
from keepcoding.gates.integrity.reruns import WHOLE_COMMAND, failed_in, rerun
from tests.gate_contexts import (
    BROKEN,
    CART,
    MENDED,
    NEEDS_THE_FIX,
    PASSES,
    UNITTEST,
    runs_of,
    suite_run,
    unittests,
)

PASSED, FAILED = Result("a.py", "a", "passed"), Result("a.py", "b", "failed")


def test_a_report_counts_for_more_than_an_exit_code_where_it_speaks_for_the_whole_run(repo):
    runs, more = runs_of(repo, {}, {}), "sh -c 'pytest; ./smoke'"
    for text, results, facts, expected in [
        ("./smoke", None, {}, []),
        ("./smoke", None, {"exit_code": 1}, [WHOLE_COMMAND]),
        ("pytest", [PASSED], {"exit_code": 1}, []),
        ("pytest", [PASSED, FAILED], {}, [FAILED]),
        ("pytest", [FAILED._replace(remark=UNEXPECTED_PASS)], {"exit_code": 1}, []),
        ("pytest", [PASSED], {"stopped": "timeout"}, [WHOLE_COMMAND]),
        ("pytest", None, {"problem": "it left no report"}, [WHOLE_COMMAND]),
        (more, [PASSED], {}, []),
        (more, [PASSED], {"exit_code": 1}, [WHOLE_COMMAND]),
        (more, [FAILED], {"exit_code": 1}, [FAILED]),
    ]:
        assert failed_in(suite_run(runs, text, results, **facts)) == expected, (text, results, facts)


@pytest.mark.parametrize(("check", "broken"), [("== 5", True), ("== 6", False)])
def test_a_script_outside_the_acceptance_commands_counts_if_it_passed_at_start(repo, check, broken):
    before = {**BROKEN, "test_five.py": f"import cart\ndef test(): assert cart.discount(5) {check}\ntest()\n"}
    contract = {"selectiveTests": {"commandTemplate": "python -S {tests}"}}
    runs = runs_of(repo, before, {**MENDED, "test_five.py": None}, ["true"], contract=contract)
    assert [test for test, _ in rerun(runs, Edits(runs)).failures] == [WHOLE_COMMAND] * broken


def test_a_test_that_fails_only_without_the_plans_settings_is_no_failure(repo):
    before = {
        "test_cart.py": "import os\ndef test_set(): assert os.environ['READY']\n",
        "test_far.py": "def test_a(): pass\n",
        "conftest.py": "A = 1\n",
    }
    contract = {"selectiveTests": {"commandTemplate": "python -m pytest -q test_cart.py {tests}"}}
    command = "READY=1 python -m pytest -q test_cart.py"
    runs = runs_of(repo, before, {"conftest.py": "A = 2\n"}, [command], contract=contract)
    runs.on_candidate(command, "acceptance")
    made = rerun(runs, Edits(runs))
    assert ([test.name for run in made.runs for test in run.failed], made.failures) == (["test_set"], [])


def test_an_edited_helper_calls_for_the_tests_that_the_change_reaches_and_no_others(repo):
    before = {
        **CART,
        "fixtures/helper.py": "",
        "test_near.py": f"import fixtures.helper\n{unittests(a=PASSES)}",
        "test_far.py": "def test_a(): ...",
    }
    runs = runs_of(repo, before, {**MENDED, "fixtures/helper.py": "A = 1"})
    rerun(runs, Edits(runs))
    assert runs.context.executor.commands == [UNITTEST, "python -m unittest test_near.py"]


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_program_that_is_compiled_from_a_new_test_is_not_asked_of_the_old_ones(repo):
    commands = ["cc -o smoke tests/new.c", "./smoke", "ruff check", UNITTEST]
    runs = runs_of(repo, {**CART, "test_cart.py": unittests(a=PASSES)}, {"tests/new.c": ""}, commands)
    assert rerun(runs, Edits(runs)).failures == []
    assert runs.context.executor.commands == [UNITTEST]


EDITED = {"test_cart.py": unittests(loads=PASSES, tenth=PASSES)}


def failures_and_commands(runs):
    for command in runs.acceptance:
        runs.on_candidate(command.text, "acceptance")
    failures = rerun(runs, Edits(runs)).failures
    return [test.id for test, _ in failures], runs.context.executor.commands[len(runs.acceptance) :]


def test_each_test_that_imports_from_any_edited_one_is_run_and_no_new_one(repo):
    before = {**BROKEN, **{f"test_{name}.py": unittests(old=PASSES) for name in "abc"}}
    before["test_heir.py"] = f"import test_b\n{unittests(old=PASSES)}"
    edited = {**MENDED, "test_a.py": unittests(new=PASSES), "test_b.py": unittests(new=PASSES)}
    patching = {"test_new.py": f"import cart\ncart.RATE = 1\n{unittests(new=PASSES)}"}
    for more, others in [({}, "test_b.py test_heir.py"), (patching, "test_b.py test_c.py test_heir.py")]:
        runs = runs_of(repo, before, {**edited, **more}, ["python -m unittest test_a"])
        assert failures_and_commands(runs)[1][1:] == [f"python -m unittest {others}"]


@pytest.mark.parametrize(
    ("edited", "others"), [(EDITED, []), ({"tests/a.json": "2"}, ["python -m unittest"])]
)
def test_where_the_impact_is_unknown_only_a_shared_edit_calls_for_the_whole_suite(repo, edited, others):
    before = {**CART, "test_far.py": unittests(a=PASSES), "tests/a.json": "1", "rates.csv": ""}
    runs = runs_of(repo, before, {**MENDED, **edited, "rates.csv": "1"})
    assert not runs.impact.complete
    assert [text.partition(" discover")[0] for text in failures_and_commands(runs)[1][1:]] == others


@pytest.mark.parametrize(
    ("script", "failure"),
    [
        (f"PYTHONPATH=. {UNITTEST}.Cart.test_loads", []),
        (UNITTEST, ["test_cart.py::Cart::test_tenth"]),
        ("grep 90 test_cart.py && exit 1\n$PYTHON -m unittest test_cart\n", [""]),
    ],
    ids=["passed", "reported", "needs its shell"],
)
def test_a_runner_is_started_without_its_script_only_where_that_could_tell_more(repo, script, failure):
    runs = runs_of(repo, {**CART, "ci.sh": script}, EDITED, ["sh ci.sh"])
    failed, commands = failures_and_commands(runs)
    assert (failed, [text for text in commands if "test_cart.py" not in text]) == (failure, ["sh ci.sh"])


def test_a_direct_command_that_left_no_report_is_not_run_again(repo):
    before = {**CART, "test_cart.py": f"{CART['test_cart.py']}__import__('os')._exit(1)\n"}
    assert failures_and_commands(runs_of(repo, before, EDITED)) == ([""], [UNITTEST])


def test_a_runner_that_passes_no_test_by_itself_does_not_clear_its_script(repo):
    skipped = unittests(tenth=f"@unittest.skip('later'); {NEEDS_THE_FIX}")
    before = {**BROKEN, "test_cart.py": skipped, "ci.sh": f"grep loads test_cart.py && {UNITTEST}"}
    assert failures_and_commands(runs_of(repo, before, EDITED, ["sh ci.sh"]))[0] == [""]


def test_a_neighbour_that_reported_at_start_and_now_cannot_is_broken(repo):
    before = {
        **CART,
        "test_b.py": unittests(red="assert False", ends="discount(5) < 0 and __import__('os')._exit(1)"),
    }
    assert failures_and_commands(runs_of(repo, before, {**MENDED, "test_b.py": None}))[0] == [""]


def test_an_old_failure_is_not_the_phases_for_having_a_namesake_that_passes(repo):
    before = {**CART, "test_b.py": unittests(tenth="assert False")}
    after = {**MENDED, "test_b.py": unittests(tenth="assert 0")}
    assert failures_and_commands(runs_of(repo, before, after))[0] == []


def test_it_is_once_any_acceptance_command_runs_it(repo):
    before = {**CART, "test_b.py": unittests(b=PASSES)}
    runs = runs_of(repo, before, {**EDITED, "ci.sh": UNITTEST}, ["sh ci.sh", "python -m unittest test_b"])
    assert failures_and_commands(runs)[0] == ["test_cart.py::Cart::test_tenth"]


def test_needing_the_work_tree_is_no_excuse_beside_a_shared_edit(repo):
    before = {
        **CART,
        "tests/a.json": "1",
        "test_clone.py": unittests(a="assert __import__('os').path.isdir('.git')"),
    }
    runs = runs_of(repo, before, {**MENDED, "tests/a.json": "2"}, ["python -m unittest"])
    assert failures_and_commands(runs)[0] == ["test_clone.py::Cart::test_a"]


def test_nor_is_failing_with_the_edit_too_for_a_test_that_was_not_seen_to_pass(repo):
    before = {**CART, "test_heir.py": f"import test_cart\n{unittests(a='assert discount(5) == 5')}"}
    assert failures_and_commands(runs_of(repo, before, {**MENDED, **EDITED}))[0] == [
        "test_heir.py::Cart::test_a"
    ]
