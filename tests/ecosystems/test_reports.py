"""Reading what runners leave behind, damaged or not. The real runners are driven in test_benchmark.py."""

import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepcoding.domain.policy import Policy
from keepcoding.domain.verdicts import CommandRun
from keepcoding.ecosystems.reports import MAX_REPORT_BYTES, Report, Result
from keepcoding.gates.suites.running import doubt_about, named, run_with_report

PASSED = '<testsuite><testcase classname="test_a" name="test_a" file="test_a.py"/></testsuite>'


def finished(command, output=""):
    facts = {"purpose": "acceptance", "exit_code": 0, "started_at": "", "duration_ms": 0}
    return CommandRun(command=command, output=output, raw_stdout=output.encode(), **facts)


def printing(command, output, files):
    return run_with_report(command, files, Policy(), lambda **_: finished(command, output))


def statuses(suite_run):
    return {result.id: result.status for result in suite_run.report.results}


def huge(path):
    with path.open("wb") as file:
        file.truncate(MAX_REPORT_BYTES + 1)


@pytest.mark.parametrize(
    ("command", "name", "leave", "cause"),
    [
        ("pytest", "junit.xml", lambda path: None, "left no report"),
        ("pytest", "junit.xml", lambda path: path.write_text(PASSED[:40]), "cut short"),
        ("pytest", "junit.xml", lambda path: path.write_text("<!DOCTYPE a []>" + PASSED), "entities"),
        ("pytest", "junit.xml", lambda path: path.write_text("<testsuite/>"), "no test passed"),
        (
            "pytest",
            "junit.xml",
            lambda path: path.write_text('<?xml version="1.0" encoding="x"?>'),
            "malformed",
        ),
        ("pytest", "junit.xml", huge, "limit of 64 MiB"),
        ("pytest", "junit.xml", os.mkfifo, "not a plain file"),
        ("jest", "report.json", lambda path: None, "left no report"),
        ("jest", "report.json", lambda path: path.write_text('{"testResults": [{}]}'), "malformed"),
        ("node --test", "node.json", lambda path: path.write_text(""), "left no report"),
        ("node --test", "node.json", lambda path: path.write_text('[["a", "b", "pas'), "cut short"),
        (
            "python -m unittest",
            "unittest.json",
            lambda path: path.write_text('[["a", 1, "passed"]]'),
            "malformed",
        ),
    ],
)
def test_a_bad_report_is_no_pass_and_the_cause_is_named(tree, command, name, leave, cause):
    def execute(writable, **_):
        leave(writable[0] / name)
        return finished(command)

    assert cause in doubt_about(run_with_report(command, tree({}), Policy(), execute)).message


def test_a_script_that_takes_the_report_for_itself_is_judged_by_its_exit_code(tree):
    for recipe in (
        "pytest --junitxml=out.xml",
        "PYTHONPATH=src python -m unittest",
        "cargo test -q",
        "jest --outputFile=a",
    ):
        suite_run = printing("make test", "", tree({"Makefile": f"test: ; {recipe}\n"}))
        assert (suite_run.report, doubt_about(suite_run)) == (None, None), recipe


def test_pytest_results_are_named_by_their_file_from_the_root(repo, tree):
    files = tree(
        {
            "api/pytest.ini": "[pytest]\n",
            "api/base.py": "class Base:\n    def test_inherited(self): ...\n",
            "api/test_a.py": """\
                import pytest
                from base import Base
                class TestA(Base): ...
                @pytest.mark.xfail(strict=True)
                def test_mended(): ...
                @pytest.mark.parametrize("text", ["a.b"])
                def test_cases(text): pytest.skip()
                def test_ends(): pytest.exit("", 0)
                """,
            "api/test_b.py": "import nothing_of_the_kind\n",
        }
    )

    def execute(argv, **_):
        subprocess.run([sys.executable, "-m", *argv], cwd=repo.root, capture_output=True)
        return finished("pytest")

    assert statuses(run_with_report("pytest api -x", files, Policy(), execute, thorough=True)) == {
        "api/test_a.py::TestA::test_inherited": "passed",
        "api/test_a.py::test_mended": "failed",
        "api/test_a.py::test_cases[a.b]": "skipped",
        "api/test_b.py": "failed",
        "the session": "failed",
    }


def test_go_tells_a_package_that_passed_from_one_that_merely_exited(tree):
    tests = {"a/a_test.go": "func TestA(t *testing.T) {}", "b/b_test.go": "", "c/c_test.go": ""}
    files = tree({"go.mod": "module shop\n", **tests})
    lines = [
        *(
            "=== RUN   TestA",
            "=== RUN   TestA/later",
            "--- PASS: TestA (0.00s)",
            "    --- SKIP: TestA/later (0.00s)",
        ),
        *(
            "PASS",
            "ok  \tshop/a\t0.1s",
            "ok  \tshop/b\t0.1s",
            "FAIL\tshop/c [build failed]",
            "?   \tshop/d\t[no test files]",
        ),
    ]
    expected = {"a/a_test.go::TestA": "passed", "a/a_test.go::TestA/later": "skipped"}
    expected |= {"b/b_test.go": "failed", "c/c_test.go": "failed"}
    for output in (lines, [json.dumps({"Output": f"{line}\n"}) for line in lines]):
        assert statuses(printing("go test ./...", "\n".join(output), files)) == expected


def test_cargo_tells_a_binary_that_finished_from_one_that_exited(tree):
    output = (
        "     Running unittests src/lib.rs (target/debug/deps/shop-1)\n\nrunning 3 tests\n"
        "test cart::tests::adds ... ok\ntest slow ... ignored, later\ntest noisy ... printed\nFAILED\n\n"
        "failures:\n\nfailures:\n    noisy\n\ntest result: FAILED. 1 passed; 1 failed\n\n"
        "     Running tests/sums.rs (target/debug/deps/sums-1)\n\nrunning 1 test\n"
    )
    assert statuses(printing("cargo test", output, tree({"src/lib.rs": "", "src/cart.rs": ""}))) == {
        "src/cart.rs::cart::tests::adds": "passed",
        "src/lib.rs::slow": "skipped",
        "src/lib.rs::noisy": "failed",
        "tests/sums.rs": "failed",
    }


@pytest.mark.parametrize(
    ("heading", "exited"),
    [("     Running {} (target/debug/deps/shop-1)", "src/lib.rs"), ("     Running `target/debug/{}`", "")],
)
def test_cargos_next_binary_does_not_vouch_for_one_that_exited_in_mid_line(tree, heading, exited):
    output = (
        f"     Running `rustc src/lib.rs`\n{heading.format('src/lib.rs')}\n\nrunning 1 test\ntest a ... "
        f"{heading.format('tests/b.rs')}\n\nrunning 1 test\ntest b ... ok\n\ntest result: ok. 1 passed\n"
    )
    run = printing("cargo test", output, tree({"src/lib.rs": ""}))
    assert doubt_about(run).code == "failures-hidden"
    assert ([each.file for each in run.failed], [each.name for each in run.report.passed]) == (
        [exited],
        ["b"],
    )


def test_ctest_must_account_for_every_test(tree):
    lines = [
        "1/3 Test #1: cart .........   Passed    0.00 sec",
        "2/3 Test #2: two words ....***Not Run (Disabled)   0.00 sec",
        "3/3 Test #3: sums .........Subprocess aborted***Exception:   0.01 sec",
    ]
    files = tree({})
    assert statuses(printing("ctest", "\n".join(lines), files)) == {
        "cart": "passed",
        "two words": "skipped",
        "sums": "failed",
    }
    assert "cut short" in doubt_about(printing("ctest", lines[0], files)).message
    assert doubt_about(printing("ctest", "No tests were found!!!", files)).code == "no-tests-ran"


@given(
    st.lists(
        st.builds(
            Result, st.just("a.py"), st.sampled_from("xyz"), st.sampled_from(["passed", "skipped", "failed"])
        )
    )
)
def test_a_namesake_never_hides_a_failure(results):
    assert {each.name for each in Report(results).failed} == {
        each.name for each in results if each.status == "failed"
    }


def test_names_are_bounded_and_stay_text():
    listed = named([Result("a.py", f"test[\x1b[31m{number}\n]", "failed") for number in range(8)])
    assert listed.startswith("a.py::test[0 ], ")
    assert listed.endswith(" and 3 more")
