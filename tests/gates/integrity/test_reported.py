from keepcoding.ecosystems.reports import Result
from keepcoding.gates.context import PhaseHistory
from keepcoding.gates.integrity import reported
from tests.gate_contexts import runs_of, suite_run

FILES = {"Makefile": "test: ; pytest\nall: ; cc a.c\n", "test_old.py": ""}
PASSED, SKIPPED, FAILED = (Result("test_a.py", each, each) for each in ("passed", "skipped", "failed"))


def verdict_on(runs, text, results=None, problem=None):
    """The code of each finding about one run that exited 0, and whether that could be waived."""
    runs.finished = {text: suite_run(runs, text, results, problem)}
    return [(each.code, bool(each.fingerprint)) for each in reported.check(runs)]


def test_only_what_may_have_an_honest_cause_can_be_waived(repo):
    runs = runs_of(repo, FILES, {}, ["pytest", "make test"])
    assert verdict_on(runs, "pytest", [PASSED, SKIPPED]) == []
    assert verdict_on(runs, "pytest", [SKIPPED]) == [("no-tests-ran", True)]
    assert verdict_on(runs, "pytest", []) == [("no-tests-ran", False)]
    assert verdict_on(runs, "make test", [SKIPPED, FAILED]) == [("failures-hidden", False)]
    assert verdict_on(runs, "pytest", problem="it left no report") == [("no-test-report", False)]
    assert verdict_on(runs, "make test", problem="it left no report") == [("no-test-report", True)]


def test_another_command_needs_only_to_have_left_its_report(repo):
    runs = runs_of(repo, FILES, {}, ["pytest"], history=PhaseHistory(phase_commands=["pytest earlier"]))
    assert verdict_on(runs, "pytest impacted", [FAILED]) == verdict_on(runs, "./smoke") == []
    assert verdict_on(runs, "pytest impacted", problem="it left no report") == [("no-test-report", False)]
    assert verdict_on(runs, "pytest earlier", [FAILED]) == [("failures-hidden", False)]


def test_a_test_file_that_the_phase_wrote_and_a_command_names_must_hold_a_test(repo):
    excused = ["pytest test_a.py test_old.py cart.py", "pytest -k a test_a.py test_new.py"]
    named = "pytest test_a.py test_new.py"
    runs = runs_of(repo, FILES, dict.fromkeys(("test_a.py", "test_new.py", "cart.py"), ""), [named, *excused])
    assert verdict_on(runs, named, [PASSED]) == [("no-tests-ran", True)]
    assert verdict_on(runs, named) == [("exit-code-only", False)]
    assert [verdict_on(runs, text, [PASSED]) for text in excused] == [[], []]


def test_the_lack_of_a_report_is_noted_of_a_linter_only_where_nothing_is_tested(repo):
    def noted(*commands):
        runs = runs_of(repo, FILES, {}, commands)
        return [text for text in commands if verdict_on(runs, text) == [("exit-code-only", False)]]

    assert noted("npm ci", "make all", "ruff check", "./a.out", "ava") == ["./a.out", "ava"]
    assert noted("npm ci", "make all", "ruff check") == ["ruff check"]
