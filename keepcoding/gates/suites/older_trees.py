"""Fit a command to a tree that lacks the tests which the phase added."""

import posixpath
import re

from keepcoding.domain.command_line import parse_command
from keepcoding.gates.suites.commands import recognise, written_out
from keepcoding.gates.suites.tree_files import TreeFiles
from keepcoding.semantic.paths import is_test_file


def fitted(text: str, candidate: TreeFiles, older: TreeFiles) -> str | None:
    """The command less the tests that `older` does not have. None where nothing is left for it to run."""
    command = recognise(text, older)
    if not command.defined or (command.runner and not _has_tests(command.runner.suffixes, older)):
        return None
    line = parse_command(text)
    program = (
        [posixpath.basename(line.argv[0])] if "/" in line.argv[0] else []
    )  # compiled from a test, perhaps
    new = [word for word in [*program, *line.argv[1:]] if _is_new(word, candidate, older)]
    if not new:
        return text
    if command.launch is None or not command.direct:
        return None
    targets = command.launch.targets
    left = [word for word in targets if word not in (*new, "discover")]
    if not left or not set(new) <= set(targets):
        return None
    return written_out(line.settings, [word for word in line.argv if word not in new])


def _has_tests(suffixes: tuple[str, ...], files: TreeFiles) -> bool:
    """A file of any name can be a test, if it is named on the command line or holds its own tests."""
    return any(
        path.endswith(suffixes) and re.search(r"test|spec|check|\.rs$", path, re.I) for path in files.entries
    )


def _is_new(word: str, candidate: TreeFiles, older: TreeFiles) -> bool:
    path, *names = word.split("::")
    path = posixpath.normpath(path.removesuffix("/..."))
    if not candidate.holds(path) and not older.holds(path):
        path, names = _spelt_otherwise(path, candidate)
    if not older.holds(path):
        return candidate.holds(path)
    return any(name.partition("[")[0] not in older.text(path) for name in names)


def _spelt_otherwise(word: str, files: TreeFiles) -> tuple[str, list[str]]:
    """unittest takes dotted names, and other runners the stem of a file."""
    parts = word.split(".")
    for count in range(len(parts), 0, -1):
        if (path := "/".join(parts[:count]) + ".py") in files.entries:
            return path, parts[count:]
    stems = (path for path in files.entries if f"/{word}." in path and is_test_file(path))
    return next(stems, word), []
