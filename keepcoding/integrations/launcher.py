"""Let hosts start a copy of Keep Coding that is not on PATH, without naming its path in a shared file."""

import os
import shlex
import shutil
from pathlib import Path

from keepcoding.execution.virtual_environments import private_programs
from keepcoding.system.files import write_atomically
from keepcoding.system.installation import absolute_argv

PROGRAM = "keep-coding"
_FOLDER = ".local/share/keep-coding/bin"  # under the home folder; the OpenCode plugin names it too
EXTEND_PATH = f'PATH="$PATH":"$HOME"/{_FOLDER}'


def is_on_path() -> bool:
    """A shim, as of pyenv or mise, counts. The folder that `uvx` adds for this one run does not."""
    folders = [each for each in os.get_exec_path() if each != private_programs()]
    return shutil.which(PROGRAM, path=os.pathsep.join(folders)) is not None


def path() -> Path:
    return Path.home() / _FOLDER / PROGRAM


def write() -> None:
    write_atomically(path(), os.fsencode(f'#!/bin/sh\nexec {shlex.join(absolute_argv())} "$@"\n'), mode=0o755)
