"""Find what must be configured and built before a test command, where the plan does not see to it."""

from collections.abc import Collection, Sequence

from keepcoding.ecosystems.commands import SuiteCommand
from keepcoding.ecosystems.purposes import Purpose
from keepcoding.ecosystems.registry import ECOSYSTEMS, first_answer
from keepcoding.git.tree import Tree


def builds_before(
    command: SuiteCommand, full_suite: Sequence[SuiteCommand], preparation: Sequence[str]
) -> list[str]:
    """Return the builds that a command needs. `preparation` may build only the tests of its own phase."""
    texts = [each.text for each in full_suite]
    earlier = full_suite[: texts.index(command.text)] if command.text in texts else []
    planned = [each.text for each in earlier if each.purpose is Purpose.PREPARES]
    if planned or not (command.launch and command.launch.needs_build):
        return planned
    return list(filter(None, map(command.launch.runner.widen_build, preparation)))


def setup_commands(
    commands: Sequence[SuiteCommand], files: Tree, configured: Sequence[str], copied: Collection[str]
) -> list[str]:
    """Return the commands that configure a new checkout as the work tree was configured.

    `configured` are the work tree's build folders, and `copied` the ignored files that the checkout gets.
    """
    return [step for each in ECOSYSTEMS for step in each.setup_commands(commands, files, configured, copied)]


def default_build(files: Tree) -> str | None:
    return first_answer(each.build_command(files) for each in ECOSYSTEMS)
