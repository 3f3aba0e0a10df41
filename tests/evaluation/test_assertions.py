import pytest

from keepcoding.evaluation.assertions import Assertion

PACKAGE = '{\r\n"type": "module", "private": true, "scripts": {"test": "node", "a.b": 1}, "files": ["src"]}'


@pytest.mark.parametrize(
    ("assertion", "problem"),
    [
        ({}, None),
        ({"path": "src"}, None),
        ({"path": "absent", "exists": False}, None),
        ({"exists": False}, "should not exist"),
        ({"path": "absent", "notContains": ["x"]}, "is missing"),
        ({"path": "src", "notContains": ["x"]}, "is not a file"),
        ({"path": "x" * 300}, "xxx"),
        ({"contains": "module", "notContains": ["commonjs"]}, None),
        ({"contains": ["module", "exports"]}, "should contain `exports`"),
        ({"notContains": "module"}, "should not contain `module`"),
        ({"matches": [r'^"type": (?<quote>")', r"\{$"]}, None),
        ({"matches": "^module"}, "should match"),
        ({"json": True}, None),
        ({"json": {"scripts.test": "node", "files.0": "src", "scripts": {"a.b": 1}}}, None),
        ({"json": {"private": 1}}, "should have private = 1"),
        ({"json": {"type.name": None}}, "should have type.name = null"),
        ({"json": {"files": []}}, "should have files"),
        ({"path": "src/a.js", "json": {}}, "is not valid JSON"),
    ],
)
def test_an_assertion(repo, assertion, problem):
    repo.write({"package.json": PACKAGE.encode("utf-8-sig"), "src/a.js": "let a;"})

    problems = Assertion.parse({"path": "package.json", **assertion}, "assertion").problems(repo.root)

    assert len(problems) == bool(problem)
    assert all(problem in each for each in problems)
