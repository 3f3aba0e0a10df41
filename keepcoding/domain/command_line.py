"""Commands are argument lists. They are written like shell commands, but no shell ever runs them."""

import re
import shlex
from typing import NamedTuple

from keepcoding.domain.shell import is_assignment

TESTS_PLACEHOLDER = "{tests}"

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*\"""", re.DOTALL)
_SPLIT_IT = "List each command by itself; they run in order and each must pass."
_SHELL_SYNTAX = (
    (r"&&|;|\n", _SPLIT_IT),
    (r"\|\|", "A command must be able to fail: keep the part before it."),
    (r"[|<>&]", "Output is captured for you, so drop it; or put the pipeline in a script and name that."),
    (r"`|\$[({A-Za-z_]", "Write the value out, or put the command in a script and name that."),
)
_SHELL_BUILTINS = {
    "cd": "Commands run at the root; use the tool's own option, such as `make -C` or `npm --prefix`.",
    "source": "The project's .venv and node_modules/.bin are on PATH already.",
    ".": "The project's .venv and node_modules/.bin are on PATH already.",
    "export": "Put NAME=value in front of the command instead.",
    "!": "Put the check in a script and name that.",
}


class CommandLine(NamedTuple):
    settings: dict[str, str]  # from leading NAME=value words
    argv: list[str]


def parse_command(command: str) -> CommandLine:
    """Raise ValueError, with advice for the plan's author, if the command needs a shell."""
    if "\0" in command:
        raise ValueError("A command cannot contain a NUL character.")
    unquoted = _QUOTED.sub("_", command.strip())
    for syntax, advice in _SHELL_SYNTAX:
        if found := re.search(syntax, unquoted):
            shown = "A line break" if found[0] == "\n" else f"`{found[0]}`"
            raise ValueError(f"{shown} needs a shell, and commands run without one. {advice}")
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise ValueError(f"{error}. Check the quotes and backslashes.") from None
    settings = {}
    while words and is_assignment(words[0]):
        name, _, value = words.pop(0).partition("=")
        settings[name] = value
    if not words or not words[0]:
        raise ValueError("It names no program.")
    if advice_for_builtin := _SHELL_BUILTINS.get(words[0]):
        raise ValueError(f"`{words[0]}` needs a shell, and commands run without one. {advice_for_builtin}")
    return CommandLine(settings, words)


def format_command(settings: dict[str, str], words: list[str]) -> str:
    """Return the text that `parse_command` reads as these variables and words."""
    assignments = [f"{name}={shlex.quote(value)}" for name, value in settings.items()]
    return " ".join([*assignments, shlex.join(words)])
