"""The files in which hooks record the intervals between an agent's turns. The hooks' fast path imports this."""

import os

from keepcoding.system.locations import Location


class IdleInterval:
    """A closed interval. Its name gives its end, and its content gives its start and what was changed by then."""

    def __init__(self, path: str) -> None:
        self.path = path
        with open(path, "rb") as file:
            header, *records = os.fsdecode(file.read()).split("\0")[:-1]
        self.start_ns, self.reflog_start = map(int, header.split())
        self.end_ns, self.reflog_end = map(int, path.split(".")[-2:])
        self.changed_before = {record[3:] for record in records}


def open_path(location: Location) -> str:
    """Return the file of the interval that is open in a work tree."""
    name = (
        "main" if location.git_dir == location.common_dir else f"linked-{os.path.basename(location.git_dir)}"
    )
    return os.path.join(location.state_dir, "idle", name, "interval")


def closed_intervals(location: Location) -> list[IdleInterval]:
    folder = os.path.dirname(open_path(location))
    names = [name for name in os.listdir(folder) if name.count(".") == 2] if os.path.isdir(folder) else []
    return sorted((IdleInterval(os.path.join(folder, name)) for name in names), key=lambda each: each.end_ns)


def reflog_size(location: Location) -> int:
    """Return a position in HEAD's reflog: the file's size, or the number of entries in a reftable repository."""
    if _uses_reftable(location):
        return len(_reftable_commits(location))
    return os.path.getsize(_reflog_path(location)) if os.path.exists(_reflog_path(location)) else 0


def commits_during(location: Location, interval: IdleInterval) -> set[str]:
    """Return the commits that HEAD moved to during an interval."""
    during = slice(interval.reflog_start, interval.reflog_end)
    if _uses_reftable(location):
        return set(_reftable_commits(location)[during])
    if not os.path.exists(_reflog_path(location)):
        return set()
    with open(_reflog_path(location), "rb") as file:
        return {os.fsdecode(line.split(b" ")[1]) for line in file.read()[during].splitlines() if b" " in line}


def _reflog_path(location: Location) -> str:
    return os.path.join(location.git_dir, "logs", "HEAD")


def _uses_reftable(location: Location) -> bool:
    return os.path.isdir(os.path.join(location.common_dir, "reftable"))


def _reftable_commits(location: Location) -> list[str]:
    from keepcoding.system.quick_git import git_output

    return (git_output(location.root, "rev-list", "--walk-reflogs", "HEAD", "--") or "").split()[::-1]
