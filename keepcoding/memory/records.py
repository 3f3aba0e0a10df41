"""Knowledge that lives outside memory (claims, decisions, assumptions, failures), as search sees it.

It is read afresh and never copied into memory, so it follows `git pull` and a change of branch by itself.
"""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from keepcoding.memory.backend import Vectors
from keepcoding.memory.inputs import Kind
from keepcoding.memory.terms import fold, index_terms, visible_part
from keepcoding.memory.times import FOREVER, Scope
from keepcoding.memory.vector_index import PROBE, VectorIndex


@dataclass(frozen=True)
class Record:
    """Times are microseconds. `end_known` is when we learned of `valid_to`."""

    kind: Kind
    id: str
    text: str
    source: str
    valid_from: int
    known_from: int
    valid_to: int = FOREVER
    end_known: int = 0

    def end(self, scope: Scope) -> int:
        return self.valid_to if self.end_known <= scope.known else FOREVER

    def holds(self, scope: Scope) -> bool:
        return (
            self.known_from <= scope.known and self.valid_from <= scope.latest and scope.at < self.end(scope)
        )

    @cached_property
    def folded(self) -> str:
        return fold(self.text).replace("\\", "/")

    @cached_property
    def terms(self) -> Counter[str]:
        return Counter(index_terms(self.text))


def postings(records: Sequence[Record], term: str) -> dict[int, int]:
    """By index. A substring test spares us the splitting of nearly every record into terms."""
    part = visible_part(term)
    return {
        index: record.terms[term]
        for index, record in enumerate(records)
        if part in record.folded and term in record.terms
    }


class RecordVectors:
    """The vectors of records, in a file of this clone that may be deleted at any time."""

    def __init__(self, path: Path, index: VectorIndex, *, read_only: bool) -> None:
        self._path = path
        self._index = index
        self._read_only = read_only
        self._vectors: dict[str, bytes] = {}

    def fill(self, records: Sequence[Record], most: int) -> tuple[int, int]:
        """Embed up to `most` records, the latest first. Returns how many were done, and how many are left."""
        if not records:
            return 0, 0
        if not self._are_of_this_model(self._vectors):
            saved = _load(self._path)
            self._vectors = saved if self._are_of_this_model(saved) else {}
        texts = dict.fromkeys(record.text for record in reversed(records))
        missing = [text for text in texts if text not in self._vectors]
        if batch := missing[:most]:
            vectors = self._index.embedder.embed([PROBE, *batch]).astype("<f2")
            added = {text: vector.tobytes() for text, vector in zip([PROBE, *batch], vectors, strict=True)}
            if not self._read_only:
                _save(self._path, added, afresh=not self._vectors)
            self._vectors |= added
        return len(batch), len(missing) - len(batch)

    def cosines(self, records: Sequence[Record], vector: Vectors) -> dict[int, float]:
        """By index, for the records that have a vector."""
        found = {index: row for index, each in enumerate(records) if (row := self._vectors.get(each.text))}
        matrix = _decode(b"".join(found.values())).reshape(-1, len(vector))
        return dict(zip(found, (matrix @ vector).tolist(), strict=True))

    def _are_of_this_model(self, vectors: dict[str, bytes]) -> bool:
        return PROBE in vectors and self._index.is_same_model(_decode(vectors[PROBE]))


def _decode(data: bytes) -> Vectors:
    import numpy

    return numpy.frombuffer(data, "<f2").astype(numpy.float32)


def _load(path: Path) -> dict[str, bytes]:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as cache:
            return dict(cache.execute("SELECT text, vector FROM vectors"))
    except sqlite3.Error:
        return {}


def _save(path: Path, vectors: dict[str, bytes], *, afresh: bool) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if afresh:
            path.unlink(missing_ok=True)
        with closing(sqlite3.connect(path)) as cache, cache:
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (text TEXT PRIMARY KEY, vector BLOB NOT NULL)")
            cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors.items())
    except (OSError, sqlite3.Error):
        pass  # they will be computed again
