"""The part of a change that lies on the tests' side, and how to undo it."""

import posixpath
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from keepcoding.domain import globs
from keepcoding.domain.file_kinds import is_prose
from keepcoding.gates.integrity import python_edits, settings
from keepcoding.gates.integrity.renames import Renames
from keepcoding.gates.suites.commands import SuiteCommand, recognise
from keepcoding.gates.suites.definitions import holds_tests
from keepcoding.gates.suites.purposes import Purpose, is_about_tests
from keepcoding.gates.suites.scripts import MAKEFILES
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.semantic.paths import family_of, is_test_file, name_of
from keepcoding.system.git import FILE_MODE, Change, Entry
from keepcoding.system.snapshots import edit_tree

# support: helpers, data and snapshots. build: steers the tests, but the code may need it too.
Role = Literal["test", "support", "runner", "build"]

_SCRIPT = r"\.[cm]?[jt]sx?"
_RUNNER_SETTINGS = re.compile(
    r"(^|/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|(site|user)customize\.py|[^/]*\.pth"
    rf"|(jest|vitest)\.[^/]*(config|workspace|projects|preset)[^/]*|[^/]*(\.setup|setupTests|test-setup){_SCRIPT}"
    r"|\.mocharc[^/]*|\.npmrc|\.cargo/config(\.toml)?|CTestCustom\.cmake)$"
    r"|\.dist-info/|(^|/)__mocks__/|^(src/)?(pytest|_pytest|pluggy|unittest)(\.py$|/)"
)
_BUILD_SETTINGS = re.compile(
    rf"(^|/)(vite\.config{_SCRIPT}|babel\.config\.\w+|\.babelrc[^/]*|CMakeLists\.txt|CMakePresets\.json)$|\.(cmake|mk)$"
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


@dataclass(frozen=True)
class Edit:
    change: Change
    role: Role
    restored: Entry | None
    harmless: bool = False  # it cannot affect an existing test, so it calls for no run
    patches: bool = False  # a test file that may tamper with others
    follows_a_rename: bool = False  # `restored` imports a renamed module by its new name

    @property
    def path(self) -> str:
        return self.change.path

    @property
    def steers(self) -> bool:
        """It could change how the tests of other files are run or judged."""
        return self.patches or self.role in ("runner", "build")


class Edits:
    def __init__(self, runs: SuiteRuns) -> None:
        self._runs = runs
        self.all: list[Edit] = []
        self.code: list[Change] = []  # the rest of the change
        changes = [change for change in runs.trial.candidate.changes if not is_prose(change.path)]
        for files in (runs.old, runs.new):
            files.texts(change.path for change in changes if family_of(change.path))
        for change in changes:
            if edit := self._edit_of(change):
                self.all.append(edit)
            if not edit or settings.is_mixed(name_of(change.path)):
                self.code.append(change)
        renames = Renames(runs.old, runs.new, self.code)
        if renames.moves:
            self.all = [self._following(renames, edit) for edit in self.all]

    @cached_property
    def weighty(self) -> list[Edit]:
        return [edit for edit in self.all if not edit.harmless]

    @cached_property
    def shared(self) -> list[Edit]:
        """Those that are not confined to the tests of one file."""
        return [edit for edit in self.weighty if edit.role != "test" or edit.patches]

    @property
    def changes(self) -> list[Change]:
        return [edit.change for edit in self.all]

    @cached_property
    def steering(self) -> list[Edit]:
        return [edit for edit in self.all if edit.steers]

    def undone(self, edits: Iterable[Edit]) -> str:
        """The candidate's tree without these edits."""
        return edit_tree(
            self._runs.trial.repo, self._runs.new.tree, {edit.path: edit.restored for edit in edits}
        )

    def is_declared(self, path: str) -> bool:
        """A test's snapshots go with it."""
        owner = re.sub(r"__snapshots__/|\.snap(shot)?$", "", path)
        return any(globs.matches(each, self._runs.trial.phase.rewrites_tests) for each in (path, owner))

    def rewrites(self, test_file: str) -> bool:
        """Declaring a file excuses a change of what it expects, and never a change of the runner alone."""
        is_changed = any(edit.path == test_file or edit.role == "support" for edit in self.weighty)
        return bool(test_file) and is_changed and self.is_declared(test_file)

    def _following(self, renames: Renames, edit: Edit) -> Edit:
        old = self._runs.old.text(edit.path)
        if edit.restored is None or (text := renames.followed(edit.path, old)) == old:
            return edit
        restored = Entry(edit.restored.mode, self._runs.trial.repo.write_blob(text.encode()))
        return replace(edit, restored=restored, follows_a_rename=True)

    def _edit_of(self, change: Change) -> Edit | None:
        path = change.path
        role = self._role_of(change)
        if role == "test":
            return self._edit_of_test(change)
        if role == "support" and change.old is None:
            # New data is inert; but new code among the tests can stand in for the code under test.
            harmless = not self._runs.new.text(path).strip()
            return Edit(change, role, None, harmless=harmless) if family_of(path) else None
        if role:
            return Edit(change, role, change.old)
        return self._edit_of_mixed_file(change) if settings.is_mixed(name_of(path)) else None

    def _role_of(self, change: Change) -> Role | None:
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
        if is_test_file(path) and (
            in_test_folder or self._defines_tests(path) or self._patches_on_import(path)
        ):
            return "test"
        if in_test_folder or _SUPPORT.search(path):
            return "test" if self._defines_tests(path) and family_of(path) != "c" else "support"
        return None

    def _edit_of_test(self, change: Change) -> Edit:
        old, new = self._runs.old.text(change.path), self._runs.new.text(change.path)
        patches, harmless = False, change.old is None
        if change.path.endswith(".py"):
            patches = bool(python_edits.effects_of(new) - python_edits.effects_of(old))
            harmless = harmless or (bool(old and new) and python_edits.only_adds_tests(old, new))
        elif change.path.endswith(".go"):
            patches = new != old and bool(re.search(r"^func (TestMain|init)\(", new, re.MULTILINE))
        return Edit(change, "test", change.old, harmless=harmless and not patches, patches=patches)

    def _edit_of_mixed_file(self, change: Change) -> Edit | None:
        old, new = self._runs.old.text(change.path), self._runs.new.text(change.path)
        text = settings.with_old_test_part(name_of(change.path), old, new, self._package_scripts)
        if text is None:
            return None
        restored = (
            Entry(FILE_MODE, self._runs.trial.repo.write_blob(text.encode())) if change.new else change.old
        )
        if change.path.endswith(".rs"):
            return Edit(change, "test", restored, harmless=not re.search(r"cfg\(test\)|#\[test\]", old))
        return Edit(change, "runner", restored)

    def _defines_tests(self, path: str) -> bool:
        """Product code may have a name like a test's. In C nothing but the name can tell."""
        texts = (self._runs.old.text(path), self._runs.new.text(path))
        return family_of(path) in ("c", "go") or any(holds_tests(path, text) for text in texts)

    def _patches_on_import(self, path: str) -> bool:
        """A runner imports whatever is named like a test, though it may hold none."""
        old, new = (
            python_edits.patched_names(files.text(path)) for files in (self._runs.old, self._runs.new)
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
        texts = [*self._runs.trial.phase.acceptance_commands, *self._runs.trial.contract.full_suite]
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
    def _package_scripts(self) -> set[str]:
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
