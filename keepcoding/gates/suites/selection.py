"""The commands that run the tests which the acceptance commands leave out."""

import re
import shlex
from collections.abc import Iterable, Sequence
from functools import cached_property

from keepcoding.domain.command_line import TESTS_PLACEHOLDER
from keepcoding.gates.suites.commands import Launch, SuiteCommand, recognise
from keepcoding.gates.suites.detection import command_for, is_reusable, likely_commands
from keepcoding.gates.suites.runners.interface import KnownRunner
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.gates.suites.tree_files import TreeFiles
from keepcoding.semantic.paths import is_test_file

_MOST_FILES_NAMED = 200  # beyond this a command line grows too long, and saves little
_SAMPLES = re.compile(r"(^|/)_*(fixtures?|testdata|node_modules|templates?)_*/")


class Selection:
    """For one tree. The plan's own commands are preferred, then its acceptance commands' runner, then a guess."""

    def __init__(self, runs: SuiteRuns, files: TreeFiles, acceptance: Sequence[str]) -> None:
        self._runs = runs
        self._files = files
        contract = runs.trial.contract
        self._template = contract.selective_tests.command_template if contract.selective_tests else None
        self._acceptance = [recognise(text, files) for text in acceptance]
        self._full_suite = [recognise(text, files) for text in contract.full_suite]

    def left_out(self, tests: Iterable[str]) -> list[str]:
        """A file that only looks like a test, such as a sample among fixtures, is nobody's to run."""
        return [
            test
            for test in tests
            if not _SAMPLES.search(test) and not any(command.covers(test) for command in self._acceptance)
        ]

    def for_tests(self, tests: Iterable[str]) -> tuple[list[str], list[str]]:
        """The commands, and the test files for which there is none."""
        remaining = self.left_out(tests)
        if len(remaining) > _MOST_FILES_NAMED:
            return self.for_everything(), []
        commands = []
        if self._template and remaining:
            runner = recognise(self._template, self._files).runner
            mine, remaining = _split(remaining, runner)
            commands += [self._from_template(self._template, runner, mine)] if mine else []
        for launch in self._launches if remaining else ():
            mine, remaining = _split(remaining, launch.runner)
            commands += [command_for(launch, launch.runner.targets_for(mine))] if mine else []
        if remaining and self._full_suite:
            return self.for_everything(), []
        return self._not_run_anyway(commands), remaining

    def for_everything(self) -> list[str]:
        if self._full_suite:
            return self._not_run_anyway([command.text for command in self._full_suite])
        by_language = {launch.runner.suffixes: launch for launch in reversed(self._launches)}
        return self._not_run_anyway(
            [command_for(launch, launch.runner.whole_suite(self._files)) for launch in by_language.values()]
        )

    @cached_property
    def _launches(self) -> list[Launch]:
        guessed = [recognise(text, self._files) for text in likely_commands(self._files)]
        commands = [
            *self._acceptance,
            *self._runs.acceptance,
            *self._full_suite,
            *(each for each in guessed if "--build" not in each.text),
        ]
        return [command.launch for command in commands if command.launch and is_reusable(command.launch)]

    def _from_template(self, template: str, runner: KnownRunner | None, tests: list[str]) -> str:
        command = template.replace(
            TESTS_PLACEHOLDER, shlex.join(runner.targets_for(tests) if runner else tests)
        )
        self._runs.templates[command] = template
        return command

    def _not_run_anyway(self, commands: Sequence[str]) -> list[str]:
        accepted = {command.text for command in self._acceptance}
        whole = {command.runner for command in self._acceptance if self._is_whole(command)}
        return [
            text
            for text in commands
            if text not in accepted and recognise(text, self._files).runner not in whole
        ]

    def _is_whole(self, command: SuiteCommand) -> bool:
        launch = command.launch
        if launch is None or launch.folder:
            return False
        parsed = launch.runner.parse(launch.arguments)
        targets = [word for word in parsed.targets if word not in launch.runner.start]
        if parsed.has(launch.runner.narrowing):
            return False
        if launch.runner.name == "ctest" or (not targets and launch.runner.name != "go test"):
            return True
        tests = (
            path
            for path in self._files.entries
            if path.endswith(launch.runner.suffixes) and is_test_file(path)
        )
        return not self.left_out(tests)


def _split(tests: list[str], runner: KnownRunner | None) -> tuple[list[str], list[str]]:
    """Those that the runner runs, and the rest. A runner that we do not know gets them all."""
    suffixes = runner.suffixes if runner else ""
    return [test for test in tests if test.endswith(suffixes)], [
        test for test in tests if not test.endswith(suffixes)
    ]
