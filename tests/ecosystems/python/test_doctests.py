"""The doctests that a change reaches are among its impacted tests."""

import pytest

from keepcoding.gates import impacted_tests
from keepcoding.gates.suites.selection import Selection
from tests.gate_contexts import context_of, places, runs_of

EXAMPLE = '"""\n>>> import os\n"""\n'
FILES = {
    **dict.fromkeys(("src/a.py", "src/b.py", "tools/c.py", "build/d.py", "src/__main__.py"), EXAMPLE),
    "src/uses.py": EXAMPLE.replace("os", "shop"),
    "src/plain.py": "",
    "README.md": ">>> 1\n1\n",
    "tests/test_a.py": "def test_a(): ...",
}
ONE_TEST, OURS = "uv run pytest tests/test_a.py", "uv run pytest -q --doctest-modules"
IN_SRC = f"{OURS} src/a.py src/b.py src/uses.py"
INI = "addopts = -ra\n  --doctest-modules\ntestpaths = src tests\n"
TOML = 'addopts = ["--doctest-modules"]\ntestpaths = ["sr*", "tests"]\n'


def commands_for(repo, settings, reached=None, commands=(ONE_TEST,), besides=()):
    runs = runs_of(repo, FILES | settings, {}, commands)
    return Selection(runs, runs.new, commands).for_doctests(reached, besides)


@pytest.mark.parametrize(
    "settings",
    [
        {"pytest.ini": f"[pytest]\n{INI}"},
        {"tox.ini": f"[pytest]\n{INI}", "pyproject.toml": "[project]\n"},
        {"setup.cfg": f"[tool:pytest]\n{INI}"},
        {"pyproject.toml": f"[tool.pytest.ini_options]\n{TOML}"},
        {"pyproject.toml": f"[tool.pytest]\n{TOML}"},
        {".pytest.toml": f"[pytest]\n{TOML}", "pytest.ini": "[pytest]\ntestpaths = tests\n"},
        {"pytest.ini": "[pytest]\naddopts = --doctest-modules --ignore tools\n"},
        {"pytest.ini": "[pytest]\naddopts = --doctest-modules --ignore-glob=*ools\n"},
        {"pytest.ini": "[pytest]\naddopts = --doctest-modules\nnorecursedirs = tools build\n"},
        {
            "pytest.ini": "[pytest]\naddopts = --doctest-modules\n",
            "conftest.py": 'collect_ignore = ["tools/"]',
        },
        {
            "pytest.ini": "[pytest]\naddopts = --doctest-modules\n",
            "tools/conftest.py": "collect_ignore_glob = ['*']",
        },
    ],
)
def test_the_settings_say_whose_doctests_run(repo, settings):
    assert commands_for(repo, settings) == [IN_SRC]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"pytest.ini": "[pytest]\naddopts = --doctest-modules\ntestpaths = tests\n"},
        {"pyproject.toml": '[tool.pytest]\naddopts = [\n  # "--doctest-modules",\n]\n'},
        {"pytest.ini": "[pytest]\naddopts = '--doctest-modules\n"},
        {"pytest.ini": "addopts = --doctest-modules\n"},
    ],
)
def test_examples_that_the_project_does_not_run_are_no_tests(repo, settings):
    assert commands_for(repo, settings) == []


def test_a_change_affects_the_modules_that_it_reaches_and_examples_that_import_code(repo):
    settings = {"pytest.ini": "[pytest]\naddopts = --doctest-modules --doctest-glob *.md\n"}
    assert commands_for(repo, settings, {"src/plain.py", "src/b.py", "web/a.js"}) == [
        f"{OURS} '--doctest-glob=*.md' README.md src/b.py src/uses.py"
    ]
    assert commands_for(repo, settings, {"web/a.js"}) == []


def test_what_another_command_runs_is_not_run_twice(repo):
    settings = {"pytest.ini": f"[pytest]\n{INI}"}
    assert commands_for(repo, settings, commands=["pytest"]) == []
    assert commands_for(repo, settings, besides=["pytest src/a.py"]) == [f"{OURS} src/b.py src/uses.py"]
    assert commands_for(repo, {}, commands=[f"{OURS} src -k one"]) == [IN_SRC]


@pytest.mark.parametrize(("at_start", "code"), [(2, "tests-broken"), (5, "already-failing")])
def test_a_change_that_breaks_only_a_doctest_is_refused(repo, at_start, code):
    before = {
        "pytest.ini": "[pytest]\naddopts = --doctest-modules\n",
        "rates.py": f"def vat():\n    return {at_start}\n",
        "cart.py": 'from rates import vat\ndef tax():\n    """\n    >>> tax()\n    2\n    """\n    return vat()\n',
        "test_other.py": "def test(): ...\n",
    }
    context = context_of(
        repo, before, {"rates.py": "def vat():\n    return 3\n"}, ["python -m pytest test_other.py"]
    )
    assert places(impacted_tests.check(context).findings)[1:] == [(code, "cart.py")]


def test_pages_alone_may_be_doctests_and_only_pytest_runs_any(repo):
    settings = {"pytest.ini": "[pytest]\naddopts = --doctest-glob=*.md\n"}
    commands = ["ruff check", "python -m unittest", ONE_TEST]
    assert commands_for(repo, settings, commands=commands) == [
        "uv run pytest -q '--doctest-glob=*.md' README.md"
    ]
