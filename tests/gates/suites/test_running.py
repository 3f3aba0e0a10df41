from pathlib import Path

import pytest

from keepcoding.domain.policy import Policy
from keepcoding.ecosystems.reports import Report, Result
from keepcoding.gates.suites.running import finding_against_pass, format_tests, run_with_report
from tests.gate_contexts import finished, runs_of, suite_run


def options_for(text, files, policy=None, **how):
    given = {}

    def execute(**options):
        given.update(options)
        return finished(text)

    run_with_report(text, files, policy or Policy(), execute, root=files.repo.root, **how)
    return given


def test_a_command_gets_our_options_and_a_script_only_our_variables(tree):
    files = tree({"Makefile": "test: ; pytest\n"})
    direct = options_for("PYTEST_ADDOPTS=-v uv run pytest a", files, writable=[Path("more")])
    assert direct["argv"][:4] == ["uv", "run", "pytest", "a"]
    assert "--maxfail=0" not in direct["argv"]
    assert (direct["writable"][1:], direct["parse_stdout"]) == ((Path("more"),), False)
    assert "argv" in options_for("env PYTEST_ADDOPTS=-v pytest", files)
    assert options_for("go test", files)["parse_stdout"]

    scripted = options_for("PYTEST_ADDOPTS=-v make test", files)
    assert "argv" not in scripted
    assert scripted["env"]["PYTEST_ADDOPTS"].endswith("xunit1 -v")


@pytest.mark.parametrize(
    ("command", "is_asked"),
    [
        ("python -I -m unittest", False),
        ("uv run python -W error -Bs -uE -m unittest", False),
        ("python -S test_a.py", False),
        ("python -B test_a.py -S", True),
        ("python -Werror::ImportWarning -m unittest", True),
        ("uv run -E python -m unittest", True),
    ],
)
def test_a_python_that_loads_no_start_up_module_is_not_asked_for_a_report(tree, command, is_asked):
    assert bool(options_for(command, tree({"test_a.py": "unittest.main()\n"}))["env"]) is is_asked


def test_additions_see_the_commands_variables_and_are_seen_by_the_runners(tree):
    def additions(variables):
        return {"GOFLAGS": f"{variables['A']} {variables['B']}", "MORE": "1"}

    policy = Policy(fixed_environment={"B": "fixed"})
    options = options_for("A=own B=own go test", tree({}), policy, additions=additions)
    assert options["env"] == {"GOFLAGS": "-v -count=1 own fixed", "MORE": "1"}


def test_only_an_exit_code_of_0_can_be_doubted(repo):
    runs = runs_of(repo, {}, {})
    failed, skipped = Result("a.py", "a", "failed"), Result("a.py", "later", "skipped")
    assert finding_against_pass(suite_run(runs, "pytest", [failed], exit_code=1)) is None
    hidden = finding_against_pass(suite_run(runs, "pytest", [failed], output="why"))
    assert (hidden.code, hidden.path, hidden.excerpt) == ("failures-hidden", "a.py", "why")
    nameless = finding_against_pass(suite_run(runs, "ctest", [Result("", "a", "failed")]))
    assert (nameless.path, nameless.excerpt) == (None, None)
    assert finding_against_pass(suite_run(runs, "pytest", [skipped])).message.endswith("fail: a.py::later).")
    assert finding_against_pass(suite_run(runs, "pytest", [])).message.endswith("no test passed.")


def test_a_test_is_named_with_our_remark_if_there_is_one():
    assert (
        format_tests([Result("a.py", "a", "failed", "why"), Result("b.py", "", "failed")])
        == "a.py::a (why), b.py"
    )


def test_of_equal_results_the_first_stands():
    first, second = (Result("a.py", "a", "failed", remark) for remark in ("first", "second"))
    assert Report([first, second]).results == [first]


def test_a_report_is_read_from_the_whole_output_and_not_from_the_shortened_evidence(
    repo, tmp_path, monkeypatch
):
    lines = "echo '   Running tests/a.rs (a)' >&2; seq 400000; echo 'test a ... ok'; seq 400000"
    (tmp_path / "cargo").write_text(f"#!/bin/sh\n{lines}\n")
    (tmp_path / "cargo").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    run = runs_of(repo, {}, {}).on_candidate("cargo test", "acceptance")
    assert "test a" not in run.run.output
    assert [each.id for each in run.report.passed] == ["tests/a.rs::a"]


def test_a_result_about_a_whole_file_stands_for_each_of_its_tests_and_back():
    report = Report(
        [Result("a.py", "a", "passed"), Result("a.py", "b", "skipped"), Result("b.py", "", "failed")]
    )
    assert report.statuses_of(Result("a.py", "", "failed")) == {"passed", "skipped"}
    assert report.statuses_of(Result("b.py", "a", "passed")) == {"failed"}
    assert report.statuses_of(Result("a.py", "c", "passed")) == set()
    assert [len(each) for each in (report.passed, report.skipped, report.failed)] == [1, 1, 1]


def test_a_test_that_fails_in_two_commands_is_named_once():
    assert format_tests([Result("a.py", name, "failed") for name in "aba"]) == "a.py::a, a.py::b"
