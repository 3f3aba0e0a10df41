from keepcoding.gates.integrity import canary
from keepcoding.gates.suites.reports import Result
from tests.trials import runs_of, suite_run

MAIN = "int main() { return 0; }"


def test_tests_are_programs_where_no_report_gives_their_files(repo):
    runs = runs_of(repo, {}, {})
    named, nameless = Result("a.py", "a", "passed"), Result("", "b", "passed")
    assert canary.tests_are_programs(suite_run(runs, "./test_a"))
    assert canary.tests_are_programs(suite_run(runs, "ctest", [nameless]))
    assert not canary.tests_are_programs(suite_run(runs, "pytest", [named, nameless]))
    assert not canary.tests_are_programs(suite_run(runs, "ruff check"))


def survivors(runs, text):
    found = canary.surviving_programs(runs, runs.new, suite_run(runs, text))
    return found and [each.file for each in found]


def test_each_program_that_a_script_starts_or_started_is_made_to_fail_by_itself(repo):
    programs = dict.fromkeys(("test_heeded.py", "test_ignored.py", "test_dropped.py", "test_other.py"), "")
    script = "set -e\npython -S test_heeded.py\npython -S test_ignored.py || true\ntrue a test_other\n"
    before = {**programs, "ci.sh": f"{script}python -S test_dropped.py\n"}
    assert survivors(runs_of(repo, before, {"ci.sh": script}), "sh ci.sh") == [
        "test_dropped.py",
        "test_ignored.py",
    ]


def test_c_programs_that_no_command_names_are_made_to_fail_together(repo):
    runs = runs_of(repo, {"tests/a.c": MAIN, "tests/b.c": MAIN, "main.c": MAIN, "test_a.py": ""}, {})
    assert survivors(runs, "true") == ["tests/a.c", "tests/b.c"]
    assert survivors(runs, "true tests/b") == ["tests/b.c"]
    assert len(runs.trial.runner.commands) == 2


def test_the_programs_of_ctest_are_those_that_it_had_at_start_up_to_a_limit(repo):
    programs = {f"test_{number}.c": MAIN for number in range(9)}
    lines = [f"add_test(NAME a COMMAND test_{number})" for number in range(9)]
    for listed, command, runs_made in [(2, "ctest", 2), (2, "ctest -R a", 1), (9, "ctest", 0)]:
        lists = "\n".join([*lines[:listed], "add_executable(test_7 a.c)"])
        runs = runs_of(
            repo, {**programs, "CMakeLists.txt": lists, "notes.txt": lines[8]}, {"CMakeLists.txt": ""}
        )
        found = survivors(runs, command)
        assert (found is None, len(runs.trial.runner.commands)) == (not runs_made, runs_made)
