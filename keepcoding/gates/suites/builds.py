"""What must be set up and built before a test command, where the phase's own commands do not see to it.

ctest, like a test program, builds nothing: it runs whatever an earlier build left, or finds no program.
"""

import shlex
from collections.abc import Sequence
from itertools import dropwhile, pairwise

from keepcoding.domain.command_line import format_command, parse_command
from keepcoding.domain.shell import program_name
from keepcoding.ecosystems.commands import SuiteCommand
from keepcoding.ecosystems.purposes import Purpose
from keepcoding.execution.build_folders import cmake_options, configure_options, meson_options
from keepcoding.execution.ignored_files import IgnoredFiles
from keepcoding.git.tree import Tree

_TARGET_OPTIONS = ("--target", "-t")


def builds_before(
    command: SuiteCommand, full_suite: Sequence[SuiteCommand], preparation: Sequence[str]
) -> list[str]:
    """`preparation` is what the acceptance commands build, which may be no more than their own tests."""
    texts = [each.text for each in full_suite]
    earlier = full_suite[: texts.index(command.text)] if command.text in texts else []
    planned = [each.text for each in earlier if each.purpose is Purpose.PREPARES]
    if planned or not (command.launch and command.launch.needs_build):
        return planned
    return [whole for text in preparation if (whole := _for_every_target(text))]


def set_up_for(commands: Sequence[SuiteCommand], files: Tree, ignored: IgnoredFiles) -> list[str]:
    """What configures, in a bare checkout, the build that these commands take for granted."""
    root = files.repo.root
    planned = " ".join(command.text for command in commands)
    scripted = " ".join([planned, *(script.text or "" for command in commands for script in command.scripts)])
    steps = []
    for folder in ignored.cmake_folders:
        if folder in planned and "-B" not in planned and "--preset" not in planned:
            steps += [
                ["cmake", "-S", ".", "-B", folder, *cmake_options(root / folder)],
                ["cmake", "--build", folder],
            ]
    for folder in ignored.meson_folders:
        if folder in scripted and "meson setup" not in scripted:
            steps.append(["meson", "setup", *meson_options(root / folder), folder])
    lacks_a_makefile = not files.holds("Makefile") and "Makefile" not in ignored.needed
    wants_one = lacks_a_makefile and "make" in scripted.split() and "configure" not in scripted
    if wants_one and (options := configure_options(root)) is not None:
        steps += [] if files.holds("configure") else [["autoreconf", "-fi"]]
        steps.append(["./configure", *options])
    return [shlex.join(step) for step in steps]


def _for_every_target(build: str) -> str | None:
    """The same build without its choice of targets. None where it makes no such choice."""
    line = parse_command(build)
    program, *arguments = line.argv
    if program_name(program) in ("make", "ninja"):
        options = dict(pairwise(arguments))
        targets = [word for word in arguments if word[:1].isalpha() and "=" not in word]
        if "-C" in options and set(targets) - {options["-C"]}:
            return format_command(line.settings, [program, "-C", options["-C"]])
    elif program_name(program) == "cmake" and "--build" in arguments:
        kept = _without_targets(arguments)
        if kept != arguments:
            return format_command(line.settings, [program, *kept])
    return None


def _without_targets(arguments: list[str]) -> list[str]:
    for at, word in enumerate(arguments):
        if word.partition("=")[0] in _TARGET_OPTIONS:
            later = dropwhile(lambda each: not each.startswith("-"), arguments[at + 1 :])
            return [*arguments[:at], *_without_targets(list(later))]
    return arguments
