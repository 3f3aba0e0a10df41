"""Mocha's report, and which files it is given."""

import shutil

import pytest

from keepcoding.gates.suites.selection import Selection
from tests.trials import runs_of

TESTS = ["e2e/a.spec.js", "test/a.js", "test/b.js", "test/c.ts", "test/deep/d.js", "test/deep/e.ts"]
FILES = dict.fromkeys(TESTS, "")


@pytest.mark.parametrize(
    ("command", "settings", "given"),
    [
        ("mocha -u tdd -R dot test/a.js", {}, "-u tdd test/b.js test/deep/d.js"),
        ("mocha", {}, "test/deep/d.js"),
        ("mocha --recursive", {}, None),
        ("mocha test", {".mocharc.yml": "recursive: true\n"}, None),
        ("mocha -r ts-node/register test/c.ts", {}, "-r ts-node/register test/deep/e.ts"),
        ("mocha -g a", {"package.json": '{"mocha": {"spec": "e2e/**/*.{js,mjs}"}}'}, "e2e/a.spec.js"),
        ("mocha -g a", {".mocharc.yml": "spec: e2e\n"}, "e2e/a.spec.js"),
        ("mocha dist/test", {}, None),
        ("mocha -g a", {".mocharc.json": '{"spec": "dist/test/*.js"}'}, None),
    ],
)
def test_it_is_given_only_the_kind_of_file_that_the_project_gives_it(repo, command, settings, given):
    runs = runs_of(repo, FILES | settings, {}, [command])
    selection = Selection(runs, runs.new, [command])
    expected = [f"mocha --exit {given}"] if given else []
    assert selection.for_tests(TESTS)[0] == selection.for_everything() == expected


SUITE = """describe("cart", () => {
  it("fails", () => { throw new Error(); });
  it("starts a Mocha", () => { require("child_process").execSync("mocha inner.js"); }).timeout(0);
  it.skip("waits", () => {});
});
"""


@pytest.mark.skipif(not shutil.which("mocha"), reason="needs mocha")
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
