"""Open the journal, and read or change one project in one transaction."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import JSON, Connection, create_engine, event, select
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import StaticPool

from keepcoding.briefing import reader
from keepcoding.briefing.status import status, unfinished_projects
from keepcoding.domain.errors import PrerequisiteError
from keepcoding.domain.records import Project
from keepcoding.store import tables
from keepcoding.store.failures import explain, parsing
from keepcoding.store.records import Records
from keepcoding.store.transaction import Transaction
from keepcoding.system.locations import Location

_BUSY_SECONDS = 30


class Journal:
    def __init__(self, location: Location, connection: sqlite3.Connection) -> None:
        self.location = location
        self.alerts: list[tuple[str, str]] = []  # from the changes that were made through this object
        self._sqlite = connection
        self._engine = create_engine("sqlite://", creator=lambda: connection, poolclass=StaticPool)
        event.listen(self._engine, "handle_error", _keep_connection)

    def bound_project(self) -> reader.ProjectView | None:
        """Return the project of this work tree's branch, or of the parallel phase that uses this work tree."""
        return reader.current_project(self._sqlite, self.location)

    def require_project(self) -> reader.ProjectView:
        standing = self.bound_project()
        if standing is None:
            raise reader.no_project(self.location, unfinished_projects(self._sqlite))
        return standing

    def project_named(self, project_id: str) -> reader.ProjectView:
        """Return any project of the repository, whichever branch it is on."""
        if found := reader.project_named(self._sqlite, project_id):
            return found
        known = self._sqlite.execute("SELECT project_id FROM standings ORDER BY first_sequence")
        raise reader.unknown_project(project_id, [name for (name,) in known])

    def is_used_from_an_agents_shell(self) -> bool:
        from keepcoding.briefing.agent_shells import started_by_an_agent

        project = self.bound_project()
        return started_by_an_agent(self._sqlite, gates_are_running=bool(project and project.checkpointing))

    def status(self) -> tuple[str, str]:
        """Return the status as JSON and as text."""
        with self._transaction("BEGIN"):
            return status(self._sqlite, self.location, self.bound_project())

    def brief(self, since: int | None = None) -> dict[str, object]:
        with self._transaction("BEGIN"):
            return reader.brief(self._sqlite, self.require_project(), since)

    def check_integrity(self) -> None:
        with _explaining_failures(self.location):
            (verdict,) = self._sqlite.execute("PRAGMA integrity_check(1)").fetchone()
            if verdict != "ok":
                raise sqlite3.DatabaseError(verdict)
            # SQLite keeps no checksums, so it cannot see damage inside a value.
            for table in tables.metadata.tables.values():
                for name in (column.name for column in table.columns if isinstance(column.type, JSON)):
                    query = f'SELECT 1 FROM {table.name} WHERE "{name}" NOT NULL AND NOT json_valid("{name}")'
                    if self._sqlite.execute(query).fetchone():
                        raise sqlite3.DatabaseError(f"a value of {table.name}.{name} is not JSON")

    def worktrees(self, project_id: str) -> list[Path]:
        """Return the last known paths of the project's parallel worktrees."""
        query = "SELECT worktree FROM fences WHERE project_id = ? AND worktree != ''"
        return [Path(path) for (path,) in self._sqlite.execute(query, (project_id,))]

    def projects(self) -> list[Project]:
        """Return every project of the repository, oldest first."""
        with self._transaction("BEGIN") as connection, parsing(tables.projects):
            rows = connection.execute(select(tables.projects).order_by(tables.projects.c.created_ms))
            return [Project.model_validate(dict(row)) for row in rows.mappings()]

    @contextmanager
    def read(self, project_id: str) -> Iterator[Records]:
        with self._transaction("BEGIN") as connection:
            yield Records(connection, project_id)

    @contextmanager
    def change(self, project_id: str, new: Project | None = None) -> Iterator[Transaction]:
        """Open a write transaction, adding `new` first. Other writers wait for it, so run no commands inside."""
        with self._transaction("BEGIN IMMEDIATE") as connection:
            transaction = Transaction(connection, project_id, new)
            yield transaction
            transaction.save()
        self.alerts += transaction.alerts()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with _explaining_failures(self.location), self._engine.begin() as connection:
            connection.exec_driver_sql(begin)
            yield connection


@contextmanager
def open_journal(location: Location, *, create: bool = False, read_only: bool = False) -> Iterator[Journal]:
    with _explaining_failures(location):
        connection = _connect(location, create, may_migrate=not read_only)
        try:
            connection.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL")
            if read_only:
                connection.execute("PRAGMA query_only = ON")
            yield Journal(location, connection)
        finally:
            connection.close()


def _keep_connection(failure: ExceptionContext) -> None:
    """SQLAlchemy closes a connection on Ctrl-C, but undoing the interrupted checkpoint still needs it."""
    failure.is_disconnect = False


def _connect(location: Location, create: bool, may_migrate: bool = True) -> sqlite3.Connection:
    connection = reader.connect(location, wait_seconds=_BUSY_SECONDS)
    revision = None
    if connection is not None:
        try:
            revision = reader.revision(connection)
        finally:
            if revision != reader.SCHEMA_REVISION:
                connection.close()
        if revision == reader.SCHEMA_REVISION:
            return connection
    if revision is None and not create:
        raise reader.no_project(location, [])
    if not may_migrate:
        raise PrerequisiteError(
            "journal-other-version",
            f"The journal {location.journal_path} was written by another version of Keep Coding.",
            "Run `keep-coding status`, which migrates an older one.",
        )

    from keepcoding.store.schema import upgrade  # Alembic is slow to import

    upgrade(Path(location.journal_path))
    return _connect(location, create=False)


@contextmanager
def _explaining_failures(location: Location) -> Iterator[None]:
    try:
        yield
    except (DBAPIError, sqlite3.Error) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        our_bug = isinstance(cause, sqlite3.IntegrityError | sqlite3.ProgrammingError)
        if our_bug or not isinstance(cause, sqlite3.Error):
            raise
        raise explain(cause, Path(location.journal_path)) from None
