"""Find a repository's sub-projects, and guess from their files which commands run their tests."""

import graphlib
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from keepcoding.domain.command_line import in_folder
from keepcoding.domain.paths import folders_above, is_inside, is_sample, relative_to
from keepcoding.ecosystems.base import Ecosystem
from keepcoding.ecosystems.commands import SuiteCommand, recognise
from keepcoding.ecosystems.paths import is_test_file
from keepcoding.ecosystems.registry import ECOSYSTEMS, ecosystem_of
from keepcoding.git.tree import Tree

_MAX_SAMPLES = 20
_OUTSIDE_THE_PRODUCT = re.compile(r"(^|/)(examples?|docs?|fuzz|bench\w*|vendor|third.party)(/|$)")


class Suite(NamedTuple):
    """The tests of one ecosystem that are run from one folder."""

    folder: str
    command: SuiteCommand
    tests: list[str]
    is_aggregate: bool  # It has no tests of its own, and its script only runs those of the folders below.

    def is_run_by(self, commands: Sequence[SuiteCommand], files: Tree) -> bool:
        """Whether these commands are sure to run all of it."""
        scripts = {script for command in commands for script in command.scripts}
        if any(each.text == self.command.text for each in commands):
            return True
        if self.command.scripts and self.command.scripts[0] in scripts:
            return True
        runner = self.command.runner
        if self.tests and not (runner and runner.has_tests_in_sources):
            return not tests_left_out(self.tests, commands, files)
        return any(
            (each.runner, each.folder) == (runner, self.folder)
            and not (each.is_narrowed or each.skipped_folders(files))
            for command in commands
            for each in command.launches
        )


@lru_cache(maxsize=4)
def suites_in(files: Tree) -> list[Suite]:
    """Return the suite of each sub-project: the outermost first, and then the one with the most tests."""
    tests: dict[tuple[Ecosystem, str], list[str]] = {
        (each, home): [] for each in ECOSYSTEMS for home in ("", *_homes(each, files).values())
    }
    for path in (path for path in test_files_in(files) if not is_sample(path)):
        tests[ecosystem_of(path), home_of(path, files)].append(path)
    tested = [(ecosystem, folder) for (ecosystem, folder), own in tests.items() if own]
    suites = []
    for (ecosystem, folder), own in tests.items():
        samples = [relative_to(folder, path) for path in own[:_MAX_SAMPLES]]
        if not own and _OUTSIDE_THE_PRODUCT.search(folder):
            continue
        if text := ecosystem.suite_command(files.under(folder), samples):
            command = recognise(in_folder(folder, text), files)
            is_empty = not own and not (command.runner and command.runner.has_tests_in_sources)
            is_above = any(each is ecosystem and is_inside(place, folder) for each, place in tested)
            if command.scripts or not (is_empty and (folder or is_above)):
                suites.append(Suite(folder, command, own, is_empty and is_above))
    return sorted(suites, key=lambda suite: (len(folders_above(suite.folder)), -len(suite.tests)))


@lru_cache(maxsize=4)
def test_files_in(files: Tree) -> list[str]:
    return list(filter(is_test_file, files.entries))


def has_sub_projects(files: Tree) -> bool:
    """Whether a folder below the root has a suite of its own, or is a member of a workspace."""
    has_members = (folder != home for each in ECOSYSTEMS for folder, home in _homes(each, files).items())
    return any(suite.folder for suite in suites_in(files)) or any(has_members)


def likely_commands(files: Tree) -> list[str]:
    return [suite.command.text for suite in suites_in(files)]


def home_of(path: str, files: Tree) -> str:
    """Return the folder from which a file's tests are run."""
    homes = _homes(ecosystem_of(path), files)
    return next((homes[folder] for folder in folders_above(path) if folder in homes), "")


@lru_cache(maxsize=4 * len(ECOSYSTEMS))
def _homes(ecosystem: Ecosystem, files: Tree) -> dict[str, str]:
    return {project.folder: project.home for project in ecosystem.projects(files)}


def tests_left_out(tests: Sequence[str], commands: Sequence[SuiteCommand], files: Tree) -> list[str]:
    """Return the test files that none of the commands is sure to run."""
    launches = [(each, each.skipped_folders(files)) for command in commands for each in command.launches]
    return [
        test
        for test in tests
        if not any(
            each.covers(test) and skipped.isdisjoint(folders_above(test)) for each, skipped in launches
        )
    ]


def workspace_cycle(files: Tree) -> list[str]:
    """Return the names of some sub-projects that need one another in a circle, or an empty list."""
    for ecosystem in ECOSYSTEMS:
        needs = {each.name: set(each.needs) - {each.name} for each in ecosystem.projects(files) if each.name}
        try:
            graphlib.TopologicalSorter({name: sorted(each) for name, each in needs.items()}).prepare()
        except graphlib.CycleError as error:
            return list(error.args[1][::-1])
    return []
