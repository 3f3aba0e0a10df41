import pytest

from keepcoding.ecosystems.detection import likely_commands, workspace_cycle
from keepcoding.git.repository import Repository
from keepcoding.workflow.plans.proposed_commands import proposed_tests
from tests.running import put_on_path

PLAIN_UNITTEST = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): ...\n"
NPM_INIT = '{"scripts": {"test": "echo \\"Error: no test specified\\" && exit 1"}}'


def detect(root):
    proposed = proposed_tests(Repository.at(root))
    return (*proposed["fullSuiteCommands"], proposed.get("commandTemplate")) if proposed else None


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
        (
            {"package.json": '{"scripts": {"test": "jest"}}', "yarn.lock": "", ".pnp.cjs": ""},
            "yarn test",
            "yarn exec jest {tests}",
        ),
        (
            {"a.test.ts": "import 'vitest'", ".pnp.cjs": ""},
            "yarn exec vitest run",
            "yarn exec vitest run {tests}",
        ),
        ({"nx.json": "", "libs/a/a.spec.ts": ""}, "nx run-many -t test", None),
        ({"Cargo.toml": "[workspace]"}, "cargo test --workspace", None),
        ({"Makefile": "test: ; ./check"}, "make test", None),
    ],
)
def test_the_suite_is_found_from_the_files(repo, files, suite, template):
    repo.write(files)
    assert detect(repo.root) == (suite, template)


def test_hatch_runs_the_tests_if_it_has_their_dependencies(tree, tmp_path, monkeypatch):
    put_on_path(monkeypatch, tmp_path / "bin", "hatch", "")
    for settings, command in {
        '[envs.default]\ndependencies = ["pytest"]': "hatch run pytest -q",
        '[envs.test]\ndependencies = ["pytest"]': "hatch run test:pytest -q",
        '[envs.types]\ndependencies = ["mypy"]': "hatch test",
        "[build]": "python -m pytest -q",
    }.items():
        assert likely_commands(tree({"hatch.toml": settings, "tests/test_a.py": ""})) == [command]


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


def test_a_runner_that_starts_in_another_folder_is_given_its_files_there(repo):
    repo.write({"Makefile": "test: ; cd api && pytest"})
    assert detect(repo.root) == ("make test", "cd api && pytest -q {tests}")


NODE = '{"scripts": {"test": "node --test"}}'


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        (
            {"api/requirements.txt": "", "api/tests/conftest.py": "", "api/tests/test_a.py": ""}
            | {"api/tests/requirements.txt": "", "web/package.json": NODE, "web/yarn.lock": ""},
            ["cd api && python -m pytest -q", "cd web && yarn test"],
        ),
        (
            {"pyproject.toml": "pytest", "uv.lock": "", "libs/a/pyproject.toml": "", "libs/a/test_a.py": ""},
            ["cd libs/a && uv run python -m pytest -q"],
        ),
        (
            {"package.json": '{"workspaces": ["p/*"], "scripts": {"test": "npm test -ws"}}'}
            | {"p/a/package.json": NODE, "p/a/a.test.js": "", "tool/package.json": NODE},
            ["npm test", "cd tool && npm test"],
        ),
        (
            {"go.mod": "", "a_test.go": "", "cli/go.mod": "", "cli/a_test.go": ""},
            ["go test ./...", "cd cli && go test ./..."],
        ),
        (
            {"rs/Cargo.toml": '[workspace]\nexclude = ["b"]', "rs/a/Cargo.toml": "", "rs/b/Cargo.toml": ""}
            | {"rs/fixtures/c/Cargo.toml": ""},
            ["cd rs && cargo test --workspace", "cd rs/b && cargo test"],
        ),
    ],
    ids=["plain folders", "uv", "npm", "Go", "Cargo"],
)
def test_each_sub_project_gets_a_command_in_its_own_folder(repo, files, commands):
    repo.write(files)
    assert detect(repo.root)[:-1] == tuple(commands)


def pom(name, body):
    return (
        f"<project><parent><artifactId>p</artifactId></parent><artifactId>{name}</artifactId>{body}</project>"
    )


@pytest.mark.parametrize(
    "files",
    [
        {f"{a}/package.json": f'{{"name": "{a}", "dependencies": {{"{b}": "*"}}}}' for a, b in ("ab", "ba")},
        {
            f"{a}/Cargo.toml": f'package.name = "{a}"\ndependencies.{b}.path = "../{b}"'
            for a, b in ("ab", "ba")
        },
        {
            f"{a}/pom.xml": pom(a, f"<dependency><artifactId>{b}</artifactId></dependency>")
            for a, b in ("ab", "ba")
        },
        {f"{a}/pom.xml": pom(a, f"<module>../{b}</module>") for a, b in ("ab", "ba")},
    ],
)
def test_a_cycle_of_packages_is_named(tree, files):
    assert workspace_cycle(tree(dict([min(files.items())]))) == []
    assert workspace_cycle(tree(files)) == ["a", "b", "a"]
