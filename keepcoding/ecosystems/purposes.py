"""Guess from its names what a command is for, when it starts no runner that we know."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import Literal

from keepcoding.domain.paths import enclosing_test_folder
from keepcoding.domain.shell import program_name
from keepcoding.ecosystems.paths import is_test_file
from keepcoding.ecosystems.registry import ECOSYSTEMS
from keepcoding.ecosystems.scripts import Script

_TESTS = re.compile(r"test|spec(?!i)|check|verif|accept|smoke|e2e|\bci\b", re.IGNORECASE)
_STYLE = re.compile(r"lint|(?<![a-z])(format|fmt|style|type)(s|check|ting)?(?![a-z])|fmt$", re.IGNORECASE)
_INSTALLING = re.compile(r"install|\b(sync|ci|develop|clean|deploy|publish)\b", re.IGNORECASE)
_INSTALLS = frozenset(("install", "--install", "sync", "develop", "deploy", "publish"))
_BUILDING = re.compile(r"build|compile|gen|make|configure|setup|bundle|\b(all|dist)\b", re.IGNORECASE)
_TEST_PROGRAM = re.compile(r"(.*\.)?tests?[._].+")
_TEST_TASK = re.compile(r"(.*:)?(tests?|verify|spec)")  # as in `mvn clean test`
_LINTER = re.compile(r"[\w-]*(lint|fmt|format|tidy)[\w-]*|shellcheck|cppcheck|typos|vale|pre-commit|prek")
_READS_FILES = re.compile(
    r"git|[ef]?grep|rg|ls|cat|find|echo|cd|rm|test|\[|true|false|head|tail|wc|stat|sleep"
)


class Purpose(Enum):
    TESTS = auto()
    EXERCISES = auto()  # It may run tests under any name. Every command that we do not know is one of these.
    PREPARES = auto()  # It builds or generates what a later command needs.
    INSTALLS = auto()  # It changes things outside the tree, so it must never run in a temporary checkout.
    INSPECTS = auto()  # It only reads the code, as a linter does.


def purpose_of_scripts(scripts: Sequence[Script], *, starts_tests: bool) -> Purpose:
    """Judge a command by the scripts that it runs, outermost first."""
    name = scripts[0].name
    if _is_about_style(scripts[0]):
        return Purpose.INSPECTS
    if any(map(is_about_tests, scripts)) or (starts_tests and not _INSTALLING.search(name)):
        return Purpose.TESTS
    if _INSTALLING.search(name):
        return Purpose.INSTALLS
    return Purpose.PREPARES if _BUILDING.search(name) or scripts[0].kind == "build" else Purpose.EXERCISES


def _is_about_style(script: Script) -> bool:
    """`test_format.py` is a test, and `sh -c` has no name but its own text."""
    is_inline = script.kind == "file" and not script.file
    return bool(_STYLE.search(script.name)) and not is_inline and not is_test_file(script.file)


def is_about_tests(script: Script) -> bool:
    if _is_about_style(script):
        return False
    return bool(_TESTS.search(script.name) or enclosing_test_folder(script.file))


def mentions_a_build(script: Script) -> bool:
    """Return whether a script names a build tool anywhere, even in the default of a variable."""
    return any(is_one_of("builds", [word]) for word in set(re.findall(r"[\w+]+", script.text or "")))


def purpose_of_program(words: list[str]) -> Purpose:
    """Judge a command that has no launcher in front and runs no script."""
    program = program_name(words[0])
    if _READS_FILES.fullmatch(words[0]) or is_one_of("linters", words):
        return Purpose.INSPECTS
    if program == "mkdir":
        return Purpose.PREPARES
    subcommands = [word for word in words[1:] if re.fullmatch(r"[\w:][\w:-]*", word)]
    if "/" not in words[0] and any(map(_LINTER.fullmatch, [program, *words[1:2]])):
        return Purpose.INSPECTS
    if _INSTALLS.intersection(words[1:]) or words[1:] in (["ci"], ["clean"]) or words[:2] == ["npm", "ci"]:
        return Purpose.INSTALLS
    if is_one_of("tests", words):
        return Purpose.TESTS
    if is_one_of("builds", words):
        return Purpose.PREPARES
    if _TEST_PROGRAM.fullmatch(program) or any(map(_TEST_TASK.fullmatch, subcommands)):
        return Purpose.TESTS
    is_own_program = "/" in words[0] and not re.search(r"/\.?bin/", words[0])
    return Purpose.TESTS if is_own_program and _TESTS.search(words[0]) else Purpose.EXERCISES


def is_one_of(
    kind: Literal["interpreters", "tests", "builds", "linters", "wrappers"], words: list[str]
) -> bool:
    """Return whether some ecosystem's `CommandRules` list this command under `kind`."""
    line = " ".join([program_name(words[0]), *words[1:]])
    patterns = filter(None, (getattr(ecosystem.commands, kind) for ecosystem in ECOSYSTEMS))
    return bool(re.match(f"({'|'.join(patterns)})( |$)", line))
