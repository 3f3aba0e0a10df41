import pytest

from keepcoding.ecosystems.detection import detect, likely_commands

PLAIN_UNITTEST = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): ...\n"
NPM_INIT = '{"scripts": {"test": "echo \\"Error: no test specified\\" && exit 1"}}'


@pytest.mark.parametrize(
    ("files", "suite", "template"),
    [
        ({"test_a.py": "def test_a(): ..."}, "python -m pytest -q", "python -m pytest -q {tests}"),
        ({".pytest.toml": ""}, "python -m pytest -q", "python -m pytest -q {tests}"),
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
            "python manage.py test {tests}",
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


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"a/conftest.py": "", "manage.py": ""}, ["python -m pytest -q"]),
        ({"tox.ini": "pytest", "test_a.py": PLAIN_UNITTEST}, ["python -m pytest -q"]),
        ({"test_a.py": f"{PLAIN_UNITTEST}def test_b(): ..."}, ["python -m pytest -q"]),
        ({"test_a.py": "class TestA: ...", "uv.lock": "", "venv/pyvenv.cfg": ""}, ["python -m pytest -q"]),
        ({"package.json": '{"dependencies": {"vitest": "3", "jest": "29"}}'}, ["vitest run"]),
        ({"package.json": '{"devDependencies": {"jest": "29"}}', "Cargo.toml": ""}, ["jest", "cargo test"]),
        ({"CMakeLists.txt": "project(shop)"}, []),
        ({"spec/cart_spec.rb": "", "Gemfile": ""}, ["bundle exec rspec"]),
        ({"spec/cart_spec.rb": ""}, ["rspec"]),
        ({"test/cart_test.rb": "", "Gemfile": ""}, []),
    ],
)
def test_each_language_with_a_runner_gets_a_command(tree, files, commands):
    assert list(likely_commands(tree(files))) == commands


def test_ctest_builds_too_and_cannot_be_given_files(repo):
    repo.write({"CMakeLists.txt": "enable_testing()"})
    suite, template = detect(repo.root)
    assert (suite.split()[:2], template) == (["ctest", "--build-and-test"], None)


def test_nor_can_a_runner_that_starts_in_another_folder(repo):
    repo.write({"Makefile": "test: ; cd api && pytest"})
    assert detect(repo.root) == ("make test", None)
