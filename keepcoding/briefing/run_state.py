"""Read what `keep-coding run` is doing now, from the files that it keeps in `<state dir>/run/`."""

import json
import os
from typing import Any, NamedTuple

from keepcoding.system.locks import FileLock

AGENTS_FILE = "agents.json"
_TAIL_BYTES = 8192
_TAIL_LINES = 12
_OTHER_READER_SECONDS = 0.02  # a reader holds the lock for a moment too


class RunningAgent(NamedTuple):
    phase: str  # empty while the plan is written
    step: str
    started_at: str
    latest_output: str  # the last lines of its log, with secrets masked


def run_folder(state_dir: str | os.PathLike[str]) -> str:
    return os.path.join(state_dir, "run")


def run_lock(state_dir: str | os.PathLike[str]) -> FileLock:
    """Return the lock that `run` holds for as long as it lives."""
    return FileLock(os.path.join(run_folder(state_dir), "lock"))


def read_agents(state_dir: str | os.PathLike[str]) -> list[RunningAgent]:
    """Return the agents at work. The list is empty when no run is alive, whatever a killed one left behind."""
    folder = run_folder(state_dir)
    try:
        return [
            RunningAgent(each["phase"], each["step"], each["startedAt"], _tail(folder, each["log"]))
            for each in _of_live_run(state_dir, "agents") or ()
        ]
    except (LookupError, TypeError):
        return []


def read_reviewer(state_dir: str | os.PathLike[str], root: str) -> dict[str, Any] | None:
    """Return the agent that reviews each checkpoint of this work tree, for as long as `run --review` lives."""
    found = _of_live_run(state_dir, "reviewers")
    return found.get(root) if isinstance(found, dict) else None


def _of_live_run(state_dir: str | os.PathLike[str], key: str) -> Any:
    try:
        with open(os.path.join(run_folder(state_dir), AGENTS_FILE), "rb") as file:
            value = json.load(file)[key]
        return value if value and is_running(state_dir) else None
    except (OSError, ValueError, LookupError, TypeError):
        return None


def is_running(state_dir: str | os.PathLike[str]) -> bool:
    lock = run_lock(state_dir)
    was_free = lock.acquire(_OTHER_READER_SECONDS)
    lock.release()
    return not was_free


def _tail(folder: str, name: str) -> str:
    try:
        with open(os.path.join(folder, os.path.basename(name)), "rb") as log:
            log.seek(max(log.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
            return "\n".join(log.read().decode(errors="replace").splitlines()[-_TAIL_LINES:])
    except OSError:
        return ""
