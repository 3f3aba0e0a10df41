"""The interface of a storage back end, and the tables that every back end has.

The rest of this package uses only SQL that both SQLite and PostgreSQL accept.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any, Generic, Literal, Protocol, TypeAlias, TypeVar

from keepcoding.domain.errors import PrerequisiteError

if TYPE_CHECKING:
    import numpy
    from numpy.typing import NDArray

# One vector of unit length, or a matrix with one in each row.
Vectors: TypeAlias = "NDArray[numpy.float32]"
# The tables whose rows have vectors. Their ids count up from 1 with no gaps.
VectorTable = Literal["documents", "nodes"]

VERSION = 1

# Times are microseconds, and every interval is half-open. `known_*` is transaction time.
# Only `facts.known_to`, `episodes.pending` and `meta` are ever updated, and only vectors are ever deleted.
SHARED_TABLES = f"""
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO meta VALUES ('version', '{VERSION}');

CREATE TABLE rules (exclusive TEXT NOT NULL, known_from BIGINT PRIMARY KEY);

CREATE TABLE episodes (
    id TEXT PRIMARY KEY, content TEXT NOT NULL, source_type TEXT NOT NULL, said_at BIGINT NOT NULL,
    thread TEXT, pending TEXT, known_from BIGINT NOT NULL, fingerprint TEXT NOT NULL
);
CREATE INDEX episodes_by_fingerprint ON episodes (fingerprint, said_at);

CREATE TABLE nodes (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL, type TEXT NOT NULL, name TEXT NOT NULL, name_key TEXT NOT NULL,
    valid_from BIGINT NOT NULL, known_from BIGINT NOT NULL
);
CREATE INDEX nodes_by_key ON nodes (key);
CREATE INDEX nodes_by_name ON nodes (name_key);

CREATE TABLE aliases (
    key TEXT PRIMARY KEY, type TEXT NOT NULL, name TEXT NOT NULL, name_key TEXT NOT NULL, node TEXT NOT NULL,
    known_from BIGINT NOT NULL
);

CREATE TABLE statements (
    subject TEXT NOT NULL, predicate TEXT NOT NULL, object TEXT NOT NULL,
    valid_from BIGINT NOT NULL, valid_to BIGINT NOT NULL, episode_id TEXT NOT NULL REFERENCES episodes,
    said_at BIGINT NOT NULL, triple TEXT NOT NULL, known_from BIGINT NOT NULL,
    PRIMARY KEY (episode_id, triple, valid_from, valid_to)
);
CREATE INDEX statements_by_triple ON statements (triple, valid_from);
CREATE INDEX statements_by_subject ON statements (subject, predicate, valid_from);

CREATE TABLE facts (
    id TEXT NOT NULL, subject TEXT NOT NULL, predicate TEXT NOT NULL, object TEXT NOT NULL,
    valid_from BIGINT NOT NULL, valid_to BIGINT NOT NULL, episode_id TEXT NOT NULL REFERENCES episodes,
    triple TEXT NOT NULL, known_from BIGINT NOT NULL, known_to BIGINT NOT NULL
);
CREATE INDEX facts_by_triple ON facts (triple, known_to, valid_from);
CREATE INDEX facts_by_subject ON facts (subject, predicate, known_to, valid_from);
CREATE INDEX facts_by_id ON facts (id);
CREATE INDEX facts_by_object ON facts (object);

CREATE TABLE documents (
    id INTEGER PRIMARY KEY, kind TEXT NOT NULL, ref TEXT NOT NULL, text TEXT NOT NULL,
    thread TEXT, turn BIGINT, length_so_far BIGINT NOT NULL, known_from BIGINT NOT NULL
);
CREATE INDEX documents_by_ref ON documents (ref);
CREATE INDEX documents_by_time ON documents (known_from, id);
CREATE INDEX documents_by_thread ON documents (thread, id) WHERE thread IS NOT NULL;
CREATE INDEX documents_by_turn ON documents (turn) WHERE turn IS NOT NULL;
"""


class MemoryTransaction(Protocol):
    def rows(self, sql: str, /, **values: object) -> list[Any]:
        """Run one statement. Values are written `:name`, and a list is tested with `IN :name`."""

    def now(self) -> int:
        """Return the database's clock, which all its writers share."""

    def add_terms(self, document: int, terms: Sequence[str]) -> None: ...

    def postings(self, term: str, last: int) -> dict[int, int]:
        """Count the term's occurrences in each document, up to the document `last`."""

    def add_vectors(self, shelf: VectorTable, first: int, vectors: Vectors) -> None:
        """Store vectors for the consecutive rows that start at `first`."""

    def nearest(self, shelf: VectorTable, vector: Vectors, limit: int, last: int) -> dict[int, float]:
        """Return the cosine similarity of the nearest rows up to the row `last`, nearest first."""


class Backend(Protocol):
    """Safe to share between threads. A failure of the database is an OperationalError."""

    def reading(self) -> AbstractContextManager[MemoryTransaction]:
        """Open a consistent read-only view, which does not block writers."""

    def writing(self) -> AbstractContextManager[MemoryTransaction]:
        """Open an atomic write transaction. Each namespace has one writer at a time."""

    def await_writers(self) -> None:
        """Return once every write that has begun has ended."""

    def close(self) -> None: ...


def read_meta(db: MemoryTransaction, name: str) -> str | None:
    found = db.rows("SELECT value FROM meta WHERE name = :name", name=name)
    return found[0][0] if found else None


def write_meta(db: MemoryTransaction, name: str, value: str) -> None:
    db.rows(
        "INSERT INTO meta VALUES (:name, :value) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
        name=name,
        value=value,
    )


def require_known_version(db: MemoryTransaction) -> None:
    if (version := read_meta(db, "version")) != str(VERSION):
        raise PrerequisiteError(
            "newer-memory",
            f"This memory has format {version}, and this Keep Coding reads format {VERSION}.",
            "Upgrade Keep Coding. Nothing was changed.",
        )


class _Closable(Protocol):
    def close(self) -> None: ...


Connection = TypeVar("Connection", bound=_Closable)


class ConnectionPool(Generic[Connection]):
    """Keeps connections between transactions, and gives each working thread its own."""

    def __init__(self, connect: Callable[[], Connection]) -> None:
        self._connect = connect
        self._idle: list[Connection] = []
        self._lock = threading.Lock()

    def take(self) -> Connection:
        with self._lock:
            if self._idle:
                return self._idle.pop()
        return self._connect()

    @contextmanager
    def using(self, connection: Connection) -> Iterator[Connection]:
        """Return the connection to the pool afterwards. After a failure, close it, which also rolls back."""
        try:
            yield connection
        except BaseException:
            connection.close()
            raise
        with self._lock:
            self._idle.append(connection)

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()
