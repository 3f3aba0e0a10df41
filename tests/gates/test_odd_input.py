"""Sources and output that are far from the usual, as the fuzzer makes them."""

import pytest

from keepcoding.domain.errors import RefusedError
from keepcoding.ecosystems.c.ctest import CTest
from keepcoding.ecosystems.commands import recognise
from keepcoding.ecosystems.go.gotest import GoTest
from keepcoding.ecosystems.python.pytest import Pytest
from keepcoding.ecosystems.runner import RunOutput, is_within
from keepcoding.ecosystems.runner_settings import restore_runner_settings
from keepcoding.ecosystems.rust.cargo import CargoTest
from keepcoding.ecosystems.source import UnreadableSourceError, editor_for
from keepcoding.git.repository import Repository
from keepcoding.git.tree import Tree
from tests.projects import checkpoint, gate, phase, started


def results(runner, repo, output):
    repo.commit({"src/lib.rs": "", "src/cart.rs": ""})
    files = Tree(Repository.at(repo.root), repo.git("rev-parse", "HEAD^{tree}"))
    return [
        (each.file, each.status) for each in runner.results_of(RunOutput(repo.root, output.encode(), files))
    ]


def test_what_a_go_test_prints_is_only_text(repo):
    output = '{"a":' + "[" * 5000 + "\n--- PASS: TestA (0.00s)\nPASS\nok  \tshop\t0.1s\n"
    assert results(GoTest(), repo, output) == [("shop", "passed")]


def test_a_rust_test_may_be_in_any_number_of_modules(repo):
    output = f"  Running unittests src/lib.rs (a)\ntest cart{'::a' * 50_000} ... ok\n"
    assert results(CargoTest(), repo, output) == [("src/cart.rs", "passed")]


def test_a_test_too_deep_to_read_is_no_pass_and_the_cause_is_named(shop):
    test = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self):\n        assert self\n"
    shop.commit({"test_cart.py": test})
    started(shop, phase(allowedScope=["**"], acceptanceCommands=["python -m unittest test_cart"]))
    nested = "".join(f"{' ' * depth}if a:\n" for depth in range(600)) + " " * 600 + "b = 'c'\n"
    shop.write({"tests/test_deep.py": nested})
    integrity = gate(checkpoint(shop), "test-integrity")
    assert integrity["outcome"] == "error"
    assert "tests/test_deep.py cannot be checked: the parser crashed" in integrity["findings"][0]["message"]


def test_a_reported_path_may_be_of_any_length(repo):
    repo.commit({"src/a.js": ""})
    files = Tree(Repository.at(repo.root), repo.git("rev-parse", "HEAD^{tree}"))
    assert RunOutput(repo.root, b"", files).path_of("/w" * 100_000 + "/src/a.js") == "src/a.js"


def test_a_rust_string_that_is_never_closed_hides_no_change():
    old = "#[cfg(test)]\nmod tests {\n" + '{ r#"' * 200
    with pytest.raises(UnreadableSourceError):
        editor_for("lib.rs").restore_inline_tests(old, old.replace("{ r", "{ more r", 1))


def test_settings_with_a_very_deep_key_are_refused_unread():
    with pytest.raises(RefusedError, match="more than 50 levels deep"):
        restore_runner_settings("pyproject.toml", "", f"[tool.pytest{'.a' * 20_000}]", [])


def test_a_long_line_that_only_begins_like_ctests_is_passed_over(repo):
    start = "1/1 Test #1: cart ....***Failed"
    output = f"{start}{' ' * 20_000}\n{start}{' ... 0.01' * 5000}\n{start}  0.01 sec\n"
    assert results(CTest(), repo, output) == [("", "failed")]


def test_a_target_may_repeat_its_wildcards():
    target = f"{'**/' * 5000}{'*' * 5000}.js"
    assert [is_within(f"a/b/c/d/e/f/cart.{suffix}", target) for suffix in ("js", "py")] == [True, False]


def test_a_script_may_have_any_number_of_blank_lines(repo):
    repo.commit({"check.py": b"\n" * 500_000 + b"import unittest\nunittest.main()\n"})
    files = Tree(Repository.at(repo.root), repo.git("rev-parse", "HEAD^{tree}"))
    assert recognise("python check.py", files).runner.name == "unittest"


def test_a_ctest_line_with_an_absurd_count_is_only_text(repo):
    output = f"1/{'9' * 5000} Test #1: a .. Passed 0 sec\n1/1 Test #1: cart ....***Failed  0.01 sec\n"
    assert results(CTest(), repo, output) == [("", "failed")]


def test_a_pytest_class_may_have_any_number_of_dots(repo):
    report = f'<testcase classname="test_a{".A" * 100_000}" name="a" file="base.py"/>'
    repo.write({"test_a.py": "", "junit.xml": report})
    assert results(Pytest(), repo, "") == [("test_a.py", "passed")]
