"""Guess from its names what a command is for, when it starts no runner that we know."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import Literal

from keepcoding.domain.paths import enclosing_test_folder
from keepcoding.domain.shell import program_name
from keepcoding.ecosystems.registry import ECOSYSTEMS
from keepcoding.ecosystems.scripts import Script

_TESTS = re.compile(r"test|spec(?!i)|check|verif|accept|smoke|e2e|\bci\b", re.IGNORECASE)
_STYLE = re.compile(r"lint|format|fmt|style|type", re.IGNORECASE)
_INSTALLING = re.compile(r"install|\b(sync|ci|develop|clean|deploy|publish)\b", re.IGNORECASE)
_BUILDING = re.compile(r"build|compile|gen|make|configure|setup|bundle|\b(all|dist)\b", re.IGNORECASE)
_TEST_PROGRAM = re.compile(r"(.*\.)?tests?[._].+")
_TAKES_A_PATH = re.compile(r"git|e?grep|rg|ls|cat|find|diff|echo|mkdir|cd|rm")  # `ls test` has no subcommand


class Purpose(Enum):
    TESTS = auto()
    EXERCISES = auto()  # It runs the project's own code, which may be tests under any name.
    PREPARES = auto()  # It builds or generates what a later command needs.
    INSTALLS = auto()  # It changes things outside the tree, so it must never run in a temporary checkout.
    INSPECTS = auto()  # It only reads the code, as a linter does.


def purpose_of_scripts(scripts: Sequence[Script], *, starts_tests: bool) -> Purpose:
    """Judge a command by the scripts that it runs, outermost first."""
    name = scripts[0].name
    if _STYLE.search(name):
        return Purpose.INSPECTS
    if any(map(is_about_tests, scripts)) or (starts_tests and not _INSTALLING.search(name)):
        return Purpose.TESTS
    if _INSTALLING.search(name):
        return Purpose.INSTALLS
    return Purpose.PREPARES if _BUILDING.search(name) or scripts[0].kind == "build" else Purpose.EXERCISES


def is_about_tests(script: Script) -> bool:
    if _STYLE.search(script.name):
        return False
    return bool(_TESTS.search(script.name) or enclosing_test_folder(script.file))


def mentions_a_build(script: Script) -> bool:
    """Whether a script names a build tool anywhere, even in the default of a variable."""
    return any(is_one_of("builds", [word]) for word in set(re.findall(r"[\w+]+", script.text or "")))


def purpose_of_program(words: list[str]) -> Purpose:
    """Judge a command that has no launcher in front and runs no script."""
    program = program_name(words[0])
    subcommands = [] if _TAKES_A_PATH.fullmatch(program) else words[1:3]
    if is_one_of("linters", words):
        return Purpose.INSPECTS
    if _INSTALLING.search(" ".join(subcommands)):
        return Purpose.INSTALLS
    if is_one_of("tests", words):
        return Purpose.TESTS
    if is_one_of("builds", words) or program == "mkdir":
        return Purpose.PREPARES
    if _TEST_PROGRAM.fullmatch(program) or subcommands[:1] == ["test"]:
        return Purpose.TESTS
    if "/" in words[0] and not re.search(r"/\.?bin/", words[0]):
        return Purpose.TESTS if _TESTS.search(words[0]) else Purpose.EXERCISES
    is_inline_code = words[1:2] in (["-c"], ["-e"]) and is_one_of("interpreters", words)
    imports_tests = is_inline_code and re.search(r"(from|import|require\()\s*\S*test", words[-1])
    return Purpose.EXERCISES if imports_tests else Purpose.INSPECTS


def is_one_of(
    kind: Literal["interpreters", "tests", "builds", "linters", "wrappers"], words: list[str]
) -> bool:
    """Whether some ecosystem's `CommandRules` list this command under `kind`."""
    line = " ".join([program_name(words[0]), *words[1:]])
    patterns = filter(None, (getattr(ecosystem.commands, kind) for ecosystem in ECOSYSTEMS))
    return bool(re.match(f"({'|'.join(patterns)})( |$)", line))
