"""Mocha's report, and which files it is given."""

import json
import shutil

import pytest

from keepcoding.gates.suites.selection import Selection
from tests.gate_contexts import runs_of

TESTS = ["e2e/a.spec.js", "test/a.js", "test/b.js", "test/c.ts", "test/deep/d.js", "test/deep/e.ts"]
FILES = dict.fromkeys(TESTS, "")
ONE = "npx mocha test/a.js"
needs_mocha = pytest.mark.skipif(not shutil.which("mocha"), reason="needs mocha")


@pytest.mark.parametrize(
    ("script", "settings", "arguments", "left"),
    [
        ("mocha -u tdd -R dot", {}, " -u tdd", ["test/deep/d.js", "test/deep/e.ts"]),
        ("mocha --recursive --ignore 'a/**'", {}, " --recursive --ignore 'a/**'", []),
        ("mocha test/ test/deep/", {}, " test/ test/deep/", ["e2e/a.spec.js"]),
        ("mocha --recursive -g quick test", {}, " --recursive test", ["e2e/a.spec.js"]),
        ("mocha test", {".mocharc.yml": "recursive: true\n"}, " test", ["e2e/a.spec.js"]),
        ("mocha test", {"test/mocha.opts": "--recursive\n"}, " test", ["e2e/a.spec.js"]),
        ("mocha", {".mocharc.yml": "spec: '**/*.js'\n"}, "", []),
        (
            "mocha -r tsx 'test/**/*.ts'",
            {},
            " -r tsx 'test/**/*.ts'",
            [TESTS[0], "test/b.js", "test/deep/d.js"],
        ),
    ],
)
def test_it_is_started_on_the_projects_own_targets(repo, script, settings, arguments, left):
    package = {"package.json": json.dumps({"scripts": {"test": script}})}
    runs = runs_of(repo, FILES | settings | package, {}, [ONE])
    selection, commands = Selection(runs, runs.new, [ONE]), [f"mocha --exit{arguments}"]
    assert selection.for_tests(TESTS) == (commands, left)
    assert selection.for_everything() == commands


def test_it_is_never_handed_a_file_that_the_project_does_not_give_it(repo):
    runs = runs_of(repo, FILES, {}, ["mocha dist/test"])
    selection = Selection(runs, runs.new, ["mocha dist/test"])
    assert (selection.for_tests(TESTS), selection.for_everything()) == (([], TESTS), [])


SUITE = """describe("cart", () => {
  it("fails", () => { throw new Error(); });
  it("starts a Mocha", () => { require("child_process").execSync("mocha inner.js"); }).timeout(0);
  it.skip("waits", () => {});
});
"""


@needs_mocha
@pytest.mark.slow
@pytest.mark.parametrize("command", ["mocha --bail -R dot", "mocha --parallel --expose-gc", "npm test"])
def test_every_test_is_reported_however_mocha_is_started(repo, command):
    files = {"test/a.js": SUITE, "inner.js": "it('is inner', () => {});", "test/b.js": ""}
    runs = runs_of(repo, files | {"package.json": '{"scripts": {"test": "mocha"}}'}, {}, [command])
    results = runs.on_candidate(command, "acceptance", thorough=True).report.results
    assert [(each.id, each.status) for each in results] == [
        ("test/a.js::cart > fails", "failed"),
        ("test/a.js::cart > starts a Mocha", "passed"),
        ("test/a.js::cart > waits", "skipped"),
    ]


@needs_mocha
@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "reported", "problem"),
    [
        ("mocha a.js && mocha b.js", ["a.js::a", "b.js::b"], None),
        ("mocha a.js && mocha exits.js", None, "its report is cut short or malformed"),
        ("export NODE_OPTIONS=--no-warnings\nmocha a.js", None, None),
        ('export NODE_OPTIONS="$NODE_OPTIONS --no-warnings"\nmocha a.js', ["a.js::a"], None),
    ],
)
def test_a_script_may_start_it_twice_or_shut_the_listener_out(repo, script, reported, problem):
    bodies = {"a": "", "b": "", "exits": "process.exit(0);"}
    files = {f"{name}.js": f"it('{name}', () => {{ {body} }});" for name, body in bodies.items()}
    run = runs_of(repo, files | {"ci.sh": script}, {}, ["sh ci.sh"]).on_candidate("sh ci.sh", "acceptance")
    assert (run.report and sorted(each.id for each in run.report.passed), run.problem) == (reported, problem)
