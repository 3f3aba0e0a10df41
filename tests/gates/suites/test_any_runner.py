"""A runner that we do not know can report through a JUnit XML file, or by printing TAP."""

import pytest

from keepcoding.domain.command_line import parse_command
from keepcoding.domain.plan import command_text
from keepcoding.gates import acceptance, test_integrity
from keepcoding.gates.suites.running import finding_against_pass
from tests.ecosystems.jvm.projects import MAVEN
from tests.ecosystems.runs import printing, statuses
from tests.gate_contexts import context_of, runs_of

REPORT = """\ufeff<?xml version="1.0"?><testsuites><testsuite name="test/cart.js">
<testcase classname="cart" name="adds"><system-out><![CDATA[<!DOCTYPE html>]]></system-out></testcase>
<testcase name="later"><skipped/></testcase></testsuite>
<testsuite><testcase classname="Till" name="opens" status="notrun"/></testsuite></testsuites>"""
PROJECT = {"app/test/cart.js": "", "app/made.txt": REPORT, ".gitignore": "out/\ntarget/\n"}


@pytest.mark.parametrize("junit", ["out/a.xml", "out", "out/*.xml"])
def test_a_named_report_is_read_each_time_that_it_is_written(repo, junit):
    text = command_text({"run": "sh -c 'mkdir -p out; cp made.txt out/a.xml'", "cwd": "app", "junit": junit})
    runs = runs_of(repo, PROJECT, {})
    for run in (runs.on_candidate(text, "acceptance"), runs.retry(text, "acceptance")):
        assert statuses(run) == {
            "app/test/cart.js::cart::adds": "passed",
            "app/test/cart.js::later": "skipped",
            "Till::opens": "skipped",
        }


@pytest.mark.parametrize(
    ("command", "report", "cause"),
    [
        ("KEEP_CODING_JUNIT=out/a.xml true", "out/b.xml", "out/a.xml is missing"),
        ("KEEP_CODING_JUNIT=out/a.xml true", "out/a.xml", "out/a.xml is stale"),
        ("./mvnw test", "core/target/surefire-reports/TEST-a.xml", "earlier runs are stale"),
    ],
)
def test_a_missing_or_stale_report_is_named_left_alone_and_costs_no_attempt(repo, command, report, cause):
    repo.write({"mvnw": "#!/bin/sh\n", report: REPORT})
    (repo.root / "mvnw").chmod(0o755)
    before = (repo.root / report).stat()
    context = context_of(repo, MAVEN | PROJECT, {"app/a.txt": "a"}, [command])
    acceptance.check(context)
    verdict = test_integrity.run(context)
    assert (verdict.outcome, verdict.costs_attempt) == ("failed", False)
    assert cause in verdict.findings[0].message
    assert (repo.root / report).stat().st_ctime_ns == before.st_ctime_ns


def test_a_report_outside_the_repository_is_refused():
    with pytest.raises(ValueError, match="outside the repository"):
        parse_command(command_text({"run": "true", "cwd": "app", "junit": "../../a.xml"}))


@pytest.mark.parametrize(
    ("output", "code"),
    [
        ("1..2\r\nok 1 adds\r\nnot ok 2 later # TODO\r\n", None),
        ("TAP version 14\n    ok 1 - a # SKIP\n    1..1\nok 1 - adds\n1..1\n", None),
        ("ok, all is well\n", None),
        ("1..2\nok 1 adds\nnot ok 2 counts\n", "failures-hidden"),
        ("1..2\nok 1 adds\n", "no-test-report"),
        ("TAP version 13\nok 1 adds\n", "no-test-report"),
        ("1..0 # nothing to do\n", "no-tests-ran"),
        ("1..1\nok 1 adds # skip not here\n", "no-tests-ran"),
    ],
)
def test_tap_is_read_from_any_test_program(tree, output, code):
    finding = finding_against_pass(printing("bats test", output, tree({})))
    assert (finding and finding.code) == code
