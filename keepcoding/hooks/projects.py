"""Find the project that holds in a folder, opening each journal once."""

import os

from keepcoding.domain.errors import OperationalError
from keepcoding.system import locations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

    from keepcoding.briefing.reader import ProjectView

_SECONDS_TO_WAIT_FOR_A_LOCK = 0.5
_LONGEST_LOG_LEFT = 256 * 1024  # every open reads it


class Project:
    def __init__(self, location: locations.Location, journal: "Connection", standing: "ProjectView") -> None:
        self.location = location
        self.journal = journal
        self.standing = standing


class Projects:
    def __init__(self) -> None:
        self._journals: dict[str, Connection] = {}
        self._by_root: dict[str, Project | None] = {}

    def close(self) -> None:
        for path, journal in self._journals.items():
            _close_leaving_the_log(journal, path)

    def forget(self) -> None:
        """Look again, after a project was initialised."""
        self._by_root.clear()

    def holding(self, path: str) -> Project | None:
        """The unfinished project of the work tree that `path` is in, or would be in. It may be paused.

        A submodule, or any repository inside another, that has none belongs to the one around it.
        """
        while not os.path.isdir(path) and path != os.path.dirname(path):
            path = os.path.dirname(path)
        while location := locations.find(path):
            if location.root not in self._by_root:
                self._by_root[location.root] = self._read(location)
            project, path = self._by_root[location.root], os.path.dirname(location.root)
            if project or location.git_dir != location.common_dir or path == location.root:
                return project
        return None

    def active(self, path: str) -> Project | None:
        project = self.holding(path)
        return None if project is None or project.standing.paused else project

    def _read(self, location: locations.Location) -> Project | None:
        if not os.path.exists(location.journal_path):
            return None
        from keepcoding.briefing import reader

        journal = self._journals.get(location.journal_path)
        journal = journal or reader.connect(location, wait_seconds=_SECONDS_TO_WAIT_FOR_A_LOCK)
        if journal is None:
            return None
        self._journals[location.journal_path] = journal
        revision = reader.revision(journal)
        if revision not in (None, reader.SCHEMA_REVISION):
            message = (
                f"The journal has schema {revision}, and this Keep Coding reads {reader.SCHEMA_REVISION}."
            )
            raise OperationalError("other-schema", message, "Run `keep-coding status`.")
        standing = reader.current_project(journal, location) if revision else None
        return Project(location, journal, standing) if standing and not standing.finished else None


def _close_leaving_the_log(journal: "Connection", path: str) -> None:
    """SQLite's last connection merges the write-ahead log, and the next write begins another: four disk
    syncs, which take longer than all the rest of a hook. A read-only connection that closes last cannot.
    """
    import sqlite3

    last = None
    try:
        if 0 < os.path.getsize(path + "-wal") < _LONGEST_LOG_LEFT:
            escaped = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23").replace(os.sep, "/")
            last = sqlite3.connect(f"file:{escaped}?mode=ro", uri=True, timeout=0)
            last.execute("PRAGMA schema_version")
    except (OSError, sqlite3.Error):
        pass
    journal.close()
    if last:
        last.close()
