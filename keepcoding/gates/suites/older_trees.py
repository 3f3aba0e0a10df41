"""Fit a command to a tree that lacks the tests which the phase added."""

import posixpath
import re

from keepcoding.domain.command_line import format_command, parse_command
from keepcoding.ecosystems.commands import Launch, SuiteCommand, recognise
from keepcoding.ecosystems.paths import is_test_file, is_test_of_another_language
from keepcoding.ecosystems.registry import ECOSYSTEMS, first_answer
from keepcoding.execution.ignored_files import bare_name
from keepcoding.git.tree import Tree


def fitted(text: str, candidate: Tree, older: Tree) -> str | None:
    """The command less the tests that `older` does not have. None where nothing is left for it to run."""
    command = recognise(text, older)
    if not command.defined or (command.launch and not _has_tests(command.launch, older)):
        return None
    line = parse_command(text)
    operands = _operands(command, line.argv)
    new = [word for word in operands if _is_new(word, candidate, older)]
    for ecosystem in ECOSYSTEMS:
        declared, declared_before = (
            ecosystem.declared_tests(line.argv[0], tree) for tree in (candidate, older)
        )
        new += (declared - declared_before).intersection(operands)
    if not new:
        return text
    if not command.direct or not set(new) < _targets(command, operands, candidate):
        return None
    return format_command(line.settings, [word for word in line.argv if word not in new])


def _targets(command: SuiteCommand, operands: list[str], files: Tree) -> set[str]:
    """Of a runner that we do not know, only the test files that it names."""
    if command.launch:
        return set(command.launch.targets) - set(command.launch.runner.subcommands)
    named = (word for word in operands if command.runs_tests and word in files.entries)
    return {path for path in named if is_test_file(path) or is_test_of_another_language(path)}


def _has_tests(launch: Launch, files: Tree) -> bool:
    """A file of any name can be a test, if it is named on the command line or holds its own tests."""
    paths = (path for path in files.entries if path.endswith(launch.runner.suffixes))
    if any(launch.runner.has_tests_in_sources or re.search(r"(?i)test|spec|check", path) for path in paths):
        return True
    doctests = launch.doctests(files)
    return bool(doctests.options and doctests.affected_by(None))


def _operands(command: SuiteCommand, argv: list[str]) -> list[str]:
    """The words that may name tests. A new file called `pytest.py` or `test` must not take a command away."""
    if command.scripts:
        return [word for word in argv[1:] if re.search(r"[./]", word)]
    if command.launch:
        return command.launch.arguments
    program = [posixpath.basename(argv[0])] if "/" in argv[0] else []  # compiled from a test, perhaps
    return [*program, *argv[1:]]


def _is_new(word: str, candidate: Tree, older: Tree) -> bool:
    if (before := _meaning_of(word, older)) is None:
        return _meaning_of(word, candidate) is not None
    path, names = before
    return any(name.partition("[")[0] not in older.text(path) for name in names)


def _meaning_of(word: str, files: Tree) -> tuple[str, list[str]] | None:
    """The file or folder that a word names, and the names within that. Each runner has its own spelling."""
    path, *names = word.split("::")
    path = posixpath.normpath(path)
    if re.search(r"[./]", word) and files.holds(path):
        return path, names
    if found_by_ecosystem := first_answer(each.locate_test(word, files) for each in ECOSYSTEMS):
        return found_by_ecosystem
    if classes := re.findall(r"\b\w+(?:Tests?|Spec)\b", word):  # as in `-Dtest=CartTest`
        named = (each for each in files.entries if bare_name(each) in classes)
        if found := next(filter(is_test_of_another_language, named), None):
            return found, []
    alike = (each for each in files.entries if each.startswith(f"{path}/") or f"/{path}." in f"/{each}")
    return (path, []) if any(map(is_test_file, alike)) else None
