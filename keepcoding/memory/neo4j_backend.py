"""The Neo4j back end: its connections, transactions and indexes. All namespaces share one database.

Neo4j has no snapshots, and a commit becomes visible piece by piece. So a writer publishes its transaction
time after it has committed, and a reader ignores everything that is newer than the published time.
"""

import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from urllib.parse import unquote, urlsplit

import neo4j
from neo4j.exceptions import AuthError, ClientError, DriverError, IncompleteCommit, Neo4jError

from keepcoding.domain.errors import OperationalError
from keepcoding.domain.text import one_line
from keepcoding.memory import neo4j_graph
from keepcoding.memory.backend import VERSION, MemoryTransaction, require_known_version
from keepcoding.memory.neo4j_graph import GraphTransaction
from keepcoding.memory.settings import MemorySettings

_CONNECT_SECONDS = 5

_READ = """MATCH (view:MemoryView {namespace: $namespace}), (memory:Memory {namespace: $namespace})
RETURN properties(memory), view.published"""
# Setting a property locks the node until the transaction ends.
_LOCK = """MERGE (memory:Memory {namespace: $namespace}) ON CREATE SET memory.version = $version
SET memory.writes = coalesce(memory.writes, 0) + 1
RETURN properties(memory)"""
_PUBLISH = """MERGE (view:MemoryView {namespace: $namespace})
SET view.published = CASE WHEN view.published > $stamp THEN view.published ELSE $stamp END"""

# We report a failure once. Without a handler, the driver would print it too.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


class Neo4jBackend:
    def __init__(self, url: str, settings: MemorySettings) -> None:
        parts = urlsplit(url)
        password = settings.neo4j_password.get_secret_value() if settings.neo4j_password else None
        password = password or unquote(parts.password or "")
        user = settings.neo4j_username or unquote(parts.username or "neo4j")
        self._address = parts._replace(netloc=parts.netloc.rpartition("@")[2], path="").geturl()
        self._auth = (user, password) if password else None
        self._database = unquote(parts.path.strip("/")) or None
        self._settings = settings
        self._driver: neo4j.Driver | None = None
        self._connecting = threading.Lock()
        self._indexes: set[str] = set()

    @contextmanager
    def reading(self) -> Iterator[MemoryTransaction]:
        with self._session() as session, session.begin_transaction() as transaction:
            found = transaction.run(_READ, namespace=self._settings.namespace).single()
            meta, published = found or ({"version": str(VERSION)}, 0)
            yield self._open(transaction, {**meta, "clock": str(published)}, published)

    @contextmanager
    def writing(self) -> Iterator[MemoryTransaction]:
        with self._session() as session:
            with session.begin_transaction() as transaction:
                locked = transaction.run(_LOCK, namespace=self._settings.namespace, version=str(VERSION))
                db = self._open(transaction, locked.single(strict=True)[0], None)
                yield db
            session.run(
                _PUBLISH, namespace=self._settings.namespace, stamp=int(db.meta("clock") or 0)
            ).consume()
            self._create(session, db.wanted_indexes)  # a transaction cannot change both data and schema

    def await_writers(self) -> None:
        with self.writing():
            pass

    def close(self) -> None:
        with self._connecting:
            if self._driver:
                self._driver.close()
            self._driver = None

    def _open(
        self, transaction: neo4j.Transaction, meta: dict[str, str], published: int | None
    ) -> GraphTransaction:
        db = GraphTransaction(transaction, self._settings.namespace, meta, published, self._indexes)
        require_known_version(db)
        return db

    @contextmanager
    def _session(self) -> Iterator[neo4j.Session]:
        try:
            with self._connecting:
                driver = self._driver = self._driver or self._connect()
            with driver.session(database=self._database) as session:
                yield session
        except (DriverError, Neo4jError) as error:
            raise self._explain(error) from None

    def _connect(self) -> neo4j.Driver:
        driver = neo4j.GraphDatabase.driver(
            self._address,
            auth=self._auth,
            connection_timeout=_CONNECT_SECONDS,
            liveness_check_timeout=0,  # replaces a connection that the server dropped while it was idle
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        )
        try:
            with driver.session(database=self._database) as session:
                self._indexes = set(
                    session.run("SHOW INDEXES YIELD name, state WHERE state = 'ONLINE'").value()
                )
                self._create(session, neo4j_graph.SCHEMA)
        except BaseException:
            driver.close()
            raise
        return driver

    def _create(self, session: neo4j.Session, indexes: Mapping[str, str]) -> None:
        missing = [name for name in indexes if name not in self._indexes]
        for name in missing:
            try:
                session.execute_write(
                    lambda transaction, query: transaction.run(query).consume(), indexes[name]
                )
            except ClientError as error:  # another process may create it at the same moment
                if "AlreadyExists" not in (error.code or ""):
                    raise
        if missing:
            session.run("CALL db.awaitIndexes()").consume()
            self._indexes.update(missing)

    def _explain(self, error: DriverError | Neo4jError) -> OperationalError:
        name = self._settings.variable_of
        said = str(error.message if isinstance(error, Neo4jError) else error)
        cause = one_line(self._settings.without_secrets(said), 400)
        hint = f"Check {name('url')}, and that the server is running."
        if isinstance(error, AuthError) or "AuthenticationRateLimit" in str(error):
            cause = "the server refused the user name or the password (authentication failed)."
            hint = f"Check {name('neo4j_username')} and {name('neo4j_password')}, or those in the URL."
        elif isinstance(error, IncompleteCommit):
            cause = "the connection was lost during a commit, so the write may or may not be stored."
            hint = "Repeat it once the server is running. An episode that is sent twice is stored once."
        elif isinstance(error, DriverError):
            cause = f"the server is unreachable, or the connection was lost. {cause}"
        message = f"Cannot use the memory in Neo4j at {self._address.partition('?')[0]}: {cause}"
        return OperationalError("memory-database", message, hint)
