"""The part of a change that lies on the tests' side, and how to undo it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from keepcoding.domain import globs
from keepcoding.domain.paths import is_prose, name_of
from keepcoding.ecosystems.paths import family_of, is_test_file
from keepcoding.gates.integrity import examples, javascript_edits, python_edits, settings
from keepcoding.gates.integrity.renames import Renames
from keepcoding.gates.integrity.roles import Role, Roles
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.git.repository import FILE_MODE, Change, Entry
from keepcoding.git.snapshots import edit_tree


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
        self._roles = Roles(runs)
        self.all: list[Edit] = []
        self.code: list[Change] = []  # the rest of the change
        changes = [change for change in runs.context.candidate.changes if not is_prose(change.path)]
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
        prose = [change for change in runs.context.candidate.changes if is_prose(change.path)]
        for change, old in examples.held_at_start([*self.code, *prose], runs.old):
            self._add_examples(change, renames.followed_in_examples(change.path, old))

    @cached_property
    def weighty(self) -> list[Edit]:
        return [edit for edit in self.all if not edit.harmless]

    @cached_property
    def shared(self) -> list[Edit]:
        """Those that are not confined to the tests of one file."""
        return [edit for edit in self.weighty if edit.role not in ("test", "examples") or edit.patches]

    @property
    def changes(self) -> list[Change]:
        return [edit.change for edit in self.all]

    @cached_property
    def steering(self) -> list[Edit]:
        return [edit for edit in self.all if edit.steers]

    def undone(self, edits: Iterable[Edit]) -> str:
        """The candidate's tree without these edits."""
        return edit_tree(
            self._runs.context.repo, self._runs.new.tree, {edit.path: edit.restored for edit in edits}
        )

    def is_declared(self, path: str) -> bool:
        """A test's snapshots go with it, and examples go with any change of tests that was declared."""
        paths = [path, re.sub(r"__snapshots__/|\.snap(shot)?$", "", path)]
        if any(edit.path == path and edit.role == "examples" for edit in self.weighty):
            paths += [edit.path for edit in self.weighty]
        return any(globs.matches(each, self._runs.context.phase.rewrites_tests) for each in paths)

    def rewrites(self, test_file: str) -> bool:
        """Declaring a file excuses a change of what it expects, and never a change of the runner alone."""
        is_changed = any(edit.path == test_file or edit.role == "support" for edit in self.weighty)
        return bool(test_file) and is_changed and self.is_declared(test_file)

    def _following(self, renames: Renames, edit: Edit) -> Edit:
        old = self._runs.old.text(edit.path)
        if edit.restored is None or (text := renames.followed(edit.path, old)) == old:
            return edit
        restored = Entry(edit.restored.mode, self._runs.context.repo.write_blob(text.encode()))
        return replace(edit, restored=restored, follows_a_rename=True)

    def _edit_of(self, change: Change) -> Edit | None:
        path = change.path
        role = self._roles.of(change)
        if role == "test":
            return self._edit_of_test(change)
        if role == "support" and change.old is None:
            # New data is inert; but new code among the tests can stand in for the code under test.
            harmless = not self._runs.new.text(path).strip()
            return Edit(change, role, None, harmless=harmless) if family_of(path) else None
        if role:
            return Edit(change, role, change.old)
        return self._edit_of_mixed_file(change) if settings.is_mixed(name_of(path)) else None

    def _edit_of_test(self, change: Change) -> Edit:
        old, new = self._runs.old.text(change.path), self._runs.new.text(change.path)
        patches, harmless = False, change.old is None
        if change.path.endswith(".py"):
            patches = bool(python_edits.effects_of(new) - python_edits.effects_of(old))
            harmless = harmless or (bool(old and new) and python_edits.only_adds_tests(old, new))
        elif family_of(change.path) == "javascript" and self._may_reach_old_tests:
            patches = bool(javascript_edits.effects_of(new) - javascript_edits.effects_of(old))
        elif change.path.endswith(".go"):
            patches = new != old and bool(re.search(r"^func (TestMain|init)\(", new, re.MULTILINE))
        return Edit(change, "test", change.old, harmless=harmless and not patches, patches=patches)

    @cached_property
    def _may_reach_old_tests(self) -> bool:
        return self._runs.may_share_a_process and any(map(is_test_file, self._runs.old.entries))

    def _edit_of_mixed_file(self, change: Change) -> Edit | None:
        old, new = self._runs.old.text(change.path), self._runs.new.text(change.path)
        text = settings.with_old_test_part(name_of(change.path), old, new, self._roles.package_scripts)
        if text is None:
            return None
        restored = (
            Entry(FILE_MODE, self._runs.context.repo.write_blob(text.encode())) if change.new else change.old
        )
        if change.path.endswith(".rs"):
            return Edit(change, "test", restored, harmless=not re.search(r"cfg\(test\)|#\[test\]", old))
        return Edit(change, "runner", restored)

    def _add_examples(self, change: Change, old: str) -> None:
        """A Rust source may already be an edit, for the other tests that it holds."""
        path, new = change.path, self._runs.new.text(change.path)
        if own := next((edit for edit in self.all if edit.path == path), None):
            new = settings.with_old_test_part(name_of(path), old, new, ()) or new
        text = examples.with_old_examples(path, old, new)
        if text is None or change.new is None or not self._roles.runs_examples(path):
            return
        restored = Entry(change.new.mode, self._runs.context.repo.write_blob(text.encode()))
        if own and not own.harmless:
            self.all[self.all.index(own)] = replace(own, restored=restored)
        else:
            self.all.append(Edit(change, "examples", restored))
