"""Commands are argument lists. They are written like shell commands, but no shell ever runs them."""

import re
import shlex
from typing import NamedTuple

TESTS_PLACEHOLDER = "{tests}"

_SETTING = re.compile(r"[A-Za-z_][A-Za-z0-9_]*=")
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
    """Raises ValueError, worded for the plan's author, where the command needs a shell."""
    if "\0" in command:
        raise ValueError("A command cannot hold a NUL character.")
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
    while words and _SETTING.match(words[0]):
        name, _, value = words.pop(0).partition("=")
        settings[name] = value
    if not words or not words[0]:
        raise ValueError("It names no program.")
    if advice_for_builtin := _SHELL_BUILTINS.get(words[0]):
        raise ValueError(f"`{words[0]}` needs a shell, and commands run without one. {advice_for_builtin}")
    return CommandLine(settings, words)


def program_name(word: str) -> str:
    """`/usr/bin/python3.12` and `Python.exe` are both `python`."""
    name = re.sub(r"\.(exe|cmd|bat)$", "", re.split(r"[/\\]", word)[-1].lower())
    return "python" if re.fullmatch(r"(python|pypy)[\d.]*|py", name) else name
