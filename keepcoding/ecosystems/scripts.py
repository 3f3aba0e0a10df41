"""A script of the project that a command runs: a shell script, a package script or a build target."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Literal, NamedTuple

from keepcoding.domain.launchers import skip_options
from keepcoding.domain.paths import name_of, resolve
from keepcoding.domain.shell import SHELLS, Command, split

if TYPE_CHECKING:
    from keepcoding.git.tree import Tree

FOLDER_OPTIONS = "--prefix -C --cwd --dir --directory"


class Script(NamedTuple):
    file: str  # empty if no tracked file has it, as with `sh -c`
    name: str  # of the target, or of the file
    text: str | None  # its shell commands: empty if we cannot read them, None if the tree does not define it
    folder: str = ""  # where it starts
    kind: Literal["file", "package", "build"] = "file"
    launcher: tuple[str, ...] = ()  # the words that would give another command the same environment
    variables: tuple[tuple[str, str], ...] = ()  # They switch off the cache of the tool that runs it.

    def commands(self) -> list[Command]:
        return [each for each in split(self.text or "") if each.words and not each.is_substituted]


def shell_script(program: str, words: list[str], folder: str, files: Tree) -> Script | None:
    """Return the shell script that a command runs, which is known by its shell, its suffix or its first line."""
    operands = words
    if program in SHELLS:
        options = " ".join(word for word in words if re.fullmatch(r"-[a-z]*o", word))  # as in `-eo pipefail`
        operands = skip_options(words[1:], options)
        if operands and any(re.fullmatch(r"-\w*c\w*", word) for word in words[: -len(operands)]):
            return Script("", operands[0], operands[0], folder)
    path = resolve(folder, operands[0]) if operands else ""
    is_shell_script = program in SHELLS or path.endswith(".sh")
    if is_shell_script or ("/" in words[0] and re.match(r"#!.*\b(ba)?sh\b", files.text(path))):
        return Script(path, name_of(path), files.text(path) if path in files.entries else None, folder)
    return None


def folder_and_operands(words: list[str], folder: str) -> tuple[str, list[str]]:
    """Return the folder that an option such as `-C` selects, and the words that are not options."""
    operands = []
    remaining = iter(words)
    for word in remaining:
        name, _, value = word.partition("=")
        if name in FOLDER_OPTIONS.split():
            folder = resolve(folder, value or next(remaining, ""))
        elif not word.startswith("-"):
            operands.append(word)
    return folder, operands
