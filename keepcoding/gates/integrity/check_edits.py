"""Find the part of a change that could loosen a check, and how to undo it."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from keepcoding.domain.command_line import parse_command
from keepcoding.domain.launchers import option_values
from keepcoding.domain.paths import folder_of, folders_above, is_dependency, is_prose, name_of, resolve
from keepcoding.ecosystems import check_settings
from keepcoding.ecosystems.checks import all_rules, is_named, mentions_a_check, rules_of
from keepcoding.ecosystems.commands import SuiteCommand, recognise
from keepcoding.ecosystems.paths import family_of, is_source, matches_rule
from keepcoding.ecosystems.purposes import Purpose
from keepcoding.ecosystems.registry import ecosystem_of
from keepcoding.ecosystems.settings import parse_settings, table, value_at
from keepcoding.ecosystems.source import editor_for
from keepcoding.ecosystems.suppressions import Suppression, new_suppressions, without_suppressions
from keepcoding.gates.integrity.ci_edits import ignores_more_failures, is_ci_file
from keepcoding.gates.integrity.renames import find_renames
from keepcoding.gates.integrity.roles import Roles
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.git.repository import FILE_MODE, SUBMODULE_MODE, Change, Entry
from keepcoding.git.snapshots import edit_tree

_CHECK_NAME = re.compile(
    r"(?<![a-z])(lint|type-?check|types|checks?|style|fmt|format|cov|coverage|audit|verify|validate|ci|qa)(?![a-z])"
)
_TOOLING = re.compile(r"(^|/)\.?(scripts?|tools?|bin|ci|hack|dev|github)/")
_HELPERS = re.compile(r"^\.?(scripts?|tools?|ci|hack|github)/")
_SETTINGS_OPTIONS = (
    "-c -p --config --config-file --config-path --configuration --rcfile --cov-config --project --settings"
    " --settings-path --append-config --ignore-path --baseline --suppressions-list --exclude-from"
)
_INCLUSION = re.compile(
    r"""\b(?:extends?|inherit_from|includes|from|require|\w+Location)(?:["']?\s*[:=]\s*(\[[^\]]*\])|\W{1,40}?([\w./-]+))"""
)


class CheckEdit(NamedTuple):
    """An edit of a file of settings or a script, or one new suppression."""

    change: Change
    restored: str | None = None  # the file's text with the edit undone; None if the file is new
    suppression: Suppression | None = None

    @property
    def path(self) -> str:
        return self.change.path

    @property
    def place(self) -> str:
        return f"{self.path}:{self.suppression.line}" if self.suppression else self.path


class CheckEdits:
    def __init__(self, runs: SuiteRuns, commands: list[SuiteCommand]) -> None:
        self._runs, self._old, self._new = runs, runs.old, runs.new
        self._commands = [*commands, *(recognise(each.text, runs.old) for each in commands)]
        self._scripts = [script for command in self._commands for script in command.scripts]
        judges = (each for each in self._commands if each.purpose in (Purpose.INSPECTS, Purpose.EXERCISES))
        self._judging = [script for command in judges for script in command.scripts]
        self._is_new_check = {each.defined for each in self._commands[len(commands) :]} == {False}
        self._changes = [
            change
            for change in runs.context.candidate.changes
            if not (is_prose(change.path) or is_dependency(change.path) or is_ci_file(change.path))
            and SUBMODULE_MODE not in (entry.mode for entry in (change.old, change.new) if entry)
        ]
        for files in (self._old, self._new):  # Read all the files at once, which is faster.
            files.texts(change.path for change in self._changes)

    def find(self, *, with_runner: bool = True) -> list[CheckEdit]:
        """`with_runner` includes the test runner's settings, where those hold a coverage limit or start a linter."""
        files = []
        for change in self._changes:
            text = self._restored(change, with_runner)
            now = self._new.text(change.path) if change.new else None
            if text != now and (text := text and self._following_renames(text)) != now:
                files.append(CheckEdit(change, text))
        whole = {edit.path for edit in files}
        return files + [edit for edit in self._suppressions if edit.path not in whole]

    def tree_without(self, edits: Collection[CheckEdit]) -> str:
        """Return the candidate's tree with these edits undone."""
        entries: dict[str, Entry | None] = {}
        for change, text in {edit.change: edit.restored for edit in edits}.items():
            path, entry = change.path, change.old or change.new
            if own := [edit.suppression for edit in edits if edit.suppression and edit.path == path]:
                text, entry = without_suppressions(self._new.text(path), own), change.new
            if text is None or (change.old and text == self._old.text(path)):
                entries[path] = None if text is None else change.old
            else:
                entries[path] = Entry(
                    entry.mode if entry else FILE_MODE, self._old.repo.write_blob(text.encode())
                )
        return edit_tree(self._old.repo, self._new.tree, entries)

    @cached_property
    def _suppressions(self) -> list[CheckEdit]:
        changes = {change.path: change for change in self._changes}
        found = new_suppressions(self._old.texts(changes), self._new.texts(changes))
        return [CheckEdit(changes[each.path], suppression=each) for each in found]

    def _restored(self, change: Change, with_runner: bool) -> str | None:
        """Return a file with its checks as they stood at `start`, or None if it would not exist."""
        path, name = change.path, name_of(change.path)
        old, new = self._old.text(path), self._new.text(path)
        unchanged = new if change.new else None
        if change.new is None and is_named("manifests", name):
            return unchanged
        if keys := check_settings.shared_keys(name, old, with_runner=with_runner):
            if self._sets_up_a_check(path):  # Only what was set before can be loosened.
                keys = [key for key in keys if value_at(parse_settings(old, name), key)]
            return check_settings.restore_keys(name, old, new, keys + self._script_keys(path, with_runner))
        if self._is_settings(path) or (with_runner and self._is_checking_runner(path)):
            return (
                unchanged
                if change.old is None and self._sets_up_a_check(path)
                else self._old_settings_in(change)
            )
        if change.old and self._is_check_script(path, with_runner) and not self._is_test_program(change):
            return old
        if change.new and (pattern := check_settings.shared_blocks(name)):
            is_first = change.old is None and (self._sets_up_a_check(path) or is_named("task_files", name))
            return new if is_first else check_settings.restore_blocks(pattern, old, new)
        if change.new and (pattern := self._levels_in(path)):
            own = (edit.suppression for edit in self._suppressions if edit.suppression and edit.path == path)
            return check_settings.restore_blocks(pattern, old, without_suppressions(new, own))
        return unchanged

    def _old_settings_in(self, change: Change) -> str | None:
        path = change.path
        old, new = self._old.text(path), self._new.text(path)
        if change.new and path.endswith(check_settings.STRUCTURED):
            old = check_settings.restore_keys(path, old, new)
        elif change.old and change.new and family_of(path) and editor_for(path).is_same_code(old, new):
            return new  # A formatter may check this file too.
        return old if old or change.old else None

    def _levels_in(self, path: str) -> str | None:
        """Return the pattern of the lines that switch a check on, if the phase removed one from a source file."""
        pattern = rules_of(ecosystem_of(path)).level
        was, now = (
            {each[0] for each in re.finditer(pattern, files.text(path), re.M)}
            for files in (self._old, self._new)
        )
        return pattern if was - now else None

    def _is_settings(self, path: str) -> bool:
        name = name_of(path)
        if name == ".gitignore":  # Several linters skip what Git ignores, even if it is tracked.
            return self._ignores_sources_anew
        if is_named("settings", name) or is_named("required_settings", name):
            return not self._old.text(path).startswith("#!")
        return (
            not is_source(path) or bool(re.search("lint|config|rules", path))
        ) and path in self._named_settings

    def _is_checking_runner(self, path: str) -> bool:
        is_runner = matches_rule("runner_settings", path) or matches_rule("build_settings", path)
        is_code = family_of(path) and not matches_rule("configuration", path)
        is_build = matches_rule("build_settings", path) and check_settings.shared_blocks(name_of(path))
        return is_runner and not (is_code or is_build) and mentions_a_check(self._old.text(path))

    def _is_check_script(self, path: str, with_runner: bool) -> bool:
        """Tell the scripts that judge the code from the programs that the phase is there to change."""
        old, name = self._old.text(path), name_of(path)
        own = [script for script in self._scripts if script.file == path]
        has_name = any(_CHECK_NAME.search(each.lower()) for each in [name, *(script.name for script in own)])
        # A helper that the plan runs is its check, unless the phase's goal is about that very file.
        is_helper = bool(_HELPERS.search(path)) and name not in self._runs.context.phase.goal
        has_name = has_name or (is_helper and any(script.file == path for script in self._judging))
        is_check = has_name or mentions_a_check(old) or self._hides_failures(path)
        if is_named(
            "task_files", name
        ):  # One that also lists the sources to compile is restored only in part.
            lists_sources = any(ecosystem_of(each.path).source.builds_test_programs for each in self._changes)
            return is_check and not lists_sources and (with_runner or not self._starts_tests(path))
        if not (own or any(name in (script.text or "") for script in self._scripts)):
            return False
        if family_of(path):
            return has_name and bool(_TOOLING.search(path) or (own and "/" not in path))
        is_script = bool(own) or is_source(path) or old.startswith("#!")
        return is_script and is_check and (with_runner or not self._starts_tests(path))

    def _is_test_program(self, change: Change) -> bool:
        """The run of the old tests has judged such a script already."""
        scripts = (script for command in self._commands if command.runs_tests for script in command.scripts)
        return (
            any(script.file == change.path for script in scripts) and Roles(self._runs).of(change) == "test"
        )

    def _starts_tests(self, path: str) -> bool:
        return any(
            each.launch and path in (script.file for script in each.scripts) for each in self._commands
        )

    def _hides_failures(self, path: str) -> bool:
        return ignores_more_failures(self._old.text(path), self._new.text(path))

    def _script_keys(self, path: str, with_runner: bool) -> list[check_settings.Key]:
        """Return the keys of the package scripts that check something. A new script loosens nothing."""
        keys: list[check_settings.Key] = []
        was, now = (
            table(parse_settings(files.text(path), path).get("scripts")) for files in (self._old, self._new)
        )
        for name, text in was.items():
            runs_tests = recognise(str(text), self._old).runs_tests or name.startswith("test")
            is_run = any((script.file, script.name) == (path, name) for script in self._judging)
            is_check = is_run or _CHECK_NAME.search(name) or mentions_a_check(str(text))
            if (is_check and (with_runner or not runs_tests)) or ignores_more_failures(
                str(text), str(now.get(name))
            ):
                keys += [["scripts", hook + name] for hook in ("", "pre", "post")]
        return keys

    def _sets_up_a_check(self, path: str) -> bool:
        """Return whether new settings in this file are the first of a check, so that there was nothing to loosen."""
        name = name_of(path)
        if self._is_new_check or not any(map(is_source, self._old.entries)):
            return True
        if any(path in parse_command(each.text).paths for each in self._commands) and self._is_settings(path):
            return True  # The plan's own command cannot run without it.
        if is_named("required_settings", name):
            tool = re.findall(r"[a-z]{4}|$", name)[0]
            if not any(name_of(each).lstrip(".").startswith(tool) for each in self._old_settings):
                return True
        new_projects = {
            folder_of(change.path)
            for change in self._changes
            if change.old is None and is_named("manifests", name_of(change.path))
        }
        old_sources = [each for each in self._old.entries if is_source(each)]
        if any(
            folder in new_projects and not any(each.startswith(f"{folder}/") for each in old_sources)
            for folder in folders_above(path)[:-1]
        ):
            return True
        owners = [
            rules for rules in all_rules() if name in rules.shared_keys or re.fullmatch(rules.settings, name)
        ]
        in_use = [rules_of(each) for each in set(map(ecosystem_of, old_sources))]
        return bool(owners) and all(rules.comment and rules not in in_use for rules in owners)

    @cached_property
    def _old_settings(self) -> list[str]:
        names = ((path, name_of(path)) for path in self._old.entries if not is_dependency(path))
        return [
            path for path, name in names if is_named("settings", name) or is_named("required_settings", name)
        ]

    @cached_property
    def _named_settings(self) -> set[str]:
        """Return the files that a check is given as an option, and those that its settings build on."""
        lines = [(line.folder, line.argv) for line in (parse_command(each.text) for each in self._commands)]
        lines += [(script.folder, each.words) for script in self._scripts for each in script.commands()]
        named = {
            resolve(folder, value)
            for folder, words in lines
            if mentions_a_check(" ".join(words))
            for value in option_values(words, _SETTINGS_OPTIONS)
        }
        manifests = {path for path in self._old.entries if is_named("manifests", name_of(path))}
        pending = {*named, *self._old_settings, *(path for path in manifests if not is_source(path))}
        while pending:
            included = {each for file in self._old.texts(pending).items() for each in self._inclusions(*file)}
            pending = {path for path in included - named if not is_source(path)}
            named |= included
        return named - manifests

    def _inclusions(self, path: str, text: str) -> Iterator[str]:
        suffixes = ("", f".{path.rpartition('.')[2]}")  # A file may leave out the suffix that it has itself.
        for found in _INCLUSION.finditer(text):
            for word in re.findall(r"[\w./-]+", found[1] or found[2]):
                places = (resolve(folder, word) + end for folder in (folder_of(path), "") for end in suffixes)
                yield from (each for each in places if each in self._old.entries)

    @cached_property
    def _ignores_sources_anew(self) -> bool:
        repo = self._old.repo
        tracked = repo.fields("ls-files", "-z", "--cached", "--ignored", "--exclude-per-directory=.gitignore")
        return any(is_source(path) and not is_dependency(path) for path in tracked)

    @cached_property
    def _moves(self) -> dict[str, str]:
        """Return the new path of each source file that was renamed, and of each folder that moved as a whole."""
        renames = find_renames(self._old, self._new, self._changes).values()
        moves = {old: new for each in renames for old, new in each.moves.items()}
        for old, new in list(moves.items()):
            before, after = old, new
            while name_of(before) == name_of(after):
                before, after = folder_of(before), folder_of(after)
            if before and after and not self._new.holds(before):
                moves[before] = after
        return moves

    def _following_renames(self, text: str) -> str:
        if not self._moves:
            return text
        names = "|".join(map(re.escape, sorted(self._moves, key=len, reverse=True)))
        return re.sub(rf"(?<![\w-])({names})(?![\w.-])", lambda found: self._moves[found[0]], text)
