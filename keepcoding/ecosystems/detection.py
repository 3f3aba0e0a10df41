"""Guess from a project's files which command runs its tests."""

from collections.abc import Iterator
from pathlib import Path

from keepcoding.domain.command_line import TESTS_PLACEHOLDER
from keepcoding.ecosystems.commands import recognise
from keepcoding.ecosystems.paths import is_test_file
from keepcoding.ecosystems.registry import ECOSYSTEMS, ecosystem_of
from keepcoding.git.repository import Repository
from keepcoding.git.snapshots import snapshot
from keepcoding.git.tree import Tree

_MAX_SAMPLES = 20


def detect(root: Path) -> tuple[str, str | None] | None:
    """Return the command for the full suite, and one with `{tests}` if the runner can be given files."""
    repo = Repository.at(root)
    files = Tree(repo, snapshot(repo))
    for command in likely_commands(files):
        launch = recognise(command, files).launch
        if launch and launch.is_reusable and launch.runner.selects_files and launch.runner.runs_any_file:
            return command, f"{launch.command_for([])} {TESTS_PLACEHOLDER}"
        return command, None
    return None


def likely_commands(files: Tree) -> Iterator[str]:
    """Yield a full-suite command for each ecosystem that has one here, the one with the most tests first."""
    tests: dict[object, list[str]] = {ecosystem: [] for ecosystem in ECOSYSTEMS}
    for path in filter(is_test_file, files.entries):
        tests[ecosystem_of(path)].append(path)
    for ecosystem in sorted(ECOSYSTEMS, key=lambda each: -len(tests[each])):
        if command := ecosystem.suite_command(files, tests[ecosystem][:_MAX_SAMPLES]):
            yield command
