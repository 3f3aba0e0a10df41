import shutil

import pytest

from keepcoding.gates.integrity.edits import Edits
from keepcoding.gates.integrity.reruns import WHOLE_COMMAND, failed_in, rerun
from keepcoding.gates.suites.reports import UNEXPECTED_PASS, Result
from tests.trials import BROKEN, CART, MENDED, PASSES, UNITTEST, runs_of, suite_run, unittests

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


def test_an_edited_helper_calls_for_the_tests_that_the_change_reaches_and_no_others(repo):
    before = {
        **CART,
        "fixtures/helper.py": "",
        "test_near.py": f"import fixtures.helper\n{unittests(a=PASSES)}",
        "test_far.py": "def test_a(): ...",
    }
    runs = runs_of(repo, before, {**MENDED, "fixtures/helper.py": "A = 1"})
    rerun(runs, Edits(runs))
    assert runs.trial.runner.commands == [UNITTEST, "python -m unittest test_near.py"]


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_program_that_is_compiled_from_a_new_test_is_not_asked_of_the_old_ones(repo):
    commands = ["cc -o smoke tests/new.c", "./smoke", "ruff check", UNITTEST]
    runs = runs_of(repo, {**CART, "test_cart.py": unittests(a=PASSES)}, {"tests/new.c": ""}, commands)
    assert rerun(runs, Edits(runs)).failures == []
    assert runs.trial.runner.commands == [UNITTEST]
