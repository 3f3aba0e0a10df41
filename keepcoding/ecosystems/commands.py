"""Follow a command through its scripts and launchers to the runner that it comes down to."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from keepcoding.domain.command_line import format_command, parse_command
from keepcoding.domain.shell import program_name
from keepcoding.ecosystems.launchers import (
    NODE_RUNNERS,
    SETTING,
    interpreted_file,
    is_isolated_python,
    unwrapped,
)
from keepcoding.ecosystems.purposes import Purpose, count_test_programs, purpose_of
from keepcoding.ecosystems.python.unittest import Unittest
from keepcoding.ecosystems.registry import ECOSYSTEMS
from keepcoding.ecosystems.runner import Arguments, Doctests, TestRunner
from keepcoding.ecosystems.scripts import PACKAGE_MANAGERS, Script, joined, script_of
from keepcoding.git.tree import Tree

_MAX_SCRIPTS = 20
_UNITTEST_SCRIPT = Unittest()  # reached through `unittest.main()`


class Launch(NamedTuple):
    """The words that start a known runner, wherever they are written."""

    runner: TestRunner
    settings: dict[str, str]  # those among its own words
    prefix: list[str]  # up to the runner's own arguments, such as `uv run pytest`
    arguments: list[str]
    folder: str = ""
    inherited: tuple[tuple[str, str], ...] = ()  # the settings in front of the whole command

    @property
    def parsed(self) -> Arguments:
        return self.runner.parse(self.arguments)

    @property
    def targets(self) -> list[str]:
        return [word for word in self.parsed.targets if word not in self.runner.start]

    @property
    def is_narrowed(self) -> bool:
        return self.parsed.has(self.runner.narrowing)

    @property
    def is_reusable(self) -> bool:
        """Words from a script may lean on its folder or on its shell; and ctest may be building too."""
        if "--build-and-test" in self.arguments:
            return False
        return not self.folder and not re.search(r"[$`<>]", " ".join([*self.prefix, *self.settings.values()]))

    def doctests(self, files: Tree) -> Doctests:
        return Doctests() if self.folder else self.runner.doctests(self.arguments, files)

    def command_for(self, targets: list[str]) -> str:
        """Start the runner in the same way, on other targets."""
        setup = [word for name, words in self.parsed.options if name in self.runner.setup for word in words]
        return format_command(
            dict(self.inherited) | self.settings, [*self.prefix, *self.runner.start, *setup, *targets]
        )


@dataclass(frozen=True)
class SuiteCommand:
    text: str
    purpose: Purpose
    launch: Launch | None = None
    scripts: list[Script] = field(default_factory=list)  # those that it runs, outermost first
    tests_more: bool = False  # than its report shows, as in `pytest && ./smoke.sh`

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
        return self.direct or self.scripts[0].text is not None

    def covers(self, test: str) -> bool:
        if self.launch is None:
            return False
        folder = f"{self.launch.folder}/".lstrip("/")
        return test.startswith(folder) and self.launch.runner.covers(
            self.launch.arguments, test[len(folder) :]
        )


def recognise(text: str, files: Tree) -> SuiteCommand:
    try:
        line = parse_command(text)
    except ValueError:
        return SuiteCommand(text, Purpose.INSPECTS)  # running it is refused, with the reason
    scripts: list[Script] = []
    launches = list(_launches(line.argv, "", files, scripts))
    if not launches:
        return SuiteCommand(text, purpose_of(unwrapped(line.argv), scripts), None, scripts)
    launch = launches[0]._replace(inherited=tuple(line.settings.items()))
    tests_more = len(launches) + count_test_programs(scripts) > 1 + (launch.runner is _UNITTEST_SCRIPT)
    return SuiteCommand(text, Purpose.TESTS, launch, scripts, tests_more)


def _launches(words: list[str], folder: str, files: Tree, scripts: list[Script]) -> Iterator[Launch]:
    """Adds to `scripts` each that it enters."""
    own = unwrapped(words)
    script = script_of(program_name(own[0]), own, folder, files)
    if script is None:
        is_passed_through = own[0] in PACKAGE_MANAGERS and "".join(own[1:2]) in NODE_RUNNERS
        launches = list(_launch(words, own[1:] if is_passed_through else own, folder))
        yield from launches or _interpreted(words, own, folder, files, scripts)
    elif script not in scripts and len(scripts) < _MAX_SCRIPTS:
        scripts.append(script)
        folder = script.folder
        for inner in script.commands():
            if inner[0] == "cd" and len(inner) > 1 and "$" not in inner[1]:
                folder = joined(folder, inner[1])
            yield from _launches(inner, folder, files, scripts)


def _interpreted(
    words: list[str], own: list[str], folder: str, files: Tree, scripts: list[Script]
) -> list[Launch]:
    """A script in another language than the shell's, which we do not read further."""
    name = interpreted_file(own)
    if name is None:
        return []
    path = posixpath.join(folder, name)
    scripts.append(Script(path, posixpath.basename(path), "" if files.holds(path) else None))
    if not re.search(r"^[ \t]*unittest\.main\(", files.text(path), re.MULTILINE) or is_isolated_python(own):
        return []
    settings = dict(word.split("=", 1) for word in words if SETTING.match(word))
    python = own[0] if program_name(own[0]) == "python" else "python"
    return [Launch(_UNITTEST_SCRIPT, settings, [python, "-m", "unittest"], [name], folder)]


def _launch(words: list[str], own: list[str], folder: str) -> Iterator[Launch]:
    for runner in filter(None, (each.runner_for(program_name(own[0])) for each in ECOSYSTEMS)):
        arguments = runner.arguments_in(program_name(own[0]), own[1:])
        if arguments is not None and not runner.parse(arguments).has(runner.idle):
            prefix = words[: len(words) - len(arguments)]
            settings = dict(word.split("=", 1) for word in prefix if SETTING.match(word))
            while SETTING.match(prefix[0]):
                prefix = prefix[1:]
            yield Launch(runner, settings, prefix, arguments, folder)
