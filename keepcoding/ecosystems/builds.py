"""Find what must be configured and built before a test command, where the plan does not see to it."""

from collections.abc import Collection, Sequence

from keepcoding.ecosystems.base import CheckoutNeeds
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
    """Ask every ecosystem how to configure a new checkout for these commands."""
    planned = " ".join(command.text for command in commands)
    scripts = (script.text or "" for command in commands for script in command.scripts)
    needs = CheckoutNeeds(planned, " ".join([planned, *scripts]), configured, copied)
    return [step for each in ECOSYSTEMS for step in each.setup_commands(files, needs)]


def default_build(files: Tree) -> str | None:
    return first_answer(each.build_command(files) for each in ECOSYSTEMS)
