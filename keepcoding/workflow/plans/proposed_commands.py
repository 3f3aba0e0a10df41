"""Propose the commands for a new plan: those of the repository's last job, and then those that its files suggest."""

from typing import Any

from keepcoding.domain.command_line import TESTS_PLACEHOLDER
from keepcoding.domain.plan import Plan
from keepcoding.ecosystems.commands import SuiteCommand, recognise
from keepcoding.ecosystems.detection import suites_in
from keepcoding.git.repository import Repository
from keepcoding.git.snapshots import snapshot
from keepcoding.git.tree import Tree
from keepcoding.workflow.verify.proof import Proof, UnreadableError

_MAX_PLANS = 100


def proposed_tests(repo: Repository) -> dict[str, Any]:
    """Return the `selectiveTests` of a contract, or an empty dictionary if no test command is known."""
    files = Tree(repo, snapshot(repo))
    last = _last_plan(repo)
    commands = _suite_of(last, files) if last else []
    folders = {folder for each in commands for folder in each.folders}
    for suite in suites_in(files):
        if suite.folder not in folders and not suite.is_run_by(commands, files):
            commands.append(suite.command)
        folders.add(suite.folder)
    if not commands:
        return {}
    template = last.contract.command_template if last else None
    if not (template and _still_works(recognise(template, files), files)):
        template = _template_for(commands)
    return {
        **({"commandTemplate": template} if template else {}),
        "fullSuiteCommands": [each.text for each in commands],
    }


def _last_plan(repo: Repository) -> Plan | None:
    """Read the plan that was committed last, which a clone has too."""
    proof = Proof(repo, head) if (head := repo.head()) else None
    if proof is None or not proof.plan_paths:
        return None
    newest = proof.plan_paths[-_MAX_PLANS:]  # Their folders are named by date.
    added = repo.fields("log", "-1", "-z", "--format=", "--name-only", "--diff-filter=A", "--", *newest)
    try:
        return max(map(proof.plan, added), key=lambda each: each.version).plan if added else None
    except UnreadableError:
        return None


def _suite_of(plan: Plan, files: Tree) -> list[SuiteCommand]:
    """Return a plan's full suite. Without one, start the runners of its phases on all of their tests."""
    texts = list(plan.contract.full_suite)
    phases = [] if texts else [text for phase in plan.phases for text in phase.acceptance_commands]
    for command in (recognise(text, files) for text in phases):
        launch = command.launch
        if launch and command.direct and launch.is_reusable and launch.runner.runs_any_file:
            texts.append(launch.command_for(launch.runner.whole_suite(files.under(launch.folder))))
        elif command.runs_tests and not (launch and launch.needs_build):
            texts.append(command.text)
    commands = (recognise(text, files) for text in dict.fromkeys(texts))
    return [each for each in commands if _still_works(each, files)]


def _still_works(command: SuiteCommand, files: Tree) -> bool:
    is_there = (files.holds(each) or (files.repo.root / each).is_dir() for each in command.folders)
    return command.defined and all(is_there)


def _template_for(commands: list[SuiteCommand]) -> str | None:
    """One template cannot serve several folders. Without one, the gates start each folder's own runner."""
    launches = [launch for each in commands for launch in each.launches]
    if len(launches) != 1 or len(commands) != 1:
        return None
    (launch,) = launches
    if not (launch.is_reusable and launch.runner.selects_files and launch.runner.runs_any_file):
        return None
    return f"{launch.command_for([])} {TESTS_PLACEHOLDER}"
