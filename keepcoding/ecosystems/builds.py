"""Find what must be configured and built before a test command, where the plan does not see to it."""

from collections.abc import Collection, Iterator, Sequence

from keepcoding.domain.command_line import in_folder
from keepcoding.domain.paths import folders_above, is_inside
from keepcoding.ecosystems.base import CheckoutNeeds, SubProject
from keepcoding.ecosystems.commands import SuiteCommand
from keepcoding.ecosystems.purposes import Purpose
from keepcoding.ecosystems.registry import ECOSYSTEMS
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


def default_build(files: Tree, folder: str) -> str | None:
    """Guess the build of a folder, or else of the nearest one above it."""
    builds = (
        in_folder(place, build)
        for place in (folder, *folders_above(folder))
        for each in ECOSYSTEMS
        if (build := each.build_command(files.under(place)))
    )
    return next(builds, None)


def package_builds(commands: Sequence[SuiteCommand], files: Tree, changed: Collection[str]) -> list[str]:
    """Return the builds of the changed packages that these commands import. Their old output would hide a change."""
    folders = {folder for command in commands for folder in command.folders if folder}
    projects = [project for each in ECOSYSTEMS for project in each.projects(files)] if folders else []
    by_name = {project.name: project for project in projects}
    seen: set[str] = set()

    def needed_by(project: SubProject) -> Iterator[SubProject]:
        for name in project.needs:
            if name in by_name and name not in seen:
                seen.add(name)
                yield from (*needed_by(by_name[name]), by_name[name])

    needed = [each for project in projects if project.folder in folders for each in needed_by(project)]
    return [
        each.build for each in needed if each.build and any(is_inside(path, each.folder) for path in changed)
    ]
