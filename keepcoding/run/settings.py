"""What the user asked of a run: which agent, and within which limits."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from keepcoding.agents.hosts import HEADLESS_HOSTS
from keepcoding.agents.launch import Agent
from keepcoding.domain.command_line import parse_command
from keepcoding.domain.errors import PrerequisiteError, UsageError
from keepcoding.domain.text import one_line
from keepcoding.integrations import hosts

_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?) *(s|m|min|h)")
_UNIT_SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600}
_CHOICES = f"Name one of {', '.join(HEADLESS_HOSTS)} with --host, or any program with --agent COMMAND."


@dataclass(frozen=True)
class Settings:
    agent: Agent
    jobs: int
    idle_seconds: float
    review: bool
    allowed_commands: Sequence[str]
    max_seconds: float | None
    max_cost_usd: float | None
    max_tokens: int | None

    def __post_init__(self) -> None:
        if self.max_cost_usd is None:
            return
        if not 0 < self.max_cost_usd < float("inf"):
            raise UsageError("usage", "--max-cost-usd must be more than 0.", "Give dollars, such as 20.")
        if self.agent.host and not self.agent.host.reports_cost:
            message = f"{self.agent.title} does not report its cost, so --max-cost-usd could not hold."
            raise UsageError("usage", message, "Use --max-tokens or --max-time.")


def seconds_in(text: str, option: str) -> float:
    found = _DURATION.fullmatch(text.strip().lower())
    if not found or not float(found[1]):
        message = f"`{one_line(text)}` is not a time for {option}."
        raise UsageError("usage", message, "Give a number and a unit, such as 90s, 45m or 8h.")
    return float(found[1]) * _UNIT_SECONDS[found[2]]


def choose_agent(
    host: str | None, command: str | None, arguments: list[str], here: Path, root: Path
) -> Agent:
    if host is not None and command is not None:
        raise UsageError("usage", "--host and --agent cannot be combined.", "Give one of them.")
    if command is not None:
        agent = _command_agent(command, arguments, here)
    elif host is not None:
        (named,) = hosts.named([host])
        if named.name not in HEADLESS_HOSTS:
            raise UsageError("unknown-host", f"`run` cannot start {named.title}.", _CHOICES)
        agent = Agent(named.name, arguments)
    elif installed := [each.name for each in HEADLESS_HOSTS.values() if shutil.which(each.program)]:
        # A host that has settings is one that the user has at least opened.
        in_use = (name for name in installed if hosts.HOSTS[name].has_settings(root))
        agent = Agent(next(in_use, installed[0]), arguments)
    else:
        programs = ", ".join(each.program for each in HEADLESS_HOSTS.values())
        raise PrerequisiteError("no-host", f"No agent was found: none of {programs} is on PATH.", _CHOICES)
    agent.require_installed()
    return agent


def _command_agent(command: str, arguments: list[str], here: Path) -> Agent:
    """The agent starts in other folders, so its program and its script are named by their whole paths."""
    try:
        line = parse_command(command)
        if line.folder:
            raise ValueError("The agent always starts in the step's work tree, so it takes no `cd`.")
    except ValueError as error:
        hint = "Name one program with its arguments, or write `sh -c '…'`."
        raise UsageError("usage", f"--agent cannot be run. {str(error).partition('. ')[0]}", hint) from None
    words = list(map(os.path.expanduser, line.argv))
    for place, word in enumerate(words[:2]):
        if (place or "/" in word) and os.path.isfile(here / word):
            words[place] = os.path.abspath(here / word)
    return Agent(None, [*words, *arguments], line.settings)
