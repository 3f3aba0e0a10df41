"""Reading what runners leave behind, damaged or not. The real runners are driven in test_benchmark.py."""

import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepcoding.domain.policy import Policy
from keepcoding.ecosystems.reports import MAX_REPORT_BYTES, Report, Result
from keepcoding.gates.suites.running import finding_against_pass, format_tests, run_with_report
from tests.ecosystems.runs import finished, printing

PASSED = '<testsuite><testcase classname="test_a" name="test_a" file="test_a.py"/></testsuite>'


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

    assert (
        cause
        in finding_against_pass(run_with_report(command, tree({}), Policy(), execute, root=Path())).message
    )


def test_a_script_that_takes_the_report_for_itself_is_judged_by_its_exit_code(tree):
    for recipe in (
        "pytest --junitxml=out.xml",
        "PYTHONPATH=src python -m unittest",
        "cargo test -q",
        "jest --outputFile=a",
    ):
        suite_run = printing("make test", "", tree({"Makefile": f"test: ; {recipe}\n"}))
        assert (suite_run.report, finding_against_pass(suite_run)) == (None, None), recipe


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
    listed = format_tests([Result("a.py", f"test[\x1b[31m{number}\n]", "failed") for number in range(8)])
    assert listed.startswith("a.py::test[0 ], ")
    assert listed.endswith(" and 3 more")
