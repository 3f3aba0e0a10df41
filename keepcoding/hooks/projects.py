"""Find the project that applies to a folder, opening each journal once."""

import os

from keepcoding.domain.errors import OperationalError
from keepcoding.domain.hook_settings import HOST_WORKTREES
from keepcoding.system import locations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

    from keepcoding.briefing.reader import ProjectView

_LOCK_WAIT_SECONDS = 0.5
_MAX_UNMERGED_LOG_BYTES = 256 * 1024  # every open reads it
_OWNERS = "SELECT id FROM conversations WHERE project_id = ? AND owns"


class BoundProject:
    def __init__(self, location: locations.Location, journal: "Connection", state: "ProjectView") -> None:
        self.location = location
        self.journal = journal
        self.state = state
        self.root = location.root  # where the fence applies; it differs in a worktree that a host made

    def is_owned_by_others(self, conversation: str) -> bool:
        """Return whether the project has owners, and the named conversation is not one of them."""
        owners = [row[0] for row in self.journal.execute(_OWNERS, (self.state.project_id,))]
        return bool(owners) and conversation not in owners


class ProjectFinder:
    def __init__(self) -> None:
        self.conversation = ""  # the one that the hook was called for
        self._journals: dict[str, Connection] = {}
        self._by_root: dict[str, BoundProject | None] = {}

    def close(self) -> None:
        for path, journal in self._journals.items():
            _close_without_merging(journal, path)

    def clear_cache(self) -> None:
        """Forget the projects that were read, after a command changed one."""
        self._by_root.clear()

    def find(self, path: str) -> BoundProject | None:
        """Return the unfinished project, paused or not, of the work tree that contains `path`.

        A submodule or nested repository with no project of its own uses that of the outer repository.
        """
        while not os.path.isdir(path) and path != os.path.dirname(path):
            path = os.path.dirname(path)
        while location := locations.find(path):
            if location.root not in self._by_root:
                self._by_root[location.root] = self._read(location) or self._around_host_worktree(location)
            project, path = self._by_root[location.root], os.path.dirname(location.root)
            if project or location.git_dir != location.common_dir or path == location.root:
                return project
        return None

    def active(self, path: str) -> BoundProject | None:
        project = self.find(path)
        return None if project is None or project.state.paused else project

    def _around_host_worktree(self, location: locations.Location) -> BoundProject | None:
        """Apply a project's fence in a worktree that a host made inside it, unless another conversation owns it."""
        path = location.root.replace(os.sep, "/")
        outer = next((path.partition(f"/{each}")[0] for each in HOST_WORKTREES if f"/{each}" in path), None)
        project = self.find(outer) if outer and location.git_dir != location.common_dir else None
        if project is None or project.is_owned_by_others(self.conversation):
            return None
        borrowed = BoundProject(project.location, project.journal, project.state)
        borrowed.root = location.root
        return borrowed

    def _read(self, location: locations.Location) -> BoundProject | None:
        if not os.path.exists(location.journal_path):
            return None
        from keepcoding.briefing import reader

        journal = self._journals.get(location.journal_path)
        journal = journal or reader.connect(location, wait_seconds=_LOCK_WAIT_SECONDS)
        if journal is None:
            return None
        self._journals[location.journal_path] = journal
        revision = reader.revision(journal)
        if revision not in (None, reader.SCHEMA_REVISION):
            message = (
                f"The journal has schema {revision}, and this Keep Coding reads {reader.SCHEMA_REVISION}."
            )
            raise OperationalError("other-schema", message, "Run `keep-coding status`.")
        state = reader.current_project(journal, location) if revision else None
        return BoundProject(location, journal, state) if state and not state.finished else None


def _close_without_merging(journal: "Connection", path: str) -> None:
    """Close a read-only connection last, so that SQLite does not merge the write-ahead log.

    A merge costs four disk syncs, which take longer than the rest of a hook.
    """
    from keepcoding.briefing import reader

    last = None
    try:
        if 0 < os.path.getsize(path + "-wal") < _MAX_UNMERGED_LOG_BYTES:
            last = reader.open_file(path, "mode=ro", wait_seconds=0)
            last.execute("PRAGMA schema_version")
    except (OSError, journal.Error):
        pass
    journal.close()
    if last:
        last.close()
