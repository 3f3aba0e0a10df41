"""Commands are argument lists. They are written like shell commands, but no shell ever runs them."""

import re
import shlex
from typing import NamedTuple

from keepcoding.domain.paths import resolve
from keepcoding.domain.shell import is_assignment

TESTS_PLACEHOLDER = "{tests}"
JUNIT_VARIABLE = "KEEP_CODING_JUNIT"

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*\"""", re.DOTALL)
_CD = re.compile(rf"cd[ \t]+(?:--[ \t]+)?((?:{_QUOTED.pattern}|[^\s'\"\\;&|<>`$])+)\s*&&\s*", re.DOTALL)
_OUTSIDE = r"/|~|[A-Za-z]:|\.\.(/|$)"
_SPLIT_IT = "List each command by itself; they run in order and each must pass."
_SHELL_SYNTAX = (
    (r"&&|;|\n", _SPLIT_IT),
    (r"\|\|", "A command must be able to fail: keep the part before it."),
    (r"[|<>&]", "Output is captured for you, so drop it; or put the pipeline in a script and name that."),
    (r"`|\$[({A-Za-z_]", "Write the value out, or put the command in a script and name that."),
)
_SHELL_BUILTINS = {
    "cd": "Write `cd DIR && COMMAND` as one command; the next one starts at the root again.",
    "source": "The project's .venv and node_modules/.bin are on PATH already.",
    ".": "The project's .venv and node_modules/.bin are on PATH already.",
    "export": "Put NAME=value in front of the command instead.",
    "!": "Put the check in a script and name that.",
}


class CommandLine(NamedTuple):
    settings: dict[str, str]  # from leading NAME=value words
    argv: list[str]
    folder: str = ""  # from a leading `cd DIR &&`, as a path from the root

    @property
    def junit(self) -> str:
        """Return the file, folder or glob, from the root, where the command writes JUnit XML, or ""."""
        path = self.settings.get(JUNIT_VARIABLE, "").strip().replace("\\", "/")
        return path and (resolve(self.folder, path) or "*.xml")

    @property
    def paths(self) -> list[str]:
        """Return each word as the path from the root that it would name."""
        return [resolve(self.folder, word.partition("::")[0]) for word in self.argv]


def parse_command(command: str) -> CommandLine:
    """Raise ValueError, with advice for the plan's author, if the command needs a shell."""
    if "\0" in command:
        raise ValueError("A command cannot contain a NUL character.")
    folder, command = split_folder(command)
    unquoted = _QUOTED.sub("_", command)
    for syntax, advice in _SHELL_SYNTAX:
        if found := re.search(syntax, unquoted):
            shown = "A line break" if found[0] == "\n" else f"`{found[0]}`"
            raise ValueError(f"{shown} needs a shell, and commands run without one. {advice}")
    if "\N{NO-BREAK SPACE}" in unquoted:
        raise ValueError(
            "It has a no-break space, as pasted text may. Use an ordinary space, or quote the word."
        )
    try:
        words = _split_words(command)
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
    line = CommandLine(settings, words, folder)
    if re.match(_OUTSIDE, line.junit):
        raise ValueError(f"The report `{line.junit}` lies outside the repository. Write a path inside it.")
    return line


def _split_words(text: str) -> list[str]:
    """Split as a shell does, but keep a backslash that escapes nothing, as in `tests\\test_a.py`."""

    def doubled(found: re.Match[str]) -> str:
        return f"\\{found[0]}" if re.fullmatch(r"\\[\w.]", found[0]) else found[0]

    return shlex.split(_QUOTED.sub(doubled, text))


def split_folder(command: str) -> tuple[str, str]:
    """Return the folder of `cd DIR && COMMAND`, with or without brackets, and the rest as it is written."""
    folder, command = "", command.strip()
    if command.startswith("(") and command.endswith(")"):
        command = command[1:-1].strip()
    position = 0
    while found := _CD.match(command, position):
        folder, position = resolve(folder, _split_words(found[1])[0].replace("\\", "/")), found.end()
    if re.match(_OUTSIDE, folder):
        raise ValueError(f"The folder `{folder}` leaves the repository. Write a path from its root.")
    return folder, command[position:]


def in_folder(folder: str, command: str) -> str:
    """Return the command that runs in a folder of the repository."""
    return f"cd {shlex.quote(folder)} && {command}" if folder else command


def format_settings(settings: dict[str, str]) -> list[str]:
    return [f"{name}={shlex.quote(value)}" for name, value in settings.items()]


def format_command(settings: dict[str, str], words: list[str], folder: str = "") -> str:
    """Return the text that `parse_command` reads as these variables, words and folder."""
    return in_folder(folder, " ".join([*format_settings(settings), shlex.join(words)]))
