import shlex
import shutil

import pytest

from keepcoding.domain.policy import Policy
from keepcoding.ecosystems.reports import Result
from keepcoding.gates.integrity import force_failure
from tests.gate_contexts import BROKEN, PASSES, runs_of, suite_run, unittests

MAIN = "int main() { return 0; }"


def test_tests_are_programs_where_no_report_gives_their_files(repo):
    runs = runs_of(repo, {}, {})
    named, nameless = Result("a.py", "a", "passed"), Result("", "b", "passed")
    assert force_failure.tests_are_programs(suite_run(runs, "./test_a"))
    assert force_failure.tests_are_programs(suite_run(runs, "ctest", [nameless]))
    assert not force_failure.tests_are_programs(suite_run(runs, "pytest", [named, nameless]))
    assert not force_failure.tests_are_programs(suite_run(runs, "ruff check"))


def survivors(runs, text):
    found = force_failure.surviving_programs(runs, runs.new, suite_run(runs, text))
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
    assert len(runs.context.executor.commands) == 2


def test_the_programs_of_ctest_are_those_that_it_had_at_start_up_to_a_limit(repo):
    programs = {f"test_{number}.c": MAIN for number in range(9)}
    lines = [f"add_test(NAME a COMMAND test_{number})" for number in range(9)]
    for listed, command, runs_made in [(2, "ctest", 2), (2, "ctest -R a", 1), (9, "ctest", 0)]:
        lists = "\n".join([*lines[:listed], "add_executable(test_7 a.c)"])
        runs = runs_of(
            repo, {**programs, "CMakeLists.txt": lists, "notes.txt": lines[8]}, {"CMakeLists.txt": ""}
        )
        found = survivors(runs, command)
        assert (found is None, len(runs.context.executor.commands)) == (not runs_made, runs_made)


def test_eight_programs_are_still_tried_and_only_those_that_ctest_starts(repo):
    programs = {f"test_{number}.c": MAIN for number in range(9)}
    lines = [f"add_test(NAME a COMMAND test_{number})" for number in range(8)]
    runs = runs_of(repo, {**programs, "CMakeLists.txt": "\n".join([*lines, "add_executable(a test_8)"])}, {})
    runs.context.executor.policy = Policy(allowed_commands=[])
    assert (survivors(runs, "ctest"), len(runs.context.executor.commands)) == ([], 8)


def test_a_program_that_only_the_new_script_starts_is_tried(repo):
    before = {"test_a.py": "", "test_b.py": "", "tests/test_b.sh": "true\n"}
    runs = runs_of(repo, before, {"tests/test_b.sh": "env python -S test_a.py || true\n"})
    assert "test_a.py" in survivors(runs, "sh tests/test_b.sh")


def test_a_test_that_cannot_be_made_to_fail_is_no_survivor_and_costs_no_run(repo):
    runs = runs_of(repo, {**BROKEN, "test_cart.py": unittests(a=PASSES)}, {})
    inherited = suite_run(
        runs, "python -m unittest", [Result("test_cart.py", "Cart::test_inherited", "passed")]
    )
    assert force_failure.survivors(runs, runs.new, [inherited], ["test_cart.py"]) == []
    assert runs.context.executor.commands == []


def test_a_compiled_program_is_known_by_the_name_under_which_a_script_starts_it(repo):
    runs = runs_of(repo, {"tests/a.c": MAIN, "tests/b.c": MAIN, "ci.sh": "./b || true\n"}, {})
    assert survivors(runs, "sh ci.sh") == ["tests/b.c"]


GOOGLE = "#include <gtest/gtest.h>\nTEST(Cart, Tenth) {}\nTEST(Cart, Half) {}\n"
GOOGLE_MAIN = "int main() { return RUN_ALL_TESTS(); }"


@pytest.mark.parametrize(
    ("files", "marks"),
    [
        ({"tests/a.c": MAIN, "tests/helper.c": ""}, {"tests/a.c": "return 1"}),
        ({"tests/a.c": "", "vendor/tests/b.c": MAIN}, {"tests/a.c": "_exit(1)"}),
        ({"tests/a.c": "void f() { assert(a); }"}, {"tests/a.c": "{ assert(0); }"}),
        ({"tests/main.cc": GOOGLE_MAIN}, {"tests/main.cc": "return 1"}),
        (
            {"tests/a.cc": GOOGLE, "tests/b.c": MAIN, "tests/main.cc": GOOGLE_MAIN},
            {"tests/a.cc": "ADD_FAILURE", "tests/b.c": "return 1"},
        ),
    ],
)
def test_each_c_test_is_made_to_fail_in_the_surest_way(repo, files, marks):
    checks = [f"grep -qF '{mark}' {path}" for path, mark in marks.items()]
    command = shlex.join(["sh", "-ec", "; ".join([*checks, ":"])])
    assert sorted(survivors(runs_of(repo, files, {}), command)) == sorted(marks)


@pytest.mark.skipif(not shutil.which("ctest"), reason="needs ctest")
@pytest.mark.parametrize(
    ("tests", "expected"),
    [
        ("add_test(Cart.Tenth true)\nadd_test(Cart.Half false)\nadd_test(lint true)\n", ["Cart.Tenth"]),
        ("add_test(Cart.Tenth false)\nadd_test(Cart.Half false)\n", []),
        ("not_a_command(\n", None),
    ],
)
def test_ctest_shows_which_test_of_a_framework_cannot_fail(repo, tests, expected):
    runs = runs_of(repo, {"tests/a.cc": GOOGLE, "CTestTestfile.cmake": tests}, {})
    found = force_failure.surviving_programs(
        runs, runs.new, suite_run(runs, "ctest", [Result("", "a", "passed")])
    )
    assert (found and [each.name for each in found]) == expected
