"""Adapt a command to an older tree, which lacks the tests that a phase added."""

import posixpath
import re

from keepcoding.domain.command_line import format_command, parse_command
from keepcoding.domain.paths import name_of
from keepcoding.ecosystems.commands import Launch, SuiteCommand, recognise
from keepcoding.ecosystems.paths import is_test_file, is_unparsed_test
from keepcoding.ecosystems.registry import ECOSYSTEMS, first_answer
from keepcoding.git.tree import Tree


def adapt_command(text: str, candidate: Tree, older: Tree) -> str | None:
    """Return the command without the tests that `older` lacks, or None if that leaves nothing to run."""
    command = recognise(text, older)
    line = parse_command(text)
    folder = command.launch.folder if command.launch and command.direct else line.folder
    if not command.defined or (command.launch and not _has_tests(command.launch, older)):
        return None
    if candidate.holds(folder) and not older.holds(folder):
        return None
    candidate, older = candidate.under(folder), older.under(folder)
    operands = _operands(command, line.argv)
    new = [word for word in operands if _is_new(word, candidate, older)]
    for each in ECOSYSTEMS:
        added = each.declared_tests(line.argv[0], candidate) - each.declared_tests(line.argv[0], older)
        new += added.intersection(operands)
    if not new:
        return text
    if not command.direct or not set(new) < _targets(command, operands, candidate):
        return None
    return format_command(line.settings, [word for word in line.argv if word not in new], line.folder)


def _targets(command: SuiteCommand, operands: list[str], files: Tree) -> set[str]:
    """Return the words that select tests. For an unknown runner, only test files count."""
    if command.launch:
        return set(command.launch.targets) - set(command.launch.runner.subcommands)
    named = (word for word in operands if command.runs_tests and word in files.entries)
    return {path for path in named if is_test_file(path) or is_unparsed_test(path)}


def _has_tests(launch: Launch, files: Tree) -> bool:
    """Return whether the tree has anything that this runner might run. In doubt, it has."""
    inside = files.under(launch.folder) if files.holds(launch.folder) else files
    paths = (path for path in inside.entries if path.endswith(launch.runner.suffixes))
    if any(launch.runner.has_tests_in_sources or re.search(r"(?i)test|spec|check", path) for path in paths):
        return True
    doctests = launch.doctests(files)
    return bool(doctests.options and doctests.affected_by(None))


def _operands(command: SuiteCommand, argv: list[str]) -> list[str]:
    """Return the words that may name tests. A launcher or a script is none, even if a new file has its name."""
    if command.scripts:
        return [word for word in argv[1:] if re.search(r"[./]", word)]
    if command.launch:
        return command.launch.arguments
    program = [posixpath.basename(argv[0])] if "/" in argv[0] else []  # It may be compiled from a test.
    return [*program, *argv[1:]]


def _is_new(word: str, candidate: Tree, older: Tree) -> bool:
    if (before := _locate(word, older)) is None:
        return _locate(word, candidate) is not None
    path, names = before
    return any(name.partition("[")[0] not in older.text(path) for name in names)


def _locate(word: str, files: Tree) -> tuple[str, list[str]] | None:
    """Return the file or folder that a word selects, and the names of the tests within it."""
    path, *names = word.split("::")
    path = posixpath.normpath(path)
    if re.search(r"[./]", word) and files.holds(path):
        return path, names
    if found_by_ecosystem := first_answer(each.locate_test(word, files) for each in ECOSYSTEMS):
        return found_by_ecosystem
    if classes := re.findall(r"\b\w+(?:Tests?|Spec)\b", word):  # as in `-Dtest=CartTest`
        named = (each for each in files.entries if name_of(each).partition(".")[0] in classes)
        if found := next((each for each in named if is_test_file(each) or is_unparsed_test(each)), None):
            return found, []
    similar = (each for each in files.entries if each.startswith(f"{path}/") or f"/{path}." in f"/{each}")
    return (path, []) if any(map(is_test_file, similar)) else None
