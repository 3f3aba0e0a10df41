"""Choose the commands for the tests that the acceptance commands do not run."""

import re
import shlex
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from keepcoding.domain.command_line import TESTS_PLACEHOLDER
from keepcoding.domain.paths import folders_above, is_dependency
from keepcoding.ecosystems.builds import builds_before
from keepcoding.ecosystems.commands import Launch, SuiteCommand, recognise
from keepcoding.ecosystems.detection import likely_commands
from keepcoding.ecosystems.paths import is_test_file
from keepcoding.ecosystems.runner import Doctests, TestRunner
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.git.tree import Tree

_MAX_FILES_NAMED = 200  # A longer list makes the command line too long, and saves little.
_SAMPLES = re.compile(r"(^|/)_*(fixtures?|testdata|templates?)_*/")


class Selection:
    """Chooses commands for one tree: first from the plan, then from the acceptance runner, and last by a guess."""

    def __init__(self, runs: SuiteRuns, files: Tree, acceptance: Sequence[str]) -> None:
        self._runs = runs
        self._files = files
        contract = runs.context.contract
        self._template = contract.selective_tests.command_template if contract.selective_tests else None
        self._acceptance = [recognise(text, files) for text in acceptance]
        self._full_suite = [recognise(text, files) for text in contract.full_suite]

    @property
    def knows_a_command(self) -> bool:
        return bool(self._template or self._full_suite or self._launches)

    def left_out(self, tests: Iterable[str]) -> list[str]:
        """Return the tests that no acceptance command runs, except samples that only look like tests."""
        wanted = (test for test in tests if not _SAMPLES.search(test) and not is_dependency(test))
        coverage = [(command, self._skipped_folders(command.launch)) for command in self._acceptance]
        return [
            test
            for test in wanted
            if not any(
                command.covers(test) and skipped.isdisjoint(folders_above(test))
                for command, skipped in coverage
            )
        ]

    def _skipped_folders(self, launch: Launch | None) -> set[str]:
        if launch is None or launch.folder:
            return set()
        return set(launch.runner.skipped_folders(launch.parsed, self._files))

    def for_tests(self, tests: Iterable[str]) -> tuple[list[str], list[str]]:
        """Return the commands for these test files, and the files for which no command is known."""
        remaining = self.left_out(tests)
        if len(remaining) > _MAX_FILES_NAMED and (everything := self.for_everything()):
            return everything, []
        commands = []
        if self._template and remaining:
            runner = recognise(self._template, self._files).runner
            selected = [test for test in remaining if test.endswith(runner.suffixes if runner else "")]
            remaining = _without(selected, remaining)
            commands += [self._from_template(self._template, runner, selected)] if selected else []
        for launch in self._launches if remaining else ():
            if not self._is_left_to_the_full_suite(launch.runner):
                selected = self._runnable(launch, remaining)
                remaining = _without(selected, remaining)
                commands += [_command_for(launch, launch.runner.targets_for(selected))] if selected else []
        if remaining and self._full_suite:
            return self.for_everything(), []
        return self._without_covered(commands), remaining

    def for_everything(self) -> list[str]:
        if self._full_suite:
            return self._without_covered(command.text for command in self._full_suite)
        # Start each runner as the plan does, unless it needs the project's own targets, which come last.
        first = {launch.runner.suffixes: launch for launch in reversed(self._launches)}.values()
        last = {launch.runner: launch for launch in self._launches}
        launches = (each if each.runner.runs_any_file else last[each.runner] for each in first)
        return self._without_covered(
            _command_for(each, each.runner.whole_suite(self._files)) for each in launches
        )

    def _runnable(self, launch: Launch, tests: list[str]) -> list[str]:
        if launch.runner.runs_any_file:
            return [test for test in tests if test.endswith(launch.runner.suffixes)]
        skipped = self._skipped_folders(launch)
        entered = (test for test in tests if skipped.isdisjoint(folders_above(test)))
        return [test for test in entered if launch._replace(arguments=launch.targets).covers(test)]

    def runs_doctests_of(self, path: str) -> bool:
        return any(doctests.are_run(path) for _, doctests in self._doctests)

    def for_doctests(self, reached: Collection[str] | None, besides: Sequence[str] = ()) -> list[str]:
        """Return the commands for the doctests that these files could affect, or for all if `reached` is None.

        Doctests that the acceptance commands or `besides` already run are left out.
        """
        if not self._doctests:
            return []
        running = _unfiltered([*self._acceptance, *(recognise(text, self._files) for text in besides)])
        covered = [launch.doctests(self._files) for launch in running]
        runner, doctests = self._doctests[0]
        wanted = [
            path
            for path in doctests.affected_by(reached)
            if self.runs_doctests_of(path) and not any(each.are_run(path) for each in covered)
        ]
        options = dict.fromkeys(word for _, each in self._doctests for word in each.options)
        first = next(launch for launch in self._launches if launch.runner is runner)
        return [
            first.command_for([*options, *first.runner.targets_for(wanted[start : start + _MAX_FILES_NAMED])])
            for start in range(0, len(wanted), _MAX_FILES_NAMED)
        ]

    @cached_property
    def _doctests(self) -> list[tuple[TestRunner, Doctests]]:
        found = ((launch.runner, launch.doctests(self._files)) for launch in self._launches)
        return [(runner, doctests) for runner, doctests in found if doctests.options]

    @cached_property
    def _launches(self) -> list[Launch]:
        """Return the known ways to start a runner on other targets, best first."""
        guessed = [recognise(text, self._files) for text in likely_commands(self._files)]
        launches = (
            each.launch for each in [*self._acceptance, *self._runs.acceptance, *self._full_suite, *guessed]
        )
        return [launch for launch in launches if launch and launch.is_reusable and not launch.folder]

    def _is_left_to_the_full_suite(self, runner: TestRunner) -> bool:
        """A runner that needs a build is best started by the full suite, which has the build commands."""
        return runner.needs_build and any(each.runner is runner for each in self._full_suite)

    def _from_template(self, template: str, runner: TestRunner | None, tests: list[str]) -> str:
        command = template.replace(
            TESTS_PLACEHOLDER, shlex.join(runner.targets_for(tests) if runner else tests)
        )
        self._runs.templates[command] = template
        return command

    def _without_covered(self, commands: Iterable[str]) -> list[str]:
        """Drop the commands whose tests the acceptance commands run, and put builds in front of the rest."""
        accepted = {command.text for command in self._acceptance}
        unfiltered = _unfiltered(self._acceptance)
        accepted |= {_command_for(each, []) for each in unfiltered if not each.runner.runs_any_file}
        run_whole = {
            each.runner for each in self._acceptance if each.launch and self._runs_everything(each.launch)
        }
        wanted = []
        for command in (recognise(text, self._files) for text in commands):
            if command.text not in accepted and command.runner not in run_whole:
                wanted += [*builds_before(command, self._full_suite, self._runs.preparation), command.text]
        return [text for text in dict.fromkeys(wanted) if text not in accepted]

    def _runs_everything(self, launch: Launch) -> bool:
        if launch.folder or launch.is_narrowed:
            return False
        paths = (path for path in self._files.entries if path.endswith(launch.runner.suffixes))
        tests = list(filter(is_test_file, paths))
        if launch.runner.has_tests_in_sources and self._skipped_folders(launch):
            return False
        return not self.left_out(tests) if tests else not launch.targets


def _unfiltered(commands: Iterable[SuiteCommand]) -> list[Launch]:
    return [each.launch for each in commands if each.launch and not each.launch.is_narrowed]


def _command_for(launch: Launch, targets: list[str]) -> str:
    return launch.command_for(targets if launch.runner.runs_any_file else launch.targets)


def _without(taken: list[str], tests: list[str]) -> list[str]:
    gone = set(taken)
    return [test for test in tests if test not in gone]
