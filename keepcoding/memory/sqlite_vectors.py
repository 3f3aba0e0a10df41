"""Nearest vectors for SQLite: a shortlist by the signs of the components, then exact cosines.

Signs take one bit each, so those of 100,000 vectors stay in memory in 5 MB and are compared in a millisecond.
"""

import functools
import threading

import numpy
from numpy.typing import NDArray

from keepcoding.memory.backend import Vectors, VectorTable
from keepcoding.memory.sql import SqlTransaction

_SHORTLIST_FACTOR = 3
_MIN_SHORTLIST = 300


def encode(vector: Vectors) -> tuple[bytes, bytes]:
    """Return a vector's signs, padded to 64-bit words, and the vector at half precision."""
    signs = numpy.packbits(vector > 0).tobytes()
    return signs + bytes(-len(signs) % 8), vector.astype("<f2").tobytes()


def nearest(
    db: SqlTransaction, table: VectorTable, vector: Vectors, limit: int, last: int
) -> dict[int, float]:
    wanted = numpy.frombuffer(encode(vector)[0], numpy.uint64)
    words = _signs_of(db.meta("embedder"), table, len(wanted)).up_to(db, last)
    differing = numpy.zeros(words.shape[1], numpy.uint16)
    for column, word in zip(words, wanted, strict=True):
        differing += numpy.bitwise_count(column ^ word)
    rows = db.rows(
        "SELECT id, vector FROM vectors WHERE shelf = :table AND id IN :ids",
        table=table,
        ids=(_smallest(differing, max(limit * _SHORTLIST_FACTOR, _MIN_SHORTLIST)) + 1).tolist(),
    )
    matrix = numpy.frombuffer(b"".join(row[1] for row in rows), "<f2").reshape(len(rows), len(vector))
    cosines = matrix.astype(numpy.float32) @ vector
    return {rows[index][0]: float(cosines[index]) for index in numpy.argsort(-cosines, kind="stable")[:limit]}


def _smallest(distances: NDArray[numpy.uint16], count: int) -> NDArray[numpy.intp]:
    if len(distances) <= count:
        return numpy.arange(len(distances))
    within = numpy.flatnonzero(distances <= numpy.partition(distances, count)[count])
    return within[numpy.argsort(distances[within], kind="stable")[:count]]


class _Signs:
    """The signs of one table's vectors; row N is column N - 1. Vectors are only appended, so only new ones are read."""

    def __init__(self, table: VectorTable, words: int) -> None:
        self._table = table
        self._words: NDArray[numpy.uint64] = numpy.empty((words, 0), numpy.uint64)
        self._lock = threading.Lock()

    def up_to(self, db: SqlTransaction, last: int) -> NDArray[numpy.uint64]:
        with self._lock:
            height, loaded = self._words.shape
            if rows := db.rows(
                "SELECT signs FROM vectors WHERE shelf = :table AND id > :loaded ORDER BY id",
                table=self._table,
                loaded=loaded,
            ):
                added = numpy.frombuffer(b"".join(row[0] for row in rows), numpy.uint64).reshape(-1, height)
                self._words = numpy.ascontiguousarray(numpy.hstack([self._words, added.T]))
            return self._words[:, :last]


@functools.lru_cache(maxsize=8)
def _signs_of(index_identity: str | None, table: VectorTable, words: int) -> _Signs:
    """Return the cached signs. `index_identity` has a random id, so each memory and re-index gets its own."""
    return _Signs(table, words)
