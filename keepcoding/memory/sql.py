"""What the SQLite and PostgreSQL back ends share: their tables, most queries, and a pool of connections."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Generic, Protocol, TypeVar, cast

from keepcoding.memory import rows
from keepcoding.memory.backend import VERSION, VectorTable, comparisons, sort_keys
from keepcoding.memory.rows import DocumentRow, NewRow, Row
from keepcoding.memory.times import FOREVER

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

_TABLE_OF: dict[type, str] = {
    rows.RulesRow: "rules",
    rows.EpisodeRow: "episodes",
    rows.EpisodeHeader: "episodes",
    rows.NodeRow: "nodes",
    rows.AliasRow: "aliases",
    rows.StatementRow: "statements",
    rows.FactRow: "facts",
    rows.DocumentRow: "documents",
}
_RENAMED_COLUMNS = {"start": "valid_from", "since": "valid_from", "end": "valid_to"}


class SqlTransaction(ABC):
    @abstractmethod
    def rows(self, sql: str, /, **values: object) -> list[Any]:
        """Run one statement. Values are written `:name`, and a list is tested with `IN :name`."""

    @abstractmethod
    def _add_terms(self, document: int, terms: Sequence[str]) -> None: ...

    def meta(self, name: str) -> str | None:
        found = self.rows("SELECT value FROM meta WHERE name = :name", name=name)
        return found[0][0] if found else None

    def set_meta(self, name: str, value: str) -> None:
        self.rows(
            "INSERT INTO meta VALUES (:name, :value) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
            name=name,
            value=value,
        )

    def find(
        self, kind: type[Row], /, *, order: str = "", limit: int | None = None, **where: Any
    ) -> list[Row]:
        clauses = ""
        if order:
            clauses += " ORDER BY " + ", ".join(f"{_column(field)} {way}" for field, way in sort_keys(order))
        if limit is not None:
            clauses += f" LIMIT {limit:d}"
        found = self._select(", ".join(map(_column, kind._fields)), kind, where, clauses)
        return cast("list[Row]", list(map(kind._make, found)))

    def count(self, kind: type[Row], /, **where: Any) -> int:
        return int(self._select("count(*)", kind, where)[0][0])

    def add(self, row: NewRow | DocumentRow) -> None:
        places = ", ".join(f":{field}" for field in row._fields)
        self.rows(f"INSERT INTO {_TABLE_OF[type(row)]} VALUES ({places})", **row._asdict())

    def add_document(self, row: DocumentRow, terms: Sequence[str]) -> None:
        self.add(row)
        self._add_terms(row.id, terms)

    def set_pending(self, episode_id: str, pending: str | None) -> None:
        self.rows("UPDATE episodes SET pending = :pending WHERE id = :id", pending=pending, id=episode_id)

    def retire_fact(self, triple: str, start: int, stamp: int) -> None:
        self.rows(
            f"UPDATE facts SET known_to = :stamp WHERE triple = :triple AND known_to = {FOREVER}"
            " AND valid_from = :start",
            stamp=stamp,
            triple=triple,
            start=start,
        )

    def embedded_through(self, table: VectorTable) -> int:
        found = self.rows("SELECT id FROM vectors WHERE shelf = :table ORDER BY id DESC LIMIT 1", table=table)
        return found[0][0] if found else 0

    def clear_vectors(self) -> None:
        self.rows("DELETE FROM vectors")

    def _select(self, columns: str, kind: type, where: Mapping[str, Any], clauses: str = "") -> list[Any]:
        if [] in where.values() and columns != "count(*)":
            return []
        tests, values = ["TRUE"], {}
        for field, operator, value in comparisons(where):
            tests.append(f"{_column(field)} {operator} :{field}")
            values[field] = value
        return self.rows(
            f"SELECT {columns} FROM {_TABLE_OF[kind]} WHERE {' AND '.join(tests)}{clauses}", **values
        )


def _column(field: str) -> str:
    return _RENAMED_COLUMNS.get(field, field)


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
