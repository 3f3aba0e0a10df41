"""A script of the project that a command runs: a shell script, a package script or a build target."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Literal, NamedTuple

from keepcoding.domain.paths import name_of, resolve
from keepcoding.domain.shell import SHELLS, Command, split

if TYPE_CHECKING:
    from keepcoding.git.tree import Tree

_FOLDER_OPTIONS = ("--prefix", "-C", "--cwd", "--dir", "--directory")


class Script(NamedTuple):
    file: str  # empty if no tracked file has it, as with `sh -c`
    name: str  # of the target, or of the file
    text: str | None  # its shell commands: empty if we cannot read them, None if the tree does not define it
    folder: str = ""  # where it starts
    kind: Literal["file", "package", "build"] = "file"

    def commands(self) -> list[Command]:
        return [each for each in split(self.text or "") if each.words and not each.is_substituted]


def shell_script(program: str, words: list[str], folder: str, files: Tree) -> Script | None:
    """Return the shell script that a command runs, which is known by its shell, its suffix or its first line."""
    if program in SHELLS and len(words) > 2 and re.fullmatch(r"-\w*c", words[1]):
        return Script("", words[2], words[2], folder)
    operands = [word for word in words[1:] if not word.startswith("-")] if program in SHELLS else words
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
        if name in _FOLDER_OPTIONS:
            folder = resolve(folder, value or next(remaining, ""))
        elif not word.startswith("-"):
            operands.append(word)
    return folder, operands
