"""Find what is missing before the first run, and note the versions of what is there."""

import hashlib
import importlib
import os
import platform
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from keepcoding import __version__
from keepcoding.domain.errors import PrerequisiteError
from keepcoding.domain.text import one_line
from keepcoding.evaluation.config import ARMS, Config
from keepcoding.evaluation.fields import expand
from keepcoding.evaluation.tasks import Task
from keepcoding.evaluation.verifier import is_inside_workspace
from keepcoding.evaluation.workspace import fixed_placeholders, search_path
from keepcoding.system.installation import missing_extra

# Only these are run with `--version`. Any other program might ignore the flag and start working.
_TOOLCHAINS = {"git", "node", "npm", "python", "python3", "make", "cmake", "cc", "c++"}
_TOOLCHAINS |= {"gcc", "g++", "clang", "clang++"}
_VERSION_SECONDS = 60

_SCRIPTS = (".py", ".js", ".mjs", ".sh")


def require_extra() -> None:
    try:
        for module in ("scipy.stats", "matplotlib.figure"):
            importlib.import_module(module)
    except ImportError:
        raise missing_extra("eval", "An evaluation") from None


def with_absolute_paths(command: Sequence[str], folder: Path) -> list[str]:
    """Resolve a command's relative program and script paths against the configuration's folder."""
    program, *arguments = command
    arguments = [
        str(folder / word) if word.endswith(_SCRIPTS) and os.path.isfile(folder / word) else word
        for word in arguments
    ]
    is_relative = "/" in program and not program.startswith("{")
    return [os.path.normpath(folder / os.path.expanduser(program)) if is_relative else program, *arguments]


def require_arms(config: Config, folder: Path) -> None:
    missing: dict[str, str] = {}
    for name in ARMS:
        arm = config.arm(name)
        path = expand(arm.environment.get("PATH", search_path()), fixed_placeholders(folder))
        for command in (*arm.setup, arm.command):
            program = expand(with_absolute_paths(command, folder)[0], fixed_placeholders(folder))
            if "{" not in program and not shutil.which(program, path=path):
                missing.setdefault(command[0], f"the {name} arm")
    _refuse(missing)
    choices = [names.split("|") for names in config.required_environment]
    if unset := [" or ".join(names) for names in choices if not any(map(os.environ.get, names))]:
        raise PrerequisiteError(
            "missing-variable",
            f"The configuration needs {', and '.join(unset)} in the environment.",
            "Export it, then run the same command again.",
        )


def require_toolchains(tasks: Iterable[Task], folder: Path) -> None:
    missing: dict[str, str] = {}
    for task in tasks:
        for program in _programs_of(task):
            if not _find(expand(program, fixed_placeholders(folder))):
                missing.setdefault(program, f"the task {task.id}")
    _refuse(missing)


def files_named_by(config: Config, folder: Path) -> list[Path]:
    """Return the programs of the arms, and the scripts that their arguments name."""
    found: list[str | None] = []
    for command in config.commands():
        program, *arguments = (
            expand(word, fixed_placeholders(folder)) for word in with_absolute_paths(command, folder)
        )
        found += [_find(program), *(word for word in arguments if os.path.isabs(word))]
    return [Path(path) for path in dict.fromkeys(found) if path and os.path.isfile(path)]


def program_hashes(files: Iterable[Path]) -> dict[str, str]:
    hashes = {}
    for path in (path for path in files if os.access(path, os.R_OK)):
        with path.open("rb") as file:
            hashes[str(path)] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashes


def versions(config: Config, folder: Path, tasks: Iterable[Task]) -> dict[str, str]:
    programs = {"git", *(program for task in tasks for program in _programs_of(task))} & _TOOLCHAINS
    commands = {program: [program, "--version"] for program in sorted(programs)}
    if config.version_command:
        commands["agent"] = with_absolute_paths(config.version_command, folder)
    return {
        "keep-coding": __version__,
        "Python": platform.python_version(),
        "platform": platform.platform(),
        "scipy": importlib.import_module("scipy").__version__,
        **{name: _first_line(command, folder) for name, command in commands.items()},
    }


def _programs_of(task: Task) -> list[str]:
    named = [*task.spec.requires, *(command[0] for command in task.spec.verifier.commands)]
    return [program for program in named if not is_inside_workspace(program)]


def _find(program: str) -> str | None:
    return shutil.which(program, path=search_path())


def _refuse(missing: dict[str, str]) -> None:
    if missing:
        raise PrerequisiteError(
            "missing-program",
            " ".join(
                f"`{name}` is missing or not executable; {who} needs it." for name, who in missing.items()
            ),
            "Install that agent, compiler or tool, or correct its path; or choose other tasks with --task.",
        )


def _first_line(command: Sequence[str], folder: Path) -> str:
    try:
        finished = subprocess.run(
            [expand(word, fixed_placeholders(folder)) for word in command],
            env={**os.environ, "PATH": search_path()},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_VERSION_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        raise PrerequisiteError(
            "broken-program", f"`{' '.join(command)}` fails.", "Run it yourself to see why, and fix that."
        ) from None
    return one_line(finished.stdout.decode(errors="replace").strip().partition("\n")[0])
