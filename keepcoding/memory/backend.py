"""The operations that a storage back end provides. The temporal rules and the ranking are written on top of them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeAlias

from keepcoding.domain.errors import PrerequisiteError
from keepcoding.memory.rows import DocumentRow, NewRow, Row

if TYPE_CHECKING:
    import numpy
    from numpy.typing import NDArray

# One vector of unit length, or a matrix with one in each row.
Vectors: TypeAlias = "NDArray[numpy.float32]"
# The records that have vectors. They are embedded in the order of their ids. SQL stores the name as `shelf`.
VectorTable = Literal["documents", "nodes"]

VERSION = 1


class Bound(NamedTuple):
    operator: Literal["<", "<=", ">", ">="]
    value: int


class MemoryTransaction(Protocol):
    def now(self) -> int:
        """Return the database's clock, which all its writers share."""

    def meta(self, name: str) -> str | None: ...

    def set_meta(self, name: str, value: str) -> None: ...

    def find(
        self, kind: type[Row], /, *, order: str = "", limit: int | None = None, **where: Any
    ) -> list[Row]:
        """Return the records whose fields match `where`: each is a value, a list of values or a `Bound`.

        The first field of `where` is the one to look up by. `order` is a list of fields such as `-start id`,
        where a minus sign puts the largest first.
        """

    def count(self, kind: type[Row], /, **where: Any) -> int: ...

    def add(self, row: NewRow) -> None: ...

    def add_document(self, row: DocumentRow, terms: Sequence[str]) -> None: ...

    def set_pending(self, episode_id: str, pending: str | None) -> None: ...

    def retire_fact(self, triple: str, start: int, stamp: int) -> None:
        """End the transaction time of the current fact with that triple and start."""

    def postings(self, terms: Sequence[str], last: int) -> list[dict[int, int]]:
        """For each term, count its occurrences in each document, up to the document `last`."""

    def embedded_through(self, table: VectorTable) -> int:
        """Return the id of the last record that has been embedded, or 0."""

    def add_vectors(self, table: VectorTable, first: int, vectors: Vectors) -> None:
        """Store vectors for the consecutive records that start at `first`."""

    def clear_vectors(self) -> None: ...

    def nearest(
        self, table: VectorTable, vector: Vectors, limit: int, last: int, *, repeatable: bool = False
    ) -> dict[int, float]:
        """Return the cosine similarity of the nearest records up to the record `last`, nearest first.

        A `repeatable` answer stays the same when more records are added.
        """


class Backend(Protocol):
    """Safe to share between threads. A failure of the database is an OperationalError."""

    def reading(self) -> AbstractContextManager[MemoryTransaction]:
        """Open a consistent read-only view, which does not block writers."""

    def writing(self) -> AbstractContextManager[MemoryTransaction]:
        """Open an atomic write transaction. Each namespace has one writer at a time."""

    def await_writers(self) -> None:
        """Return once every write that has begun has ended."""

    def close(self) -> None: ...


def comparisons(where: Mapping[str, Any]) -> Iterator[tuple[str, str, Any]]:
    """Yield the field, operator and value of each condition. SQL and Cypher spell these operators alike."""
    for field, wanted in where.items():
        if isinstance(wanted, Bound):
            yield field, wanted.operator, wanted.value
        else:
            yield field, "IN" if isinstance(wanted, list) else "=", wanted


def sort_keys(order: str) -> list[tuple[str, str]]:
    return [(key.lstrip("-"), "DESC" if key.startswith("-") else "ASC") for key in order.split()]


def require_known_version(db: MemoryTransaction) -> None:
    if (version := db.meta("version")) != str(VERSION):
        raise PrerequisiteError(
            "newer-memory",
            f"This memory has format {version}, and this Keep Coding reads format {VERSION}.",
            "Upgrade Keep Coding. Nothing was changed.",
        )
