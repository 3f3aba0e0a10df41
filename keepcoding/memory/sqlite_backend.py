"""The embedded back end: one SQLite file for each namespace, with an FTS5 index."""

import functools
import json
import os
import re
import sqlite3
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from keepcoding.domain.errors import OperationalError
from keepcoding.memory import times
from keepcoding.memory.backend import MemoryTransaction, Vectors, VectorTable, require_known_version
from keepcoding.memory.sql import SHARED_TABLES, ConnectionPool, SqlTransaction
from keepcoding.memory.terms import JOINERS
from keepcoding.system import disks
from keepcoding.system.disks import sqlite_journal_mode
from keepcoding.system.locks import FileLock

_BUSY_SECONDS = 120
_MAPPED_BYTES = 256 * 1024 * 1024
_TABLES = f"""{SHARED_TABLES}
CREATE VIRTUAL TABLE terms USING fts5(
    words, content='', columnsize=0, tokenize="ascii tokenchars '{JOINERS}'"
);
CREATE VIRTUAL TABLE occurrences USING fts5vocab(terms, instance);
CREATE TABLE vectors (shelf TEXT NOT NULL, id INTEGER NOT NULL, signs BLOB NOT NULL, vector BLOB NOT NULL);
CREATE UNIQUE INDEX vectors_by_id ON vectors (shelf, id, signs);
"""


class SqliteBackend:
    """The file is made by the first write; until then, reading finds an empty memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._connections = ConnectionPool(self._connect)
        # Threads queue here, which is fairer and quicker than SQLite's sleeping and trying again.
        self._writer = threading.Lock()

    @contextmanager
    def reading(self) -> Iterator["_SqliteTransaction"]:
        if self.path.exists():
            with self._transaction("BEGIN") as db:
                yield db
        else:
            with closing(sqlite3.connect(":memory:")) as empty:
                empty.executescript(_TABLES)
                yield _SqliteTransaction(empty)

    @contextmanager
    def writing(self) -> Iterator[MemoryTransaction]:
        with self._writer, self._transaction("BEGIN IMMEDIATE") as db:
            yield db

    def await_writers(self) -> None:
        if os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK):
            with self.writing():
                pass

    def check_integrity(self) -> None:
        with self.reading() as db:
            [(verdict,)] = db.rows("PRAGMA quick_check(1)")
            if verdict != "ok":
                raise sqlite3.DatabaseError(" ".join(verdict.split()))

    def close(self) -> None:
        self._connections.close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator["_SqliteTransaction"]:
        try:
            with self._connections.using(self._connections.take()) as connection:
                connection.execute(begin)
                db = _SqliteTransaction(connection)
                require_known_version(db)
                yield db
                connection.execute("COMMIT")
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
            raise
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from None

    def _connect(self) -> sqlite3.Connection:
        if not self.path.exists():
            self._create()
        # Where the folder is read-only and nobody is writing, SQLite cannot make the files that WAL needs.
        frozen = not os.access(self.path.parent, os.W_OK) and not os.path.exists(f"{self.path}-wal")
        connection = sqlite3.connect(
            self.path.absolute().as_uri() + ("?mode=ro&immutable=1" if frozen else "?mode=rw"),
            uri=True,
            timeout=_BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        connection.executescript(
            f"PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA mmap_size = {_MAPPED_BYTES}"
        )
        return connection

    def _create(self) -> None:
        """Build the database under another name and then move it, so that nobody opens a partial schema."""
        lock = FileLock(f"{self.path}.lock")
        if not lock.acquire(_BUSY_SECONDS):
            raise sqlite3.OperationalError("database is locked")
        try:
            if not self.path.exists():
                draft = Path(f"{self.path}.new")
                # What a deleted memory or a killed creator left behind must not be replayed into this one.
                for leftover in (draft, f"{draft}-journal", f"{self.path}-wal", f"{self.path}-shm"):
                    Path(leftover).unlink(missing_ok=True)
                draft.touch(mode=0o600)  # the user may have put the database outside the state folder
                with closing(sqlite3.connect(draft, isolation_level=None)) as connection:
                    mode = sqlite_journal_mode(draft)
                    connection.executescript(f"BEGIN; {_TABLES} COMMIT; PRAGMA journal_mode = {mode}")
                draft.replace(self.path)
        finally:
            lock.release()

    def _explain(self, error: sqlite3.DatabaseError) -> OperationalError:
        hints = {
            "locked": "Another process is writing to it. Try again.",
            "readonly": "It is read-only here. From an agent's sandbox, use the MCP tool instead.",
            "full": disks.FREE_SPACE,
            "disk I/O": disks.FREE_SPACE,
            "unable to open": "Check that the file and its folder may be read and written.",
        }
        damaged = "If it is damaged, move it away, and `keep-coding memory import` your last export."
        hint = next((hint for sign, hint in hints.items() if sign in str(error)), damaged)
        if "unable to open" in str(error) and disks.is_full(self.path):
            hint = disks.FREE_SPACE
        return OperationalError("memory-database", f"Cannot use the memory in {self.path}: {error}.", hint)


class _SqliteTransaction(SqlTransaction):
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def rows(self, sql: str, /, **values: object) -> list[Any]:
        bound = {
            name: json.dumps(value) if isinstance(value, list) else value for name, value in values.items()
        }
        return self._connection.execute(_in_dialect(sql), bound).fetchall()

    def now(self) -> int:
        return times.now()

    def _add_terms(self, document: int, terms: Sequence[str]) -> None:
        self._connection.execute(
            "INSERT INTO terms (rowid, words) VALUES (?, ?)", (document, " ".join(terms))
        )

    def postings(self, terms: Sequence[str], last: int) -> list[dict[int, int]]:
        # One array crosses into Python several times faster than a row for each occurrence.
        query = "SELECT json_group_array(doc) FROM occurrences WHERE term = :term AND doc <= :last"
        return [Counter(json.loads(self.rows(query, term=term, last=last)[0][0])) for term in terms]

    def add_vectors(self, table: VectorTable, first: int, vectors: Vectors) -> None:
        from keepcoding.memory.sqlite_vectors import encode

        self._connection.executemany(
            "INSERT INTO vectors VALUES (?, ?, ?, ?)",
            [(table, row, *encode(vector)) for row, vector in enumerate(vectors, first)],
        )

    def nearest(
        self, table: VectorTable, vector: Vectors, limit: int, last: int, *, repeatable: bool = False
    ) -> dict[int, float]:
        from keepcoding.memory.sqlite_vectors import nearest

        return nearest(self, table, vector, limit, last)


@functools.lru_cache(maxsize=256)
def _in_dialect(sql: str) -> str:
    return re.sub(r"\bIN (:\w+)", r"IN (SELECT value FROM json_each(\1))", sql)
