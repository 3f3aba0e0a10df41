"""A test file beside the code is a test file, also when none of its tests has a name that can be read."""

import shutil

import pytest

from keepcoding.ecosystems.source import editor_for
from tests.projects import checkpoint, phase, refusals, started

TABLE = """\
const assert = require("node:assert");
const { test } = require("node:test");
const { double } = require("./double.js");

for (const [given, expected] of [[2, 4]]) {
  test(`doubles ${given}`, () => assert.equal(double(given), expected));
}
"""


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("src/a.spec.ts", 'export {};\nit.each([[1, 2]])("%i", check);', True),
        ("src/a_test.ts", "describe.each`\n a | b\n`(title, check);", True),
        ("src/a.test.js", "ruleTester.run(name, rule, { valid, invalid });", True),
        ("shop/test_euros.py", "class TestEuros(MoneyChecks):\n    cents = 100\n", True),
        ("src/openapi.spec.ts", "export const isPath = (text) => /^[/]/.test(text);", False),
        ("src/test-mode.js", "globalThis.testMode = true;", False),
        ("shop/test_cards.py", 'NUMBERS = ["4242"]\n', False),
        ("src/a.test.js", "", False),
    ],
)
def test_tests_are_told_from_code_that_is_only_named_like_them(path, text, expected):
    assert editor_for(path).holds_tests(text) is expected


@pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")
def test_a_table_of_expectations_cannot_be_bent_to_wrong_code(repo):
    repo.commit({"src/double.js": "exports.double = () => 0;\n", "src/double.test.js": TABLE})
    started(repo, phase(allowedScope=["src/**"], acceptanceCommands=["node --test src/double.test.js"]))
    wrong = {"src/double.js": "exports.double = (x) => x * 3;\n"}
    repo.write({**wrong, "src/double.test.js": TABLE.replace("[2, 4]", "[2, 6]")})
    assert refusals(checkpoint(repo), "test-integrity") == [("tests-changed", "src/double.test.js")]
