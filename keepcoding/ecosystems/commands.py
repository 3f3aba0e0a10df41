"""Follow a command through its launchers and scripts to the test runner that it starts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import dropwhile
from typing import NamedTuple

from keepcoding.domain import launchers
from keepcoding.domain.command_line import format_command, parse_command
from keepcoding.domain.paths import is_inside, name_of, relative_to, resolve
from keepcoding.domain.shell import is_assignment, program_name
from keepcoding.ecosystems.paths import is_source
from keepcoding.ecosystems.purposes import (
    Purpose,
    is_about_tests,
    is_one_of,
    purpose_of_program,
    purpose_of_scripts,
)
from keepcoding.ecosystems.registry import ECOSYSTEMS, first_answer
from keepcoding.ecosystems.runner import Arguments, Doctests, TestRunner
from keepcoding.ecosystems.scripts import Script, shell_script
from keepcoding.git.tree import Tree

_MAX_DEPTH = 20
_MAX_SCRIPTS = 2000


class Launch(NamedTuple):
    """The words that start a known runner, in a command or in one of its scripts."""

    runner: TestRunner
    settings: dict[str, str]  # the NAME=value words in front of the runner
    prefix: list[str]  # the words up to the runner's own arguments, such as `uv run pytest`
    arguments: list[str]
    folder: str = ""  # where the runner starts, as a path from the root
    inherited: tuple[tuple[str, str], ...] = ()  # the NAME=value words in front of the whole command
    prefix_folder: str = ""  # where `prefix` starts; a launcher in it may move on to `folder`

    @property
    def parsed(self) -> Arguments:
        return self.runner.parse(self.arguments)

    @property
    def targets(self) -> list[str]:
        return self.parsed.targets

    @property
    def is_narrowed(self) -> bool:
        return self.parsed.has(self.runner.filter_options)

    @property
    def needs_build(self) -> bool:
        return self.runner.needs_build and not self.parsed.has(self.runner.build_options)

    @property
    def is_reusable(self) -> bool:
        """Return whether these words would run other targets too: without a shell, and with no build."""
        if self.parsed.has(self.runner.build_options) or re.match(r"/|\.\.", self.folder):
            return False
        return not re.search(r"[$`<>]|\{\{", " ".join([*self.prefix, *self.settings.values()]))

    def doctests(self, files: Tree) -> Doctests:
        """Return the doctests that it runs, by their paths within its folder."""
        return self.runner.doctests(self.arguments, files.under(self.folder))

    def skipped_folders(self, files: Tree) -> set[str]:
        skipped = self.runner.skipped_folders(self.parsed, files.under(self.folder))
        return {resolve(self.folder, folder) for folder in skipped}

    def command_for(self, targets: list[str]) -> str:
        """Return a command that starts the runner in the same way, on targets that are relative to its folder."""
        setup = [word for words in self.parsed.words_of(self.runner.setup_options) for word in words]
        words = [*self.prefix, *self.runner.default_arguments, *setup, *targets]
        return format_command(dict(self.inherited) | self.settings, words, self.prefix_folder)

    def command_for_tests(self, tests: Sequence[str], names: Sequence[str] = ()) -> str | None:
        """Return the command for test files that are given from the root, or None if it cannot be made."""
        if not (tests and self.is_reusable and all(map(self.can_run, tests))):
            return None
        targets = self.runner.targets_for([relative_to(self.folder, test) for test in tests])
        return self.command_for([*(self.runner.options_for_names(names) if names else ()), *targets])

    def can_run(self, test: str) -> bool:
        """Return whether a test file is of this runner's kind, and lies in its folder. A build folder holds none."""
        is_in_reach = self.runner.needs_build or is_inside(test, self.folder)
        return is_in_reach and test.endswith(self.runner.suffixes)

    def covers(self, test: str) -> bool:
        """Return whether this is sure to run every test in a file."""
        if self.is_narrowed or not self.can_run(test):
            return False
        return self.runner.covers(self.parsed, relative_to(self.folder, test))


@dataclass(frozen=True)
class SuiteCommand:
    """What we know about a command from reading it and its scripts."""

    text: str
    purpose: Purpose
    launches: list[Launch] = field(default_factory=list)  # one for each runner that it starts
    scripts: list[Script] = field(default_factory=list)  # those that it runs, outermost first
    has_unreported_tests: bool = False  # as in `pytest && ./smoke.sh`
    junit: str = ""  # where the plan says that it writes JUnit XML, from the root
    folder: str = ""  # where it starts
    cycle: list[Script] = field(default_factory=list)  # package scripts that call one another without end

    @property
    def launch(self) -> Launch | None:
        return self.launches[0] if self.launches else None

    @property
    def folders(self) -> set[str]:
        """Return the folders in which it runs tests."""
        return (
            {each.folder for each in self.launches}
            or {each.folder for each in self.scripts[-1:]}
            or {self.folder}
        )

    @property
    def runner(self) -> TestRunner | None:
        return self.launch.runner if self.launch else None

    @property
    def runs_tests(self) -> bool:
        return self.purpose is Purpose.TESTS

    @property
    def may_run_tests(self) -> bool:
        return self.purpose in (Purpose.TESTS, Purpose.EXERCISES)

    @property
    def direct(self) -> bool:
        return not self.scripts

    @property
    def defined(self) -> bool:
        """Return whether the tree has the script that the command names, if it names one."""
        return self.direct or self.scripts[0].text is not None

    def covers(self, test: str) -> bool:
        return any(launch.covers(test) for launch in self.launches)


def recognise(text: str, files: Tree) -> SuiteCommand:
    try:
        line = parse_command(text)
    except ValueError:
        return SuiteCommand(text, Purpose.INSPECTS)  # The executor will refuse it, and give the reason.
    walk = _CommandWalk(files)
    walk.follow(line.argv, line.folder)
    if line.junit:  # The report is the command's own, whatever runner it starts.
        return SuiteCommand(text, Purpose.TESTS, [], walk.scripts, False, line.junit, line.folder, walk.cycle)
    launches = [each._replace(inherited=tuple(line.settings.items())) for each in walk.launches]
    if launches:
        purpose = Purpose.TESTS
    elif walk.scripts:
        purpose = purpose_of_scripts(walk.scripts, starts_tests=walk.other_tests > 0)
    else:
        purpose = purpose_of_program(unwrapped(line.argv))
    is_compound = bool(launches) and len(launches) + walk.other_tests > 1
    return SuiteCommand(text, purpose, launches, walk.scripts, is_compound, "", line.folder, walk.cycle)


def unwrapped(words: list[str]) -> list[str]:
    """Return a command without its launchers: `uv run --frozen python -m pytest -q` is `pytest -q`."""
    for _ in range(launchers.MAX_LAUNCHERS):
        if not (launched := _launched_by(words)):
            break
        words = launched
    return words


class _CommandWalk:
    """Collects what a command and its scripts start."""

    def __init__(self, files: Tree) -> None:
        self.scripts: list[Script] = []
        self.launches: list[Launch] = []
        self.other_tests = 0  # how many other programs seem to be tests
        self.cycle: list[Script] = []
        self._entered: list[Script] = []
        self._files = files

    def follow(self, words: list[str], folder: str) -> None:
        own, prefix_folder = words, folder
        for _ in range(launchers.MAX_LAUNCHERS):
            if (script := self._script_of(own, folder)) or not (launched := _launched_by(own)):
                break
            own, folder = launched, resolve(folder, launchers.folder_chosen_by(own))
        if script:
            known = len(self.launches)
            self._enter(script)
            # The runner in `uv run make test` needs that launcher when we start it by ourselves.
            outer = list(dropwhile(is_assignment, words[: len(words) - len(own)]))
            self.launches[known:] = [
                each._replace(prefix=[*outer, *script.launcher, *each.prefix], prefix_folder=prefix_folder)
                if each.prefix_folder == folder and (outer or script.launcher) and not script.variables
                else each
                for each in self.launches[known:]
            ]
        elif launch := _launch_of(words, own, folder, prefix_folder):
            self.launches += [] if launch.parsed.has(launch.runner.no_run_options) else [launch]
        elif name := _interpreted_file(own):
            self._interpret(name, words, own, folder)
        else:
            self.other_tests += purpose_of_program(own) is Purpose.TESTS

    def _script_of(self, words: list[str], folder: str) -> Script | None:
        if is_assignment(words[0]) or is_one_of("wrappers", _launched_by(words) or words):
            return None
        command = (program_name(words[0]), words, folder, self._files)
        return first_answer(each.script_of(*command) for each in ECOSYSTEMS) or shell_script(*command)

    def _enter(self, script: Script) -> None:
        if script in self._entered:
            loop = self._entered[self._entered.index(script) :]
            if all(each.kind == "package" and "||" not in str(each.text) for each in loop):
                self.cycle = [each for each in (*loop, script) if each.file]
        if script in self.scripts or len(self._entered) >= _MAX_DEPTH or len(self.scripts) >= _MAX_SCRIPTS:
            return
        self.scripts.append(script)
        self._entered.append(script)
        self.other_tests += script.text == "" and is_about_tests(script)
        folders = {0: script.folder}  # A `cd` in a subshell ends with the subshell.
        for command in script.commands():
            words, folder = command.words, folders.get(command.subshell, folders[0])
            if words[0] in ("cd", "pushd") and len(words) > 1 and not re.search("[$`]", words[1]):
                folders[command.subshell] = resolve(folder, words[1])
            self.follow(words, folder)
        self._entered.pop()

    def _interpret(self, name: str, words: list[str], own: list[str], folder: str) -> None:
        """Record a script that is not a shell script. We only look whether it starts a runner by itself."""
        path = resolve(folder, name)
        script = Script(path, name_of(path), "" if self._files.holds(path) else None)
        self.scripts.append(script)
        text = self._files.text(path)
        if same := first_answer(each.runner_in_script(own, name, text) for each in ECOSYSTEMS):
            self.follow([*filter(is_assignment, words), *same], folder)
        else:
            self.other_tests += script.text == "" and is_about_tests(script)


def _launched_by(words: list[str]) -> list[str] | None:
    program = program_name(words[0])
    return launchers.launched_by(words) or first_answer(
        each.launched_by(program, words) for each in ECOSYSTEMS
    )


def _launch_of(words: list[str], own: list[str], folder: str, prefix_folder: str) -> Launch | None:
    """`own` is `words` without the launchers."""
    runner = first_answer(each.runner_for(program_name(own[0])) for each in ECOSYSTEMS)
    if runner is None or (arguments := runner.arguments_in(own[1:])) is None:
        return None
    prefix = words[: len(words) - len(arguments)]
    settings = dict(word.split("=", 1) for word in prefix if is_assignment(word))
    prefix = list(dropwhile(is_assignment, prefix))
    return Launch(runner, settings, prefix, arguments, folder, prefix_folder=prefix_folder)


def _interpreted_file(words: list[str]) -> str | None:
    """Return the script in `python -W error check.py` or in `./check.py`."""
    if not is_one_of("interpreters", words):
        return resolve("", words[0]) if "/" in words[0] and is_source(words[0]) else None
    options_with_values = " ".join(each.commands.interpreter_options for each in ECOSYSTEMS)
    operands = [] if is_one_of("linters", words) else launchers.skip_options(words[1:], options_with_values)
    return resolve("", operands[0]) if operands and re.fullmatch(r"[\w./-]+\.\w+", operands[0]) else None
