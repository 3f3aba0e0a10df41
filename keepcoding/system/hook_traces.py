"""Record for `doctor` when each host last called a hook, and what went wrong. The fast path imports this."""

import os
import time

_MAX_LOG_BYTES = 64 * 1024


def stamp_path(state_dir: str, host: str) -> str:
    return os.path.join(state_dir, f"hook-fired-{host}")


def log_path(state_dir: str) -> str:
    return os.path.join(state_dir, "hook-errors.log")


def stamp(state_dir: str, host: str) -> None:
    """Record that the host called a hook. It does nothing in a repository that has no state folder."""
    try:
        with open(stamp_path(state_dir, host), "wb"):
            pass
    except OSError:
        pass


def log(state_dir: str, line: str) -> None:
    """Append one line: seconds since the epoch, a tab and the text. A full log is emptied first."""
    path = log_path(state_dir)
    try:
        is_full = os.path.exists(path) and os.path.getsize(path) > _MAX_LOG_BYTES
        with open(path, "w" if is_full else "a", encoding="utf-8") as file:
            file.write(f"{int(time.time())}\t{line}\n")
    except OSError:
        pass


def logged(state_dir: str) -> list[tuple[int, str]]:
    try:
        with open(log_path(state_dir), encoding="utf-8", errors="replace") as file:
            entries = [line.rstrip("\n").partition("\t") for line in file]
    except OSError:
        return []
    return [(int(when), text) for when, _, text in entries if when.isdecimal()]
