import json

import pytest

from keepcoding.ecosystems.reports import (
    UNEXPECTED_PASS,
    Result,
    UnreadableReportError,
)
from keepcoding.ecosystems.runner import ReportRequest
from tests.ecosystems.runs import RUNNERS


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("jest", ["--json", "--outputFile=~/report.json"]),
        ("vitest", ["--reporter=default", "--reporter=json", "--outputFile.json=~/report.json"]),
    ],
)
def test_jest_and_vitest_get_their_options_from_a_preloaded_script(ask, name, options):
    def added(*arguments, **how):
        return json.loads(ask(name, *arguments, **how)[1]["KEEP_CODING_REPORT"])

    assert ask(name)[1]["NODE_OPTIONS"] == '--require "~/add_options.cjs"'
    assert added("-i") == added("--bail", thorough=True) == [name, options]
    assert added(thorough=True) == [name, [*options, "--bail=0"]]
    assert ask(name, "-i --outputFile=a") is None


def test_mocha_leaves_a_report_for_each_start(read, tmp_path):
    assert read("mocha", {}) is None
    for name in "ab":
        (tmp_path / f"mocha-report-{name}").write_text(json.dumps([[f"/w/test/{name}.js", name, "passed"]]))
    assert [each.id for each in read("mocha", {"test/a.js": "", "test/b.js": ""})] == [
        "test/a.js::a",
        "test/b.js::b",
    ]
    (tmp_path / "mocha-report-c").touch()
    with pytest.raises(UnreadableReportError, match="cut short"):
        read("mocha", {})


def test_node_keeps_a_reporter_for_people_beside_ours(ask):
    ours = "--test-reporter=file://~/node_reporter.mjs --test-reporter-destination=stderr"
    to_stdout, own = "--test-reporter-destination=stdout", "--test-reporter tap --test-reporter-destination a"
    assert ask("node", "--test") == (f"{ours} --test-reporter=spec {to_stdout} --test", {})
    assert ask("node", "--test-reporter=tap")[0] == f"{ours} {to_stdout} --test-reporter=tap"
    assert ask("node", own, direct=False) == (own, {"NODE_OPTIONS": '"{}" "{}"'.format(*ours.split())})


def test_a_jest_file_that_failed_with_no_failing_test_is_a_failure(read):
    def suite(file, status, *tests):
        results = [{"ancestorTitles": ["", "cart"], "title": each, "status": each} for each in tests]
        return {"name": f"/checkout/{file}", "status": status, "assertionResults": results}

    suites = [suite("a/a.js", "passed", "passed", "todo"), suite("b.js", "failed", "passed")]
    suites.append(suite("unknown/c.js", "failed", "passed", "failed"))
    suites[2]["assertionResults"][1]["failureMessages"] = ["Error: Expect test to fail"]
    assert read("jest", {"a/a.js": "", "a.js": "", "b.js": ""}, report_json={"testResults": suites}) == [
        Result("a/a.js", "cart > passed", "passed"),
        Result("a/a.js", "cart > todo", "skipped"),
        Result("b.js", "cart > passed", "passed"),
        Result("b.js", "", "failed"),
        Result("c.js", "cart > passed", "passed"),
        Result("c.js", "cart > failed", "failed", UNEXPECTED_PASS),
    ]


def test_node_may_pass_a_file_for_merely_exiting_only_if_it_is_a_plain_script(read):
    tests = "require('node:test'); test('a', f);"
    files = {"plain.js": "", "empty.js": "require('node:test')", "a.js": tests}
    rows = [["/x/plain.js", "", "passed"], ["/x/empty.js", "", "passed"], ["/x/empty.js", "", "failed"]]
    rows += [["/x/a.js", "", "passed"], ["/x/a.js", "a", "passed"]]
    assert [(each.id, each.status) for each in read("node", files, node_json=rows)] == [
        ("plain.js", "passed"),
        ("empty.js", "skipped"),
        ("empty.js", "failed"),
        ("a.js", "failed"),
        ("a.js::a", "passed"),
    ]
    with pytest.raises(UnreadableReportError, match="malformed"):
        read("node", {}, node_json=[["a.js", "a", "fine"]])


def test_node_is_given_an_accented_folder_as_it_is(tmp_path):
    (folder := tmp_path / "é").mkdir()
    assert (
        str(folder)
        in RUNNERS["jest"]
        .report_options(ReportRequest([], True, {}, folder, False))
        .variables["NODE_OPTIONS"]
    )
