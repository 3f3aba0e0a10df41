"""Which command runs a project's tests, going by its files."""

import re
from collections.abc import Iterator
from pathlib import Path

from keepcoding.domain.command_line import TESTS_PLACEHOLDER
from keepcoding.ecosystems.commands import recognise
from keepcoding.ecosystems.paths import family_of, is_test_file
from keepcoding.ecosystems.python import pytest_settings
from keepcoding.ecosystems.scripts import package_of
from keepcoding.git.repository import Repository
from keepcoding.git.snapshots import snapshot
from keepcoding.git.tree import Tree

_FILES_SAMPLED = 20
_PYTHON_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt")
_LOCKED_BY = {"uv.lock": "uv run", "poetry.lock": "poetry run", "pdm.lock": "pdm run"}
_PACKAGE_MANAGERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}


def detect(root: Path) -> tuple[str, str | None] | None:
    """The command for the full suite, and one with `{tests}` where the runner can be given files."""
    repo = Repository.at(root)
    files = Tree(repo, snapshot(repo))
    for command in likely_commands(files):
        launch = recognise(command, files).launch
        if launch is None or not launch.is_reusable:
            return command, None
        if launch.runner.name in ("cargo test", "ctest") or not launch.runner.takes_any_tests:
            return command, None
        return command, f"{launch.command_for([])} {TESTS_PLACEHOLDER}"
    return None


def likely_commands(files: Tree) -> Iterator[str]:
    """A full-suite command for each language that has tests here, the one with the most tests first."""
    tests: dict[str | None, list[str]] = {}
    for path in filter(is_test_file, files.entries):
        tests.setdefault(family_of(path), []).append(path)
    finders = {"python": _python, "javascript": _javascript, "go": _go, "rust": _rust, "c": _c}
    for family in sorted(finders, key=lambda family: -len(tests.get(family, ()))):
        if command := finders[family](files, tests.get(family, [])):
            yield command
    if recognise("make test", files).defined:
        yield "make test"


def _python(files: Tree, tests: list[str]) -> str | None:
    settings = "".join(files.texts(_PYTHON_SETTINGS).values())
    has_own_file = any(files.holds(name) for name in pytest_settings.FILES if "pytest" in name)
    names_pytest = "pytest" in settings or has_own_file or bool(files.ending_in("conftest.py"))
    if not tests and not names_pytest:
        return None
    has_environment = any((files.repo.root / name / "pyvenv.cfg").exists() for name in (".venv", "venv"))
    launchers = (
        launcher for lock, launcher in _LOCKED_BY.items() if files.holds(lock) and not has_environment
    )
    python = f"{next(launchers, '')} python".strip()
    sample = "\n".join(files.texts(tests[:_FILES_SAMPLED]).values())
    if files.holds("manage.py") and not names_pytest:
        return f"{python} manage.py test"
    if names_pytest or "unittest" not in sample or re.search(r"\bpytest\b|^(async )?def test", sample, re.M):
        return f"{python} -m pytest -q"

    launch = recognise(f"{python} -m unittest", files).launch
    return launch and launch.command_for(launch.runner.whole_suite(files))


def _javascript(files: Tree, tests: list[str]) -> str | None:
    manager = next((name for lock, name in _PACKAGE_MANAGERS.items() if files.holds(lock)), "npm")
    if recognise(f"{manager} test", files).defined:
        return f"{manager} test"
    package = package_of(files.text("package.json"))
    installed = f"{package.get('devDependencies')} {package.get('dependencies')}"
    sample = "\n".join(files.texts(tests[:_FILES_SAMPLED]).values())
    if "node:test" in sample:
        return "node --test"
    if "'vitest'" in installed or "vitest" in sample:
        return "vitest run"
    return next((name for name in ("jest", "mocha") if f"'{name}'" in installed), None)


def _go(files: Tree, tests: list[str]) -> str | None:
    return "go test ./..." if files.holds("go.mod") else None


def _rust(files: Tree, tests: list[str]) -> str | None:
    if not files.holds("Cargo.toml"):
        return None
    return "cargo test --workspace" if "[workspace]" in files.text("Cargo.toml") else "cargo test"


def _c(files: Tree, tests: list[str]) -> str | None:
    """One command that configures, builds and tests, since a command cannot hold `&&`."""
    if not re.search(r"enable_testing|include\(CTest\)", files.text("CMakeLists.txt")):
        return None
    generator = '--build-generator "Unix Makefiles"'
    return (
        f"ctest --build-and-test . build {generator} --build-noclean --test-command ctest --output-on-failure"
    )
