import pytest

from keepcoding.gates.suites.selection import Selection
from tests.gate_contexts import runs_of

FILES = {
    "tests/test_a.py": "def test_a(): ...",
    "tests/test_b.py": "def test_b(): ...",
    "tests/helper.txt": "",
    "web/a.test.js": "require('node:test')",
    "Makefile": "inner: ; cd tests && pytest\n",
}
A, B, SCRIPT = "tests/test_a.py", "tests/test_b.py", "web/a.test.js"


def selection_of(repo, commands, files=FILES, **selective):
    runs = runs_of(repo, files, {}, commands, contract={"selectiveTests": selective} if selective else None)
    return Selection(runs, runs.new, commands), runs


def test_what_acceptance_leaves_out_runs_by_its_runner_or_else_by_a_guess(repo):
    selection, runs = selection_of(repo, [f"uv run pytest {A}", "ruff check"])
    commands = [f"uv run pytest -q {B}", f"node --test {SCRIPT}"]
    assert selection.for_tests([A, B, SCRIPT, "a_test.go", "fixtures/test_c.py"]) == (commands, ["a_test.go"])
    assert selection.for_tests([A]) == ([], [])
    assert sorted(selection.for_everything()) == ["node --test", "uv run pytest -q"]
    assert not runs.is_planned(commands[0])


def test_the_plans_template_comes_first(repo):
    selection, runs = selection_of(repo, ["pytest -k a"], commandTemplate="pytest -x {tests}")
    assert selection.for_tests(["-test_c.py", SCRIPT]) == (
        ["pytest -x ./-test_c.py", f"node --test {SCRIPT}"],
        [],
    )
    assert selection.for_tests([SCRIPT]) == ([f"node --test {SCRIPT}"], [])
    assert runs.is_planned("pytest -x ./-test_c.py")


def test_a_template_of_an_unknown_runner_gets_every_file(repo):
    selection, _ = selection_of(repo, ["true"], {}, commandTemplate="./run {tests}")
    assert selection.knows_a_command
    assert selection.for_tests([A, SCRIPT]) == ([f"./run {A} {SCRIPT}"], [])
    assert selection.for_tests([]) == ([], [])


def test_the_full_suite_stands_in_where_files_cannot_be_named(repo):
    selection, _ = selection_of(repo, ["./smoke"], fullSuiteCommands=["./smoke", "./all", "A=1 pytest"])
    everything = (["./all", "A=1 pytest"], [])
    many = [f"test_{number}.py" for number in range(201)]
    assert selection.for_tests(["a_test.go"]) == selection.for_tests(many) == everything
    assert selection.for_tests(many[1:]) == ([f"A=1 pytest -q {' '.join(many[1:])}"], [])


def test_a_runner_that_acceptance_runs_whole_is_not_run_again(repo):
    def runs_pytest_again(command, files=FILES):
        selection, _ = selection_of(repo, [command], files, fullSuiteCommands=["pytest -v"])
        return selection.for_everything() == ["pytest -v"]

    without_tests = [runs_pytest_again(each, {}) for each in ("pytest", "pytest a", "pytest -k a")]
    assert without_tests == [False, True, True]
    assert [runs_pytest_again(each) for each in ("pytest tests", f"pytest {A}", "make inner")] == [
        False,
        True,
        True,
    ]


@pytest.mark.parametrize(
    ("command", "missed"),
    [
        ("python -m unittest", ["tests/deep/test_b.py", "tests/deep/er/test_c.py", "plain/test_d.py"]),
        ("python -m unittest discover -s tests/deep", [A, "plain/test_d.py"]),
        ("python -m unittest plain/test_d.py", [A, "tests/deep/test_b.py", "tests/deep/er/test_c.py"]),
    ],
)
def test_unittests_discovery_enters_only_packages(repo, command, missed):
    tests = [A, "tests/deep/test_b.py", "tests/deep/er/test_c.py", "plain/test_d.py"]
    files = dict.fromkeys([*tests, "tests/__init__.py", "tests/deep/er/__init__.py"], "import unittest")
    assert selection_of(repo, [command], files)[0].left_out(tests) == missed


@pytest.mark.parametrize(
    ("manifest", "command", "more"),
    [
        ("[package]\n[workspace]\n", "cargo test", ["cargo test --workspace"]),
        ("[workspace]\ndefault-members = []\n", "cargo test", ["cargo test --workspace"]),
        ("[package]\n[workspace]\n", "cargo test --all", []),
        ("[workspace]\n", "cargo test", []),
        ("[package]\n", "cargo test", ["cd tax && cargo test --workspace"]),
    ],
)
def test_cargo_tests_a_member_only_where_the_root_has_no_default(repo, manifest, command, more):
    files = {"Cargo.toml": manifest, "tax/Cargo.toml": "[package]\n", "tax/src/lib.rs": "#[test] fn a() {}"}
    selection, _ = selection_of(repo, [command], files)
    assert selection.for_tests(["tax/src/lib.rs"]) == (more, [])
    assert selection.for_everything() == more


def test_a_project_may_have_no_command_at_all(repo):
    assert not selection_of(repo, ["true"], {})[0].knows_a_command
    assert selection_of(repo, ["true"], {}, fullSuiteCommands=["./all"])[0].knows_a_command
    assert selection_of(repo, ["make"], {"Makefile": "inner: ; cd a && pytest"})[0].knows_a_command
    assert selection_of(repo, ["true"])[0].knows_a_command


def test_ctest_is_left_to_a_full_suite_that_builds_for_it(repo):
    suite = ["cmake -B b", "cmake --build b", "ctest --test-dir b"]
    selection, _ = selection_of(repo, ["cmake -B b", "ctest -R a"], {}, fullSuiteCommands=suite)
    assert selection.for_tests(["test_b.c"]) == (suite[1:], [])
    selection, _ = selection_of(repo, ["ctest -R a"], {}, fullSuiteCommands=["./all"])
    assert selection.for_tests(["test_b.c"]) == (["ctest --output-on-failure"], [])


def test_a_template_is_not_run_for_no_tests(repo):
    selection, _ = selection_of(repo, [f"pytest {A}"], commandTemplate="./run {tests}")
    assert selection.for_tests([A]) == ([], [])


def test_the_folders_that_a_runner_passes_by_lie_below_its_own(repo):
    tests = ["api/test_a.py", "api/plain/test_b.py"]
    files = {**dict.fromkeys(tests, ""), "Makefile": "test: ; cd api && python -m unittest\n"}
    assert selection_of(repo, ["make test"], files)[0].left_out(tests) == tests[1:]


@pytest.mark.parametrize(
    ("command", "manifest", "expected"),
    [
        ("cd api && A=1 pytest test_a.py", "api/notes.txt", "cd api && A=1 pytest -q test_b.py"),
        (
            "uv run --directory api pytest test_a.py",
            "api/setup.py",
            "uv run --directory api pytest -q test_b.py",
        ),
        ("pytest api/test_a.py", "api/setup.py", "pytest -q api/test_b.py"),
        ("pytest test_root.py", "api/setup.py", "cd api && python -m pytest -q test_b.py"),
    ],
)
def test_a_test_runs_where_the_plan_runs_its_neighbours_or_else_in_its_sub_project(
    repo, command, manifest, expected
):
    files = dict.fromkeys([manifest, "api/test_a.py", "api/test_b.py"], "")
    selection, _ = selection_of(repo, [command], files)
    assert selection.for_tests(["api/test_b.py"]) == ([expected], [])
    assert "python -m pytest -q" not in selection.for_everything()


def test_unittest_runs_everything_though_it_enters_no_folder_of_documents(repo):
    files = {"test_a.py": "import unittest", "docs/a.md": ""}
    selection, _ = selection_of(repo, ["python -m unittest -v"], files)
    assert selection.for_everything() == []
