"""The back end for a team: PostgreSQL with pgvector, and one schema for each namespace."""

import functools
import os
import re
import threading
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from keepcoding.domain.errors import KeepCodingError, OperationalError, PrerequisiteError
from keepcoding.domain.text import one_line
from keepcoding.memory.backend import MemoryTransaction, Vectors, VectorTable, require_known_version
from keepcoding.memory.settings import variable
from keepcoding.memory.sql import SHARED_TABLES, ConnectionPool, SqlTransaction

_CONNECT_SECONDS = 5
_MAX_CONNECTIONS = 8
_SETUP_LOCK = zlib.crc32(b"keep-coding setup")
_TABLES = f"""{SHARED_TABLES}
CREATE TABLE postings (term TEXT COLLATE "C", document INTEGER, times INTEGER, PRIMARY KEY (term, document));
CREATE TABLE vectors (shelf TEXT, id INTEGER, vector vector NOT NULL, PRIMARY KEY (shelf, id));
"""

_Connection = psycopg.Connection[tuple[Any, ...]]


class PostgresBackend:
    def __init__(self, url: str, namespace: str, without_secrets: Callable[[str], str]) -> None:
        self._url = url
        self._schema = f"keep_coding_{namespace}"  # the settings allow no quote in a namespace
        self._without_secrets = without_secrets
        self._search_path = ""
        self._connections = ConnectionPool(self._connect)
        self._connection_slots = threading.BoundedSemaphore(_MAX_CONNECTIONS)

    def reading(self) -> AbstractContextManager[MemoryTransaction]:
        return self._transaction("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def writing(self) -> AbstractContextManager[MemoryTransaction]:
        """Take the write lock. At READ COMMITTED, later queries see all that the previous writer committed."""
        return self._transaction(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '120s';"
            "SET LOCAL idle_in_transaction_session_timeout = '60s';"
            f"SELECT pg_advisory_xact_lock({zlib.crc32(self._schema.encode())})"
        )

    def await_writers(self) -> None:
        with self.writing():
            pass

    def close(self) -> None:
        self._connections.close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[MemoryTransaction]:
        try:
            with self._connection_slots, self._connections.using(self._begin(begin)) as connection:
                db = _PostgresTransaction(connection)
                require_known_version(db)
                yield db
                connection.execute("COMMIT")
        except psycopg.Error as error:
            raise self._explain(error) from None

    def _begin(self, begin: str, *, again: bool = True) -> _Connection:
        connection = self._connections.take()
        try:
            connection.execute(f"{begin}; SET LOCAL search_path = {self._search_path}")
        except psycopg.Error:
            dropped_while_idle = connection.broken
            connection.close()
            if not (dropped_while_idle and again):
                raise
            self._connections.close()
            return self._begin(begin, again=False)
        return connection

    def _connect(self) -> _Connection:
        defaults = {
            "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", _CONNECT_SECONDS),
            "application_name": "keep-coding",
        }
        options: dict[str, Any] = {**defaults, **conninfo_to_dict(self._url), "client_encoding": "utf8"}
        # A prepared statement would keep the plan that suited the tables when they were nearly empty.
        connection = psycopg.connect(autocommit=True, prepare_threshold=None, **options)
        try:
            self._search_path = self._search_path or self._set_up(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _set_up(self, connection: _Connection) -> str:
        """Create what is missing, and return the search path."""
        db = _PostgresTransaction(connection)
        extension = "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'"
        with connection.transaction():
            connection.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
            connection.execute(f"SELECT pg_advisory_xact_lock({_SETUP_LOCK})")
            if not db.rows(extension):
                _create_extension(connection)
            search_path = f'"{self._schema}", {db.rows(extension)[0][0]}'
            tables = db.rows("SELECT 1 FROM pg_tables WHERE schemaname = :schema", schema=self._schema)
            if not tables:
                if not db.rows("SELECT 1 FROM pg_namespace WHERE nspname = :schema", schema=self._schema):
                    connection.execute(f'CREATE SCHEMA "{self._schema}"')
                connection.execute(f"SET LOCAL search_path = {search_path}; {_TABLES}")
        return search_path

    def _explain(self, error: psycopg.Error) -> KeepCodingError:
        return OperationalError(
            "memory-database",
            f"Cannot use the memory in PostgreSQL: {one_line(self._without_secrets(str(error)), 400)}",
            f"Check {variable('url')}, and that the server is running.",
        )


def _create_extension(connection: _Connection) -> None:
    try:
        connection.execute("CREATE EXTENSION vector")
    except psycopg.Error as error:
        raise PrerequisiteError(
            "pgvector-missing",
            f"The database does not have pgvector: {error.diag.message_primary}.",
            "Install pgvector on the server, and have a superuser run `CREATE EXTENSION vector` there.",
        ) from None


class _PostgresTransaction(SqlTransaction):
    def __init__(self, connection: _Connection) -> None:
        self._connection = connection

    def rows(self, sql: str, /, **values: object) -> list[Any]:
        if [] in values.values():  # an empty array has no type, which the server may not be able to infer
            values = {name: "{}" if value == [] else value for name, value in values.items()}
        cursor = self._connection.execute(_in_dialect(sql), values)
        return cursor.fetchall() if cursor.description else []

    def now(self) -> int:
        return int(self.rows("SELECT extract(epoch FROM clock_timestamp()) * 1000000")[0][0])

    def _add_terms(self, document: int, terms: Sequence[str]) -> None:
        counts = Counter(terms)
        self.rows(
            "INSERT INTO postings SELECT unnest(:terms::text[]), :document, unnest(:times::integer[])",
            terms=list(counts),
            document=document,
            times=list(counts.values()),
        )

    def postings(self, terms: Sequence[str], last: int) -> list[dict[int, int]]:
        query = "SELECT document, times FROM postings WHERE term = :term AND document <= :last"
        return [dict(self.rows(query, term=term, last=last)) for term in terms]

    def add_vectors(self, table: VectorTable, first: int, vectors: Vectors) -> None:
        self.rows(
            "INSERT INTO vectors SELECT :table, :first + number - 1, given::vector"
            " FROM unnest(:vectors::text[]) WITH ORDINALITY AS batch (given, number)",
            table=table,
            first=first,
            vectors=[str(vector) for vector in vectors.tolist()],
        )

    def nearest(
        self, table: VectorTable, vector: Vectors, limit: int, last: int, *, repeatable: bool = False
    ) -> dict[int, float]:
        """Scan exactly. An approximate index would change its answers about the past as it grows."""
        rows = self.rows(
            "SELECT id, vector <#> :vector::vector AS distance FROM vectors"
            " WHERE shelf = :table AND id <= :last ORDER BY distance, id LIMIT :limit",
            vector=str(vector.tolist()),
            table=table,
            last=last,
            limit=limit,
        )
        return {row: -distance for row, distance in rows}


@functools.lru_cache(maxsize=256)
def _in_dialect(sql: str) -> str:
    return re.sub(r"(?<!:):(\w+)", r"%(\1)s", re.sub(r"\bIN (:\w+)", r"= ANY(\1)", sql))
