"""ctest builds nothing, so a phase that builds only its own test must not leave the others stale or missing."""

import shutil

import pytest

from keepcoding.ecosystems.reports import NOT_BUILT, Report, Result
from keepcoding.gates import impacted_tests
from keepcoding.gates.suites.baseline_cache import AtStart
from keepcoding.gates.suites.selection import Selection
from tests.gate_contexts import context_of, places, runs_of

CONFIGURE, BUILD, CTEST = "cmake -S . -B build", "cmake --build build", "ctest --test-dir build"
OUR_CTEST = "ctest --output-on-failure --test-dir build"
FULL_SUITE = {"selectiveTests": {"fullSuiteCommands": [CONFIGURE, BUILD, CTEST]}}
LISTS = """\
cmake_minimum_required(VERSION 3.16)
set(CMAKE_C_COMPILER_FORCED TRUE)
project(shop C)
enable_testing()
foreach(name {})
  add_executable(${{name}} tests/${{name}}.c cart.c)
  add_test(NAME ${{name}} COMMAND ${{name}})
endforeach()
"""
SHOP = {
    ".gitignore": "build/\n",
    "CMakeLists.txt": LISTS.format("test_add"),
    "cart.c": "int add(int a, int b) { return a + b; }\n",
    "tests/test_add.c": "int add(int, int);\nint main(void) { return add(1, 2) != 3; }\n",
}
BREAKS_ADD = {
    "CMakeLists.txt": LISTS.format("test_add test_half"),
    "cart.c": "int add(int a, int b) { return a; }\nint half(int a) { return a / 2; }\n",
    "tests/test_half.c": "int half(int);\nint main(void) { return half(4) != 2; }\n",
}


@pytest.mark.slow
@pytest.mark.skipif(not (shutil.which("cmake") and shutil.which("cc")), reason="needs CMake and a C compiler")
@pytest.mark.parametrize("contract", [FULL_SUITE, None], ids=["full suite", "no full suite"])
def test_a_phase_that_builds_only_its_new_test_cannot_break_an_old_one(repo, contract):
    commands = [CONFIGURE, f"{BUILD} --target test_half", f"{CTEST} -R test_half"]
    verdict = impacted_tests.check(context_of(repo, SHOP, BREAKS_ADD, commands, contract=contract))
    assert places(each for each in verdict.findings if each.severity != "note") == [("tests-broken", None)]
    assert "did not at `start`: test_add." in verdict.findings[-1].message


@pytest.mark.parametrize(
    ("build", "wider"),
    [
        (f"{BUILD} --target one two -j 4", [f"{BUILD} -j 4"]),
        (f"A=1 {BUILD} -t one --target=two", [f"A=1 {BUILD}"]),
        ("make -C build one", ["make -C build"]),
        ("ninja -j 4 -C build one", ["ninja -C build"]),
        ("make -C build V=1", []),
        (BUILD, []),
    ],
)
def test_every_target_is_built_before_all_of_ctest_is_run(repo, build, wider):
    commands = [CONFIGURE, build, f"{CTEST} -R one"]
    runs = runs_of(repo, SHOP, {}, commands)
    selection = Selection(runs, runs.new, commands)
    assert selection.for_tests(["tests/test_add.c"])[0] == selection.for_everything() == [*wider, OUR_CTEST]


def test_the_full_suite_builds_for_its_own_ctest(repo):
    commands = [CONFIGURE, f"{BUILD} --target one", f"{CTEST} -R one"]
    runs = runs_of(repo, SHOP, {}, commands, contract=FULL_SUITE)
    assert Selection(runs, runs.new, commands).for_tests(["tests/test_add.c"]) == ([BUILD, CTEST], [])


def test_a_test_that_was_not_built_at_start_is_not_known_to_have_failed():
    unbuilt, failed = Result("", "add", "failed", NOT_BUILT), Result("", "add", "failed")
    assert not AtStart(False, Report([unbuilt])).had_failed(failed, None)
    assert AtStart(False, Report([unbuilt])).had_failed(unbuilt, None)
    assert AtStart(False, Report([failed])).had_failed(failed, None)
