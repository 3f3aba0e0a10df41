"""Find the part of a change that affects the tests rather than the code, and how to undo it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from keepcoding.domain import globs
from keepcoding.domain.paths import is_prose, name_of
from keepcoding.ecosystems.paths import family_of, is_test_file
from keepcoding.ecosystems.registry import ecosystem_of
from keepcoding.ecosystems.runner_settings import SHARED_FILES, restore_runner_settings
from keepcoding.ecosystems.source import SourceEditor, UnreadableSourceError, editor_for, example_editors
from keepcoding.gates.integrity.renames import find_renames
from keepcoding.gates.integrity.roles import Role, Roles
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.git.repository import FILE_MODE, Change, Entry
from keepcoding.git.snapshots import edit_tree


@dataclass(frozen=True)
class Edit:
    change: Change
    role: Role
    restored: Entry | None  # the file with the edit undone
    harmless: bool = False  # It cannot affect an existing test, so nothing needs to run again.
    has_side_effects: bool = False  # It is a test file that may interfere with other tests.
    follows_rename: bool = False  # `restored` imports a renamed module by its new name.
    problem: str = ""  # why its old tests cannot be separated from its code

    @property
    def path(self) -> str:
        return self.change.path

    @property
    def affects_runner(self) -> bool:
        """Return whether it could change how the tests of other files are run or judged."""
        return self.has_side_effects or self.role in ("runner", "build")


class Edits:
    def __init__(self, runs: SuiteRuns) -> None:
        self._runs = runs
        self._roles = Roles(runs)
        self.all: list[Edit] = []
        self.code: list[Change] = []  # the rest of the change
        changes = [change for change in runs.context.candidate.changes if not is_prose(change.path)]
        for files in (runs.old, runs.new):  # Read all the files at once, which is faster.
            files.texts(change.path for change in changes if family_of(change.path))
        for change in changes:
            if edit := self._edit_of(change):
                self.all.append(edit)
            if not edit or _is_mixed(change.path):
                self.code.append(change)
        self._renames = find_renames(runs.old, runs.new, self.code)
        self.all = list(map(self._following_renames, self.all))
        prose = [change for change in runs.context.candidate.changes if is_prose(change.path)]
        editors = example_editors([change.path for change in (*self.code, *prose) if change.new], runs.old)
        for change in (change for change in (*self.code, *prose) if change.path in editors):
            self._add_examples(change, editors[change.path])

    @cached_property
    def affecting_old_tests(self) -> list[Edit]:
        return [edit for edit in self.all if not edit.harmless]

    @cached_property
    def affecting_other_files(self) -> list[Edit]:
        """Return the edits that can affect more than the tests of one file."""
        return [
            edit
            for edit in self.affecting_old_tests
            if edit.role not in ("test", "examples") or edit.has_side_effects
        ]

    @property
    def changes(self) -> list[Change]:
        return [edit.change for edit in self.all]

    @cached_property
    def affecting_runner(self) -> list[Edit]:
        return [edit for edit in self.all if edit.affects_runner]

    def tree_without(self, edits: Iterable[Edit]) -> str:
        """Return the candidate's tree with these edits undone."""
        return edit_tree(
            self._runs.context.repo, self._runs.new.tree, {edit.path: edit.restored for edit in edits}
        )

    def is_declared(self, path: str) -> bool:
        """Return whether `rewritesTests` covers a file. It also covers a declared test's snapshots and doctests."""
        paths = [path, re.sub(r"__snapshots__/|\.snap(shot)?$", "", path)]
        if any(edit.path == path and edit.role == "examples" for edit in self.affecting_old_tests):
            paths += [edit.path for edit in self.affecting_old_tests]
        return any(globs.matches(each, self._runs.context.phase.rewrites_tests) for each in paths)

    def rewrites(self, test_file: str) -> bool:
        """Return whether the phase declared a test file and changed what it expects, and not only its runner."""
        is_changed = any(
            edit.path == test_file or edit.role == "support" for edit in self.affecting_old_tests
        )
        return bool(test_file) and is_changed and self.is_declared(test_file)

    def _following_renames(self, edit: Edit) -> Edit:
        renames = self._renames.get(family_of(edit.path))
        if renames is None or edit.restored is None:
            return edit
        old = self._runs.old.text(edit.path)
        text = editor_for(edit.path).follow_renames(old, renames)
        if text == old:
            return edit
        return replace(edit, restored=self._entry(edit.restored.mode, text), follows_rename=True)

    def _edit_of(self, change: Change) -> Edit | None:
        path = change.path
        role = self._roles.of(change)
        if role == "test":
            return self._edit_of_test(change)
        if role == "support" and change.old is None:
            # New data changes nothing, but new code among the tests can replace the code under test.
            harmless = not self._runs.new.text(path).strip()
            return (
                Edit(change, role, None, harmless=harmless) if family_of(path) or _is_opaque(path) else None
            )
        if role:
            return Edit(change, role, change.old)
        return self._edit_of_mixed_file(change) if _is_mixed(path) else None

    def _edit_of_test(self, change: Change) -> Edit:
        old, new = self._runs.old.text(change.path), self._runs.new.text(change.path)
        editor = editor_for(change.path)
        has_side_effects = False
        if _is_opaque(change.path):
            has_side_effects = change.old is None and self._may_reach_old_tests
        elif not ecosystem_of(change.path).source.runners_may_isolate or self._may_reach_old_tests:
            has_side_effects = bool(editor.side_effects(new) - editor.side_effects(old))
        harmless = not has_side_effects and (
            change.old is None or bool(old and new and editor.only_adds_tests(old, new))
        )
        return Edit(change, "test", change.old, harmless=harmless, has_side_effects=has_side_effects)

    @cached_property
    def _may_reach_old_tests(self) -> bool:
        return self._runs.may_share_a_process and any(map(is_test_file, self._runs.old.entries))

    def _edit_of_mixed_file(self, change: Change) -> Edit | None:
        name, editor = name_of(change.path), editor_for(change.path)
        old, new = self._runs.old.text(change.path), self._runs.new.text(change.path)
        try:
            if name in SHARED_FILES:
                text = restore_runner_settings(name, old, new, self._roles.test_scripts)
            else:
                text = editor.restore_inline_tests(old, new)
        except UnreadableSourceError as error:
            return Edit(change, "test", change.old, problem=error.message)
        if text is None:
            return None
        restored = self._entry(FILE_MODE, text) if change.new else change.old
        if name in SHARED_FILES:
            return Edit(change, "runner", restored)
        return Edit(change, "test", restored, harmless=not editor.holds_tests(old))

    def _add_examples(self, change: Change, editor: SourceEditor) -> None:
        """A source file may already have an edit, for its inline tests. Then that edit restores both."""
        path = change.path
        old, new = self._runs.old.text(path), self._runs.new.text(path)
        own = next((edit for edit in self.all if edit.path == path), None)
        try:
            for renames in self._renames.values():
                old = editor.follow_renames_in_examples(old, renames)
            text = editor.restore_examples(old, (own and editor.restore_inline_tests(old, new)) or new)
        except UnreadableSourceError as error:
            edit = Edit(change, "examples", change.old, problem=error.message)
        else:
            if text is None or change.new is None:
                return
            edit = Edit(change, "examples", self._entry(change.new.mode, text))
        if not self._roles.runs_examples(path):
            return
        if own and not own.harmless:
            self.all[self.all.index(own)] = replace(
                own, restored=edit.restored, problem=own.problem or edit.problem
            )
        else:
            self.all.append(edit)

    def _entry(self, mode: str, text: str) -> Entry:
        return Entry(mode, self._runs.context.repo.write_blob(text.encode()))


def _is_opaque(path: str) -> bool:
    """Return whether we can run a language's tests but not read them. Then only a run shows what a new file does."""
    ecosystem = ecosystem_of(path)
    return bool(ecosystem.runner_table and not ecosystem.source.editor)


def _is_mixed(path: str) -> bool:
    """Return whether a file may hold tests or test settings next to other content."""
    return name_of(path) in SHARED_FILES or ecosystem_of(path).source.has_inline_tests
