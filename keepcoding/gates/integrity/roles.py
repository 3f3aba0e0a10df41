"""What part a changed file plays for the tests, if any."""

import posixpath
import re
import sys
from functools import cached_property
from typing import Literal

from keepcoding.domain.paths import name_of
from keepcoding.ecosystems.c import MAKEFILES
from keepcoding.ecosystems.commands import SuiteCommand, recognise
from keepcoding.ecosystems.paths import family_of, is_test_file, is_test_of_another_language
from keepcoding.ecosystems.purposes import Purpose, is_about_tests
from keepcoding.ecosystems.python.pytest_settings import PytestSettings
from keepcoding.ecosystems.source import editor_for
from keepcoding.gates.suites.selection import Selection
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.git.repository import Change

# support: helpers, data and snapshots. build: steers the tests, but the code may need it too.
# examples: the doctests of a file that is otherwise code or prose.
Role = Literal["test", "support", "runner", "build", "examples"]

_SCRIPT = r"\.[cm]?[jt]sx?"
_RUNNER_SETTINGS = re.compile(
    r"(^|/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|(site|user)customize\.py|[^/]*\.pth"
    rf"|(jest|vitest)\.[^/]*(config|workspace|projects|preset)[^/]*|[^/]*(\.setup|setupTests|test-setup){_SCRIPT}"
    r"|\.mocharc[^/]*|mocha\.opts|ava\.config\.\w+|jasmine\.(json|m?js)|\.taprc"
    r"|\.rspec|phpunit[^/]*\.xml(\.dist)?|\.npmrc|\.cargo/config(\.toml)?|CTestCustom\.cmake)$"
    r"|\.dist-info/|(^|/)__mocks__/|^(src/)?(pytest|_pytest|pluggy|unittest)(\.py$|/)"
)
_BUILD_SETTINGS = re.compile(
    rf"(^|/)(vite\.config{_SCRIPT}|babel\.config\.\w+|\.babelrc[^/]*|CMakeLists\.txt|CMakePresets\.json)$"
    r"|(^|/)(meson\.(build|options)|meson_options\.txt|Makefile\.(am|in))$|\.(cmake|mk)$"
)
_TEST_FOLDER = re.compile(r"(^|/)(tests?|testing|specs?|unit_?tests|e2e)/")
_SUPPORT = re.compile(
    r"(^|/)(__(tests|snapshots|fixtures)__|test_?data|goldens?)/|^(fixtures|expected|snapshots)/"
    r"|\.(snap(shot)?|ambr|golden|expected|approved\.\w+)$"
    r"|(^|/)[^/]*(expected|golden|snapshot)[^/]*\.(txt|json|csv|ya?ml|out|html|xml)$"
    r"|^_?test(ing)?[_-]?(helper|util|support|lib|common|base)s?\b|(^|/)(minunit|unity|acutest|greatest|u?test)\.h$"
)
_C_CHECK = re.compile(r"(^|/)(checks?|selftest|unittests?|run_?tests|verify)\.c(c|pp|xx)?$")
_RUNNERS_IMPORTS = ("iniconfig", "packaging", "pygments", "py", "coverage")
_COMPILES = re.compile(r"\b(g?cc|clang|cmake|make)\b|\+\+")


class Roles:
    def __init__(self, runs: SuiteRuns) -> None:
        self._runs = runs

    def of(self, change: Change) -> Role | None:
        path = change.path
        if _RUNNER_SETTINGS.search(path):
            return "runner"
        if _BUILD_SETTINGS.search(path) or (change.old is None and _hides_a_module(path)):
            return "build"
        if role := self._scripts.get(path):
            return role
        if _C_CHECK.search(path) and re.search(r"\bmain\s*\(", self._runs.old.text(path)):
            return "test"
        in_test_folder = self._is_in_test_folder(path)
        if self._is_named_as_test(path) and (
            in_test_folder or self._defines_tests(path) or self._patches_on_import(path)
        ):
            return "test"
        if in_test_folder or _SUPPORT.search(path):
            return "test" if self._defines_tests(path) and family_of(path) != "c" else "support"
        return "test" if is_test_of_another_language(path) else None

    def runs_examples(self, path: str) -> bool:
        """Cargo runs them unasked. In Python the settings, a command or a test must ask."""
        if path.endswith(".rs") or self._selection.runs_doctests_of(path):
            return True
        commands = [command for command in self._commands if command.may_run_tests]
        texts = [script.text or "" for command in commands for script in command.scripts]
        texts += [command.text for command in commands]
        if any("doctest" in text or path in text for text in texts):
            return True
        return any("doctest" in text for text in self._runs.old.texts(self._runs.impact.tests).values())

    @cached_property
    def _selection(self) -> Selection:
        return Selection(self._runs, self._runs.old, self._runs.context.phase.acceptance_commands)

    def _is_named_as_test(self, path: str) -> bool:
        return is_test_file(path) or self._pytest.collects(path)

    @cached_property
    def _pytest(self) -> PytestSettings:
        return PytestSettings(self._runs.old.entries, self._runs.old.texts)

    def _defines_tests(self, path: str) -> bool:
        """Product code may have a name like a test's. In C nothing but the name can tell."""
        texts = (self._runs.old.text(path), self._runs.new.text(path))
        return family_of(path) in ("c", "go") or any(editor_for(path).holds_tests(text) for text in texts)

    def _patches_on_import(self, path: str) -> bool:
        """A runner imports whatever is named like a test, though it may hold none."""
        old, new = (
            editor_for(path).patched_names(files.text(path)) for files in (self._runs.old, self._runs.new)
        )
        return bool(new - old)

    def _is_in_test_folder(self, path: str) -> bool:
        """A folder such as `django/test` is product code: it holds no tests."""
        found = _TEST_FOLDER.search(path)
        return found is not None and (
            found[0] in ("test/", "tests/") or path[: found.end()] in self._folders_with_tests
        )

    @cached_property
    def _folders_with_tests(self) -> set[str]:
        paths = (path for files in (self._runs.old, self._runs.new) for path in files.entries)
        return {
            path[: found.end()]
            for path in paths
            if (found := _TEST_FOLDER.search(path)) and is_test_file(path)
        }

    @cached_property
    def _commands(self) -> list[SuiteCommand]:
        texts = [*self._runs.context.phase.acceptance_commands, *self._runs.context.contract.full_suite]
        return [recognise(text, files) for text in texts for files in (self._runs.old, self._runs.new)]

    @cached_property
    def _scripts(self) -> dict[str, Role]:
        """The files through which the plan's commands reach the tests."""
        roles: dict[str, Role] = {}
        for command in self._commands:
            for script in command.scripts:
                if name_of(script.file) in MAKEFILES and (
                    command.runs_tests or command.purpose is Purpose.PREPARES
                ):
                    roles[script.file] = "build"
                elif name_of(script.file) == "package.json" or not command.runs_tests:
                    continue
                elif not family_of(script.file) and (command.runner or _COMPILES.search(script.text or "")):
                    roles.setdefault(script.file, "build")
                elif is_about_tests(script):
                    roles.setdefault(script.file, "test")
        return roles

    @cached_property
    def package_scripts(self) -> set[str]:
        names = {
            script.name for command in self._commands if command.runs_tests for script in command.scripts
        }
        return {
            hook + name
            for name in names
            for hook in ("", "pre", "post")
            if not re.search("build|compile", name)
        }


def _hides_a_module(path: str) -> bool:
    """`python -m pytest` imports from the current folder first, whatever it is looking for."""
    name = posixpath.splitext(path.removesuffix("/__init__.py"))[0]
    return path.endswith(".py") and (name in sys.stdlib_module_names or name in _RUNNERS_IMPORTS)
