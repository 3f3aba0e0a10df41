import pytest

from keepcoding.gates.suites.detection import detect

PLAIN_UNITTEST = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): ...\n"
NPM_INIT = '{"scripts": {"test": "echo \\"Error: no test specified\\" && exit 1"}}'


@pytest.mark.parametrize(
    ("files", "suite", "template"),
    [
        ({"test_a.py": "def test_a(): ..."}, "python -m pytest -q", "python -m pytest -q {tests}"),
        (
            {"pytest.ini": "", "uv.lock": ""},
            "uv run python -m pytest -q",
            "uv run python -m pytest -q {tests}",
        ),
        (
            {"tests/test_a.py": PLAIN_UNITTEST},
            "python -m unittest discover -s tests",
            "python -m unittest {tests}",
        ),
        (
            {"manage.py": "", "shop/tests.py": "from django.test import TestCase"},
            "python manage.py test",
            None,
        ),
        (
            {"package.json": '{"scripts": {"test": "vitest"}}', "yarn.lock": ""},
            "yarn test",
            "vitest run {tests}",
        ),
        ({"package.json": '{"scripts": {"test": "mocha"}}'}, "npm test", None),
        (
            {"package.json": NPM_INIT, "a.test.js": "require('node:test')"},
            "node --test",
            "node --test {tests}",
        ),
        ({"a.test.ts": "import 'vitest'"}, "vitest run", "vitest run {tests}"),
        (
            {"go.mod": "", "a_test.go": "", "b_test.go": "", "test_a.py": ""},
            "go test ./...",
            "go test {tests}",
        ),
        ({"Cargo.toml": "[workspace]"}, "cargo test --workspace", None),
        ({"Makefile": "test: ; ./check"}, "make test", None),
    ],
)
def test_the_suite_is_found_from_the_files(repo, files, suite, template):
    repo.write(files)
    assert detect(repo.root) == (suite, template)


def test_a_project_with_no_tests_has_no_suite(repo):
    repo.write({"app.py": "", "package.json": NPM_INIT, "Makefile": "all:\n"})
    assert detect(repo.root) is None
