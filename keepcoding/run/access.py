"""Work out the commands that the agent of a step is allowed to run."""

from keepcoding.agents.hosts import Access
from keepcoding.domain.command_line import TESTS_PLACEHOLDER, split_folder
from keepcoding.domain.plan import Contract, Phase
from keepcoding.run.settings import Settings

_READING = ("git status", "git diff", "git log")


def read_only() -> Access:
    return Access(commands=[*_READING, "keep-coding plan schema"])


def for_phase(phase: Phase, contract: Contract, settings: Settings) -> Access:
    selective = (contract.command_template or "").partition(TESTS_PLACEHOLDER)[0]
    planned = [*phase.acceptance_commands, *contract.full_suite, selective]
    commands = []
    for folder, command in map(split_folder, planned):  # a host judges each part of a line by itself
        commands += [f"cd {folder}", command] if folder else [command]
    ours = "keep-coding checkpoint --dry-run"
    return Access(edits=True, commands=[*commands, *settings.allowed_commands, *_READING, ours])
