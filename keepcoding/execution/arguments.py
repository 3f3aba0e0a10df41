"""Expand unquoted globs and `~`, the only shell features that a plain command gets."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path

from keepcoding.system.secrets.private_data import COMMAND_WORD


def expand_arguments(argv: Sequence[str], written_as: str, workdir: Path) -> list[str]:
    """Expand the words of `argv` that are unquoted in the command. A glob with no match stays as it is."""
    unquoted = {word for word in COMMAND_WORD.findall(written_as) if not re.search(r"""['"\\]""", word)}
    expanded = [argv[0]]
    for word in argv[1:]:
        expanded += _expand(word, workdir) if word in unquoted else [word]
    return expanded


def _expand(word: str, workdir: Path) -> list[str]:
    if word.startswith("~/"):
        word = os.path.expanduser(word)
    if word.startswith("-") or not re.search(r"[*?[]", word) or os.path.lexists(workdir / word):
        return [word]
    found = sorted(glob.glob(word, root_dir=workdir, recursive=True))
    if "**" in word and "node_modules" not in word:
        found = [path for path in found if "node_modules" not in Path(path).parts]
    # A file's name must not become an option.
    return [f"./{path}" if path.startswith("-") else path for path in found] or [word]
