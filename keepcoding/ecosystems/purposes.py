"""What a command is for, where it comes down to no runner that we know. Only names can tell."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from keepcoding.domain.shell import program_name
from keepcoding.ecosystems.launchers import unwrapped
from keepcoding.ecosystems.scripts import PACKAGE_MANAGERS, Script

_TESTS = re.compile(r"test|spec(?!i)|check|verif|accept|smoke|e2e|\bci\b", re.IGNORECASE)
_TEST_FOLDER = re.compile(r"(^|/)tests?/")
_STYLE = re.compile(r"lint|format|fmt|style|type", re.IGNORECASE)
_INSTALLING = re.compile(r"install|\b(sync|ci|develop|clean|deploy|publish)\b", re.IGNORECASE)
_BUILDING = re.compile(r"build|compile|gen|make|configure|setup|bundle|\b(all|dist)\b", re.IGNORECASE)
_BUILD_TOOL = re.compile(
    r"(g?cc|[cg]\+\+|clang(\+\+)?)(-\d+)?|g?make|cmake|ninja|meson|tsc|rustc|javac|mkdir"
)
_OTHER_RUNNER = re.compile(
    r"(ts-)?mocha|ava|tape?|uvu|lab|qunit|jasmine|karma|cypress|bats|rspec|phpunit|pest|prove|busted"
    r"|tox|nox|nose2|nosetests|trial|behave|doctest|(.*\.)?tests?[._].+"
)
_TAKES_A_PATH = re.compile(r"git|e?grep|rg|ls|cat|find|diff|echo|mkdir|cd|rm|ruff|black|mypy|eslint|prettier")


class Purpose(Enum):
    TESTS = auto()
    EXERCISES = auto()  # runs the project's own code, which may be its tests under any name
    PREPARES = auto()  # builds or generates what a later command needs
    INSTALLS = auto()  # changes things outside the tree, so it must never run in a temporary checkout
    INSPECTS = auto()  # a linter, say, which may well dislike the tests as they stood


def purpose_of(words: list[str], scripts: Sequence[Script]) -> Purpose:
    """`words` has no launcher in front; `scripts` are those that it runs, outermost first."""
    if not scripts:
        return _purpose_of_program(words)
    name = scripts[0].name
    if _STYLE.search(name):
        return Purpose.INSPECTS
    if any(map(is_about_tests, scripts)) or (count_test_programs(scripts) and not _INSTALLING.search(name)):
        return Purpose.TESTS
    if _INSTALLING.search(name):
        return Purpose.INSTALLS
    return Purpose.PREPARES if _BUILDING.search(name) or "make" in words[0] else Purpose.EXERCISES


def is_about_tests(script: Script) -> bool:
    if _STYLE.search(script.name):
        return False
    return bool(_TESTS.search(script.name) or _TEST_FOLDER.search(script.file))


def count_test_programs(scripts: Sequence[Script]) -> int:
    """How many of the things that these scripts start seem to be tests."""
    programs = [unwrapped(command) for script in scripts for command in script.commands()]
    others = [words for words in programs if words[0] not in (*PACKAGE_MANAGERS, "make", "go", "cargo")]
    interpreted = [script for script in scripts if script.text == "" and is_about_tests(script)]
    return len(interpreted) + [*map(_purpose_of_program, others)].count(Purpose.TESTS)


def _purpose_of_program(words: list[str]) -> Purpose:
    program = program_name(words[0])
    if _INSTALLING.search(" ".join(words[1:3])) and not _TAKES_A_PATH.fullmatch(program):
        return Purpose.INSTALLS
    if program == "tsc" and "--noEmit" in words:
        return Purpose.INSPECTS
    if _BUILD_TOOL.fullmatch(program):
        return Purpose.TESTS if _builds_and_tests(program, words) else Purpose.PREPARES
    if _OTHER_RUNNER.fullmatch(program) or (words[1:2] == ["test"] and not _TAKES_A_PATH.fullmatch(program)):
        return Purpose.TESTS
    if "/" in words[0] and not re.search(r"/\.?bin/", words[0]):
        return Purpose.TESTS if _TESTS.search(words[0]) else Purpose.EXERCISES
    is_inline_code = program in ("python", "node") and words[1:2] in (["-c"], ["-e"])
    imports_tests = re.search(r"(from|import|require\()\s*\S*test", words[-1])
    return Purpose.EXERCISES if is_inline_code and imports_tests else Purpose.INSPECTS


def _builds_and_tests(program: str, words: list[str]) -> bool:
    if program == "meson":
        return words[1:2] == ["test"]
    names_a_target = words[-2:-1] == ["--target"] or (program == "ninja" and words[-2:-1] != ["-C"])
    return names_a_target and words[-1] in ("test", "check")
