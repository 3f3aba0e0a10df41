"""Choose the commands for the tests that the acceptance commands do not run."""

import shlex
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from keepcoding.domain.command_line import TESTS_PLACEHOLDER
from keepcoding.domain.paths import folders_above, is_inside, is_sample, relative_to, resolve
from keepcoding.ecosystems.builds import builds_before
from keepcoding.ecosystems.commands import Launch, SuiteCommand, recognise
from keepcoding.ecosystems.detection import Suite, home_of, suites_in, test_files_in, tests_left_out
from keepcoding.ecosystems.paths import is_test_file
from keepcoding.ecosystems.runner import Doctests, TestRunner
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.git.tree import Tree

_MAX_FILES_NAMED = 200  # A longer list makes the command line too long, and saves little.


class Selection:
    """Chooses commands for one tree: first from the plan, then from the acceptance runner, and last by a guess.

    A test runs from the folder of its own sub-project, unless the plan runs it from another.
    """

    def __init__(self, runs: SuiteRuns, files: Tree, acceptance: Sequence[str]) -> None:
        self._runs = runs
        self._files = files
        contract = runs.context.contract
        self._template = contract.command_template
        self._acceptance = [recognise(text, files) for text in acceptance]
        self._full_suite = [recognise(text, files) for text in contract.full_suite]

    @property
    def knows_a_command(self) -> bool:
        return bool(self._template or self._full_suite or self._launches or self._sub_projects)

    def left_out(self, tests: Iterable[str]) -> list[str]:
        """Return the tests that no acceptance command runs, except samples that only look like tests."""
        return tests_left_out([test for test in tests if not is_sample(test)], self._acceptance, self._files)

    def for_tests(self, tests: Iterable[str]) -> tuple[list[str], list[str]]:
        """Return the commands for these test files, and the files for which no command is known."""
        remaining = self.left_out(tests)
        if len(remaining) > _MAX_FILES_NAMED and (everything := self.for_everything()):
            return everything, []
        commands = []
        if self._template and remaining:
            template = recognise(self._template, self._files)
            selected = [test for test in remaining if _takes(template, test)]
            remaining = _without(selected, remaining)
            commands += [self._from_template(template, selected)] if selected else []
        for launch in self._launches if remaining else ():
            if not self._is_left_to_the_full_suite(launch.runner):
                selected = self._runnable(launch, remaining)
                remaining = _without(selected, remaining)
                commands += [_command_for(launch, selected)] if selected else []
        for suite in self._sub_projects:  # These have runners that we do not know, so they run whole.
            if set(suite.tests).intersection(remaining):
                remaining = _without(suite.tests, remaining)
                commands += [] if suite.is_run_by(self._acceptance, self._files) else [suite.command.text]
        if remaining and self._full_suite:
            return self.for_everything(), []
        return self._without_covered(commands), remaining

    def for_everything(self) -> list[str]:
        commands = [command.text for command in self._full_suite]
        if not commands:
            # Start each runner as the plan does, unless it needs the project's own targets, which come last.
            first = {(each.folder, each.runner.suffixes): each for each in reversed(self._launches)}
            last = {(each.folder, each.runner): each for each in self._launches}
            commands = [
                self._whole(each if each.runner.runs_any_file else last[each.folder, each.runner])
                for each in first.values()
            ]
        running = [*self._acceptance, *(recognise(text, self._files) for text in commands)]
        others = (each for each in self._sub_projects if not each.is_run_by(running, self._files))
        return self._without_covered([*commands, *(each.command.text for each in others)])

    def for_suite(self, suite: Suite) -> str:
        """Return the command for all tests of a sub-project, in the plan's own way if it has one."""
        launch = next((each for each in self._planned if self._serves_all(each, suite)), None)
        if launch is None:
            return suite.command.text
        return (
            self._whole(launch)
            if is_inside(launch.folder, suite.folder)
            else _command_for(launch, suite.tests)
        )

    def _whole(self, launch: Launch) -> str:
        if not launch.runner.runs_any_file:
            return launch.command_for(launch.targets)
        return launch.command_for(launch.runner.whole_suite(self._files.under(launch.folder)))

    def _runnable(self, launch: Launch, tests: list[str]) -> list[str]:
        tests = [test for test in tests if self._serves(launch, test)]
        if launch.runner.runs_any_file:
            return tests
        skipped = launch.skipped_folders(self._files)
        entered = (test for test in tests if skipped.isdisjoint(folders_above(test)))
        return [test for test in entered if launch._replace(arguments=launch.targets).covers(test)]

    def _serves(self, launch: Launch, test: str) -> bool:
        """Return whether a runner starts in the test's own sub-project, or the plan points it there from outside."""
        if not launch.can_run(test):
            return False
        home = home_of(test, self._files)
        if is_inside(launch.folder, home):
            return True
        targets = (resolve(launch.folder, target) for target in launch.targets)
        return launch in self._planned and any(is_inside(target, home) for target in targets)

    def _serves_all(self, launch: Launch, suite: Suite) -> bool:
        is_usable = launch.runner.runs_any_file and bool(suite.tests)
        return is_usable and all(self._serves(launch, test) for test in suite.tests)

    def runs_doctests_of(self, path: str) -> bool:
        return any(_are_run(launch, doctests, path) for launch, doctests in self._doctests)

    def for_doctests(self, reached: Collection[str] | None, besides: Sequence[str] = ()) -> list[str]:
        """Return the commands for the doctests that these files could affect, or for all if `reached` is None.

        Doctests that the acceptance commands or `besides` already run are left out.
        """
        if not self._doctests:
            return []
        running = _unfiltered([*self._acceptance, *(recognise(text, self._files) for text in besides)])
        covered = [(launch, launch.doctests(self._files)) for launch in running]
        commands = []
        for folder in dict.fromkeys(launch.folder for launch, _ in self._doctests):
            here = [(launch, doctests) for launch, doctests in self._doctests if launch.folder == folder]
            changed = None if reached is None else [relative_to(folder, path) for path in reached]
            affected = (resolve(folder, path) for path in here[0][1].affected_by(changed))
            wanted = [
                relative_to(folder, path)
                for path in affected
                if any(_are_run(*each, path) for each in here)
                and not any(_are_run(*each, path) for each in covered)
            ]
            options = dict.fromkeys(word for _, each in here for word in each.options)
            first = next(
                each for each in self._launches if (each.folder, each.runner) == (folder, here[0][0].runner)
            )
            commands += [
                first.command_for(
                    [*options, *first.runner.targets_for(wanted[start : start + _MAX_FILES_NAMED])]
                )
                for start in range(0, len(wanted), _MAX_FILES_NAMED)
            ]
        return commands

    @cached_property
    def _doctests(self) -> list[tuple[Launch, Doctests]]:
        found = ((launch, launch.doctests(self._files)) for launch in self._launches)
        return [(launch, doctests) for launch, doctests in found if doctests.options]

    @cached_property
    def _planned(self) -> list[Launch]:
        commands = [*self._acceptance, *self._runs.acceptance, *self._full_suite]
        return [launch for command in commands for launch in command.launches if launch.is_reusable]

    @cached_property
    def _guessed(self) -> list[Suite]:
        """Return the suites, except those whose tests the plan runs from a folder of its own choice."""
        return [
            suite
            for suite in suites_in(self._files)
            if not suite.is_aggregate
            and not any(
                (suite.folder or each.folder) and self._serves_all(each, suite) for each in self._planned
            )
        ]

    @cached_property
    def _sub_projects(self) -> list[Suite]:
        return [suite for suite in self._guessed if suite.folder]

    @cached_property
    def _launches(self) -> list[Launch]:
        """Return the known ways to start a runner on other targets, best first."""
        guessed = (launch for suite in self._guessed for launch in suite.command.launches)
        planned = sorted(self._planned, key=lambda launch: -len(folders_above(launch.folder)))
        return [*planned, *(launch for launch in guessed if launch.is_reusable)]

    def _is_left_to_the_full_suite(self, runner: TestRunner) -> bool:
        """A runner that needs a build is best started by the full suite, which has the build commands."""
        return runner.needs_build and any(each.runner is runner for each in self._full_suite)

    def _from_template(self, template: SuiteCommand, tests: list[str]) -> str:
        paths = [relative_to(min(template.folders), test) for test in tests]
        targets = template.runner.targets_for(paths) if template.runner else paths
        command = template.text.replace(TESTS_PLACEHOLDER, shlex.join(targets))
        self._runs.templates[command] = template.text
        return command

    def _without_covered(self, commands: Iterable[str]) -> list[str]:
        """Drop the commands whose tests the acceptance commands run, and put builds in front of the rest."""
        accepted = {command.text for command in self._acceptance}
        unfiltered = _unfiltered(self._acceptance)
        accepted |= {self._whole(each) for each in unfiltered if not each.runner.runs_any_file}
        run_whole = {(each.folder, each.runner) for each in unfiltered if self._runs_everything(each)}
        wanted = []
        for command in (recognise(text, self._files) for text in commands):
            started = {(each.folder, each.runner) for each in command.launches}
            if command.text not in accepted and not (started and started <= run_whole):
                wanted += [*builds_before(command, self._full_suite, self._runs.preparation), command.text]
        return [text for text in dict.fromkeys(wanted) if text not in accepted]

    def _runs_everything(self, launch: Launch) -> bool:
        """Return whether a runner runs every test of the sub-project in which it starts."""
        # A runner with tests in its sources could skip any of them. For the others, only test files matter.
        paths = self._files.entries if launch.runner.has_tests_in_sources else test_files_in(self._files)
        own = [path for path in paths if self._serves(launch, path)]
        skipped = launch.skipped_folders(self._files)
        if launch.runner.has_tests_in_sources and any(
            skipped.intersection(folders_above(each)) for each in own
        ):
            return False
        tests = list(filter(is_test_file, own))
        return not self.left_out(tests) if tests else not launch.targets


def _unfiltered(commands: Iterable[SuiteCommand]) -> list[Launch]:
    return [launch for each in commands for launch in each.launches if not launch.is_narrowed]


def _command_for(launch: Launch, tests: list[str]) -> str:
    return (launch.runner.runs_any_file and launch.command_for_tests(tests)) or launch.command_for(
        launch.targets
    )


def _takes(template: SuiteCommand, test: str) -> bool:
    return template.launch.can_run(test) if template.launch else is_inside(test, min(template.folders))


def _are_run(launch: Launch, doctests: Doctests, path: str) -> bool:
    return is_inside(path, launch.folder) and doctests.are_run(relative_to(launch.folder, path))


def _without(taken: list[str], tests: list[str]) -> list[str]:
    gone = set(taken)
    return [test for test in tests if test not in gone]
