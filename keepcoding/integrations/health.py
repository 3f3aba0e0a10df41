"""Checks for `doctor`: whether the hosts are set up, whether their hooks have fired, and whether any failed."""

import shlex
import shutil
import time
from pathlib import Path

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.health import Check
from keepcoding.domain.spending import duration
from keepcoding.domain.text import counted, decode
from keepcoding.git.repository import Repository
from keepcoding.integrations import launcher
from keepcoding.integrations.hosts import HOSTS, Host, Setup, resolve
from keepcoding.integrations.installer import Installer
from keepcoding.integrations.parts import JsonHooks, WholeFile, hook_commands
from keepcoding.system import hook_traces

_MAX_ERROR_AGE_SECONDS = 7 * 24 * 3600


def checks(repo: Repository) -> list[Check]:
    installer = Installer.of(repo)
    installed = installer.installed()
    found = []
    for host in HOSTS.values():
        stamp = Path(hook_traces.stamp_path(str(repo.state_dir), host.name))
        fired = stamp.stat().st_mtime if stamp.exists() else None
        if host in installed or fired:  # a plugin's hooks fire without any file in the repository
            problem = _problem(repo, installer, host) if host in installed else None
            found.append(_host_check(host, problem, fired))
    if not found:
        hint = (
            "Run `keep-coding install`, so that your agent is briefed, kept in scope and sent back to work."
        )
        found.append(Check.warning("hosts", "No agent host is set up.", hint))
    return found + _logged_errors(str(repo.state_dir))


def _host_check(host: Host, problem: str | None, fired: float | None) -> Check:
    name = f"host:{host.name}"
    if problem:
        hint = f"Run `keep-coding install {host.name}` again."
        return Check.warning(name, f"{host.title}: {problem}", hint)
    if fired is None:
        message = f"{host.title}: the hooks are installed, but have never fired here."
        return Check.warning(name, message, host.user_steps[0])
    return Check.ok(name, f"{host.title}: a hook last fired {_ago(fired)}.")


def _problem(repo: Repository, installer: Installer, host: Host) -> str | None:
    for placement in host.placements(Setup()):
        name = installer.name_of(placement)
        path = resolve(repo.root, name)
        try:
            if not (
                path.exists() if isinstance(placement.part, WholeFile) else installer.is_present(placement)
            ):
                return f"{name} lacks our {placement.part.what}."
        except RefusedError as error:
            return error.message.removesuffix(" No file was changed.")
        if isinstance(placement.part, JsonHooks):
            for command in hook_commands(decode(path.read_bytes())):
                if "; " not in command and _program_of(command) == launcher.PROGRAM:
                    return f"{name} has older hooks, which can lock out a teammate without Keep Coding."
                program = _program_of(command.removeprefix(f"{launcher.EXTEND_PATH}; "))
                has_launcher = command.startswith(launcher.EXTEND_PATH) and launcher.path().exists()
                if program and not (shutil.which(program) or has_launcher):
                    return f"{name} runs `{program}`, which cannot be found from here."
    return None


def _program_of(command: str) -> str | None:
    """Return the program that a command runs, or None if only a shell could tell."""
    try:
        program = shlex.split(command)[0]
    except ValueError:
        return None
    return None if set(program) & set("$=~") else program


def _logged_errors(state_dir: str) -> list[Check]:
    since = time.time() - _MAX_ERROR_AGE_SECONDS
    errors = [(when, text) for when, text in hook_traces.logged(state_dir) if when >= since]
    if not errors:
        return []
    when, text = errors[-1]
    return [
        Check.warning(
            "hook-errors",
            f"{counted(len(errors), 'hook')} failed this week, and let the agent go on. "
            f"The last, {_ago(when)}: {text}",
            f"The gates still hold. Read {hook_traces.log_path(state_dir)}; delete it to clear this.",
        )
    ]


def _ago(when: float) -> str:
    seconds = time.time() - when
    if seconds < 120:
        return "just now"
    return f"{seconds / 86400:.0f} days ago" if seconds > 2 * 86400 else f"{duration(seconds * 1000)} ago"
