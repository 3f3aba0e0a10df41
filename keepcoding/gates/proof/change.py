"""Split a change into its tests and its product code, and find the functions that it changed."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from keepcoding.domain.paths import is_build_output, is_prose, name_of
from keepcoding.ecosystems.functions import FileFunctions, Function, outline_of
from keepcoding.ecosystems.paths import is_parsed, is_source, matches_rule
from keepcoding.ecosystems.registry import ecosystem_of
from keepcoding.ecosystems.runner_settings import SHARED_FILES, restore_runner_settings
from keepcoding.ecosystems.source import editor_for, example_editors
from keepcoding.gates.integrity.roles import Roles
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.git.repository import FILE_MODE, Change, Entry
from keepcoding.git.snapshots import edit_tree


class ChangedFunction(NamedTuple):
    path: str
    function: Function
    is_new: bool

    @property
    def id(self) -> str:
        return f"{self.path}::{self.function.name}"


class SplitChange:
    def __init__(self, runs: SuiteRuns) -> None:
        self._runs = runs
        self.roles = Roles(runs)
        changes = runs.context.candidate.changes
        self._role_of = {change.path: self.roles.of(change) for change in changes}
        self.product = [change for change in changes if self._role_of[change.path] is None]
        # A build file may list a new test. Alone, it is the work itself.
        if not self.product:
            self.product = [change for change in changes if self._role_of[change.path] == "build"]
        self.tests = [change for change in changes if change not in self.product]

    @property
    def test_files(self) -> list[str]:
        return [change.path for change in self.tests if change.new and self._role_of[change.path] == "test"]

    @property
    def test_names(self) -> list[str]:
        """Return the own names of the tests that the phase added or changed."""
        old, new = self._runs.old, self._runs.new
        return [
            name
            for path in self.test_files
            for name in editor_for(path).changed_tests(old.text(path), new.text(path))
        ]

    @cached_property
    def changed_code(self) -> list[str]:
        """Return the product's source files in which more than comments, documentation or tests changed."""
        sources = (change.path for change in self.product if is_source(change.path))
        return [path for path in sources if self._differs(path, self._with_new_tests(path))]

    @property
    def changed_sources(self) -> list[str]:
        """Return all source files, tests included, in which more than comments or documentation changed."""
        sources = filter(is_source, self._role_of)
        return [path for path in sources if self._differs(path, self._runs.old.text(path))]

    @property
    def changes_the_product(self) -> bool:
        others = (change.path for change in self.product if not is_source(change.path))
        return bool(self.changed_code) or any(
            self._with_new_tests(path) != self._runs.new.text(path) or not self._runs.new.text(path)
            for path in others
        )

    @cached_property
    def functions(self) -> list[ChangedFunction]:
        """Return the functions that are new or changed. One that was only moved or renamed is neither."""
        paths = [
            path for path in self.changed_code if is_parsed(path) and not matches_rule("configuration", path)
        ]
        old, new = (
            [(path, each) for path in paths for each in self.functions_in(path, files.text(path))]
            for files in (self._runs.old, self._runs.new)
        )
        kept = Counter((path, each.name, each.digest) for path, each in old) & Counter(
            (path, each.name, each.digest) for path, each in new
        )
        gone = Counter(each.digest for path, each in old if (path, each.name, each.digest) not in kept)
        old_names = Counter((path, each.name) for path, each in old) - Counter(
            key[:2] for key in kept.elements()
        )
        changed = []
        for path, each in (pair for pair in new if (pair[0], pair[1].name, pair[1].digest) not in kept):
            if not old_names[path, each.name] and gone[each.digest] > 0:
                gone[each.digest] -= 1
                continue
            # A committed bundle repeats the functions of its sources, and the tests run those.
            is_rebuilt = is_build_output(path) and self._runs.old.holds(path)
            changed.append(
                ChangedFunction(path, each, is_new=old_names[path, each.name] <= 0 and not is_rebuilt)
            )
            old_names[path, each.name] -= 1
        return changed

    @property
    def unread_files(self) -> list[str]:
        """Return the changed source files in which we cannot find every function."""
        outlines = ((path, self._outline(path, self._runs.new.text(path))) for path in self.changed_code)
        return [
            path
            for path, each in outlines
            if self._runs.new.holds(path) and (each is None or each.has_errors)
        ]

    @cached_property
    def old_code_with_new_tests(self) -> str:
        """Return the tree on which the phase's tests should fail."""
        runs = self._runs
        entries = {change.path: change.new for change in self.tests} | self.with_inline_tests
        return edit_tree(runs.context.repo, runs.old.tree, entries)

    @cached_property
    def with_inline_tests(self) -> dict[str, Entry]:
        """Return the old version of each product file whose own tests changed, with the new ones in it."""
        texts = ((change, self._with_new_tests(change.path)) for change in self.product)
        return {
            change.path: self._entry(change, text)
            for change, text in texts
            if text != self._runs.old.text(change.path)
        }

    def functions_in(self, path: str, text: str) -> list[Function]:
        outline = self._outline(path, text)
        return outline.functions if outline else []

    def _with_new_tests(self, path: str) -> str:
        """Return a product file as it was, but with its new inline tests, doctests or runner settings."""
        old, new = self._runs.old.text(path), self._runs.new.text(path)
        if not (old and new):
            return old
        if name_of(path) in SHARED_FILES:
            return restore_runner_settings(name_of(path), new, old, self.roles.test_scripts) or old
        if ecosystem_of(path).source.has_inline_tests:
            old = editor_for(path).restore_inline_tests(new, old) or old
        editor = None if is_prose(path) else example_editors([path], self._runs.new).get(path)
        return (editor and editor.restore_examples(new, old)) or old

    def _differs(self, path: str, old: str) -> bool:
        new = self._runs.new.text(path)
        before, after = self._outline(path, old), self._outline(path, new)
        if not (old and new) or before is None or after is None or before.has_errors or after.has_errors:
            return not (old and old == new)
        if before.digest == after.digest:
            return False
        # Putting inline tests back may reorder them, which is no change to the code.
        has_inline_tests = ecosystem_of(path).source.has_inline_tests
        restored = (
            has_inline_tests
            and old != self._runs.old.text(path)
            and editor_for(path).restore_inline_tests(self._runs.old.text(path), new)
        )
        return not (restored and editor_for(path).is_same_code(self._runs.old.text(path), restored))

    def _outline(self, path: str, text: str) -> FileFunctions | None:
        if (path, text) not in self._outlines:
            self._outlines[path, text] = outline_of(path, text) if is_parsed(path) else None
        return self._outlines[path, text]

    @cached_property
    def _outlines(self) -> dict[tuple[str, str], FileFunctions | None]:
        return {}

    def _entry(self, change: Change, text: str) -> Entry:
        return Entry(
            change.old.mode if change.old else FILE_MODE, self._runs.context.repo.write_blob(text.encode())
        )
