import pytest

from keepcoding.domain.policy import Policy
from keepcoding.ecosystems.reports import Result
from keepcoding.gates.suites.regressions import findings_about_failures
from tests.gate_contexts import BROKEN, MENDED, PASSES, runs_of, suite_run, unittests

UNCHANGED, RED = "assert discount(5) == 5", "assert False"
SUITE = "python -m unittest"
FAILS_ONCE = "import os; assert os.path.isfile('.git') or os.path.exists('seen') or os.mkdir('seen')"


def outcome(repo, before, after, command=SUITE):
    """The names of the tests under each code, and the commands that it took to tell."""
    runs = runs_of(repo, {**BROKEN, **before}, after, ["true"])
    findings = findings_about_failures(runs.on_candidate(command, "impacted-tests"), runs, "output")
    assert all((each.severity == "error") == (each.code == "tests-broken") for each in findings)
    named = {each.code: (each.path, each.message.split("::test_")[-1].partition(".")[0]) for each in findings}
    return named, runs.context.executor.commands[1:]


def test_a_new_failure_is_told_from_an_old_one_and_tried_again_alone(repo):
    before = {"test_a.py": unittests(broken=UNCHANGED), "test_b.py": unittests(red=RED)}
    assert outcome(repo, before, MENDED) == (
        {"tests-broken": ("test_a.py", "broken"), "already-failing": ("test_b.py", "red")},
        [SUITE, f"{SUITE} test_a.py"],
    )


def test_a_test_that_passes_next_time_is_flaky(repo):
    assert outcome(repo, {"test_a.py": unittests(once=FAILS_ONCE)}, MENDED)[0] == {
        "flaky-tests": ("test_a.py", "once")
    }


def test_one_that_passes_only_by_itself_is_not(repo):
    after = {**MENDED, "test_a.py": "import cart\ncart.discount = None\n"}
    assert outcome(repo, {"test_b.py": unittests(spoilt=PASSES)}, after)[0] == {
        "tests-broken": ("test_b.py", "spoilt")
    }


@pytest.mark.parametrize(
    ("more", "code"),
    [({"README.md": "", "tests/a.json": ""}, "new-tests-fail"), (MENDED, "tests-broken")],
    ids=["with no code", "with code"],
)
def test_only_a_phase_with_no_code_may_add_failing_tests(repo, more, code):
    after = {"test_new.py": unittests(new=RED), **more}
    assert outcome(repo, {}, after, f"{SUITE} test_new.py")[0] == {code: ("test_new.py", "new")}


def test_nor_may_that_spoil_an_old_one(repo):
    after = {"test_a.py": unittests(old=RED)}
    assert outcome(repo, {"test_a.py": unittests(old=PASSES)}, after)[0] == {
        "tests-broken": ("test_a.py", "old")
    }


def test_an_old_failure_is_followed_into_a_renamed_file_and_excuses_no_namesake(repo):
    before = {"test_a.py": unittests(red=RED), "test_c.py": unittests(red=UNCHANGED)}
    after = {**MENDED, "test_a.py": None, "test_b.py": unittests(red=RED)}
    assert outcome(repo, before, after, f"{SUITE} test_b.py test_c.py")[0] == {
        "already-failing": ("test_b.py", "red"),
        "tests-broken": ("test_c.py", "red"),
    }


def test_a_test_that_ends_its_runner_next_time_has_not_passed(repo):
    ends = "import os; os.path.exists('seen') and os._exit(0); os.mkdir('seen'); assert discount(5) == 5"
    assert outcome(repo, {"test_a.py": unittests(ends=ends)}, MENDED)[0] == {
        "tests-broken": ("test_a.py", "ends")
    }


def test_a_broken_test_comes_with_how_the_change_reaches_it_and_what_to_do(repo):
    runs = runs_of(repo, {**BROKEN, "test_a.py": unittests(broken=UNCHANGED)}, MENDED, ["true"])
    (finding,) = findings_about_failures(runs.on_candidate(SUITE, "impacted-tests"), runs, None)
    assert "that file: test_a.py::Cart.test_broken calls cart.py::discount. Fix the code." in finding.message


def test_a_failing_test_added_to_an_old_file_is_new(repo):
    after = {"test_a.py": unittests(old=PASSES, new=RED)}
    assert outcome(repo, {"test_a.py": unittests(old=PASSES)}, after)[0] == {
        "new-tests-fail": ("test_a.py", "new")
    }


def test_one_flaky_test_does_not_excuse_a_broken_one(repo):
    assert outcome(repo, {"test_a.py": unittests(a_once=FAILS_ONCE, broken=UNCHANGED)}, MENDED)[0] == {
        "tests-broken": ("test_a.py", "broken")
    }


def test_only_removed_tests_of_the_runners_language_are_looked_up_at_start(repo):
    before = {
        "test_a.py": unittests(broken=UNCHANGED),
        "test_b.py": unittests(),
        "old.py": "",
        "a.test.js": "",
    }
    after = {
        **MENDED,
        "test_b.py": None,
        "old.py": None,
        "a.test.js": None,
        "test_a.py": f"{before['test_a.py']}\n",
    }
    assert outcome(repo, before, after)[1] == [SUITE, f"{SUITE} test_b.py", f"{SUITE} test_a.py"]


@pytest.mark.parametrize(
    ("command", "file", "allowed"),
    [
        ("sh ci.sh", "test_a.py", None),
        ("true", "test_a.py", None),
        (SUITE, "", None),
        (SUITE, "test_a.py", [SUITE]),
    ],
    ids=[
        "a runner that needs its script",
        "no known runner",
        "a test with no file",
        "a closed list of commands",
    ],
)
def test_no_narrower_command_is_made_up_where_it_could_not_run(repo, command, file, allowed):
    before = {**BROKEN, "test_a.py": unittests(a=UNCHANGED), "ci.sh": f"cd docs && {SUITE}", "docs/a": ""}
    gone = {} if allowed or not file else {"test_gone.py": None}
    runs = runs_of(repo, {**before, **dict.fromkeys(gone, "")}, {**MENDED, **gone}, ["true"])
    runs.context.executor.policy = Policy(allowed_commands=allowed)
    failing = suite_run(runs, command, [Result(file, "Cart::test_a", "failed")], exit_code=1)
    (finding,) = findings_about_failures(failing, runs, None)
    assert (finding.code, finding.path) == ("tests-broken", file or None)
    assert set(runs.context.executor.commands) == {command}
