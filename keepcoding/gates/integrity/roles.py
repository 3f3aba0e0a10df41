"""Decide what part a changed file plays for the tests, if any."""

import re
from functools import cached_property
from typing import Literal

from keepcoding.domain.paths import enclosing_test_folder
from keepcoding.ecosystems.commands import SuiteCommand, recognise
from keepcoding.ecosystems.paths import family_of, is_test_file, is_unparsed_test, matches_rule
from keepcoding.ecosystems.purposes import Purpose, is_about_tests, mentions_a_build
from keepcoding.ecosystems.registry import ECOSYSTEMS, ecosystem_of
from keepcoding.ecosystems.source import editor_for
from keepcoding.gates.suites.selection import Selection
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.git.repository import Change

Role = Literal[
    "test",
    "support",  # helpers, data and snapshots
    "runner",  # the test runner's settings
    "build",  # settings that affect the tests, but that the code may need too
    "examples",  # the doctests of a file that is otherwise code or prose
]

_SUPPORT = re.compile(
    r"(^|/)(__(tests|snapshots|fixtures)__|test_?data|goldens?)/|^(fixtures|expected|snapshots)/"
    r"|\.(snap(shot)?|ambr|golden|expected|approved\.\w+)$"
    r"|(^|/)[^/]*(expected|golden|snapshot)[^/]*\.(txt|json|csv|ya?ml|out|html|xml)$"
    r"|^_?test(ing)?[_-]?(helper|util|support|lib|common|base)s?\b"
)


class Roles:
    def __init__(self, runs: SuiteRuns) -> None:
        self._runs = runs

    def of(self, change: Change) -> Role | None:
        path, ecosystem = change.path, ecosystem_of(change.path)
        if matches_rule("runner_settings", path):
            return "runner"
        if matches_rule("build_settings", path):
            texts = (self._runs.old.text(path), self._runs.new.text(path))
            return None if any(each.leaves_tests_alone(path, *texts) for each in ECOSYSTEMS) else "build"
        if change.old is None and matches_rule("shadowing", path):
            return "build"
        if role := self._script_roles.get(path):
            return role
        in_test_folder = self._is_in_test_folder(path)
        is_named_as_test = is_test_file(path) or ecosystem.is_test_in(self._runs.old, path)
        # Product code may be named like a test, so the name alone is seldom enough.
        if is_named_as_test and (
            in_test_folder
            or ecosystem.paths.trusts_test_names
            or self._has_tests(path)
            or self._adds_patches(path)
        ):
            return "test"
        if in_test_folder or _SUPPORT.search(path) or matches_rule("test_support", path):
            return (
                "test" if not ecosystem.source.builds_test_programs and self._has_tests(path) else "support"
            )
        return "test" if is_unparsed_test(path) else None

    def runs_examples(self, path: str) -> bool:
        """Return whether a file's doctests run: by default, or because the settings, a command or a test ask for it."""
        if ecosystem_of(path).source.always_runs_examples or self._selection.runs_doctests_of(path):
            return True
        commands = [command for command in self._commands if command.may_run_tests]
        texts = [script.text or "" for command in commands for script in command.scripts]
        texts += [command.text for command in commands]
        if any(path in text or _names_example_library(text) for text in texts):
            return True
        return any(map(_names_example_library, self._runs.old.texts(self._runs.impact.tests).values()))

    @cached_property
    def test_scripts(self) -> set[str]:
        """Return the names of the scripts that the plan's test commands run, except those that build."""
        names = {
            script.name for command in self._commands if command.runs_tests for script in command.scripts
        }
        return {name for name in names if not re.search("build|compile", name)}

    @cached_property
    def _selection(self) -> Selection:
        return Selection(self._runs, self._runs.old, self._runs.context.phase.acceptance_commands)

    def _has_tests(self, path: str) -> bool:
        return any(
            editor_for(path).holds_tests(files.text(path)) for files in (self._runs.old, self._runs.new)
        )

    def _adds_patches(self, path: str) -> bool:
        """A runner imports whatever is named like a test, so even a file with no tests can patch a module."""
        editor, old, new = editor_for(path), self._runs.old.text(path), self._runs.new.text(path)
        return bool(editor.patched_names(new) - editor.patched_names(old))

    def _is_in_test_folder(self, path: str) -> bool:
        """A nested folder such as `framework/test` is product code, unless it has test files."""
        folder = enclosing_test_folder(path)
        return folder is not None and (folder in ("test/", "tests/") or folder in self._folders_with_tests)

    @cached_property
    def _folders_with_tests(self) -> set[str]:
        paths = (path for files in (self._runs.old, self._runs.new) for path in files.entries)
        return {folder for path in paths if (folder := enclosing_test_folder(path)) and is_test_file(path)}

    @cached_property
    def _commands(self) -> list[SuiteCommand]:
        texts = [*self._runs.context.phase.acceptance_commands, *self._runs.context.contract.full_suite]
        return [recognise(text, files) for text in texts for files in (self._runs.old, self._runs.new)]

    @cached_property
    def _script_roles(self) -> dict[str, Role]:
        """Return the roles of the files through which the plan's commands reach the tests."""
        roles: dict[str, Role] = {}
        for command in self._commands:
            for script in command.scripts:
                if script.kind == "build" and command.purpose in (Purpose.TESTS, Purpose.PREPARES):
                    roles[script.file] = "build"
                elif script.kind != "file" or not command.runs_tests:
                    continue
                elif not family_of(script.file) and (command.runner or mentions_a_build(script)):
                    roles.setdefault(script.file, "build")
                elif is_about_tests(script):
                    roles.setdefault(script.file, "test")
        return roles


def _names_example_library(text: str) -> bool:
    return any(name in text for each in ECOSYSTEMS if (name := each.source.example_library))
