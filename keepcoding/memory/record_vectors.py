"""Cache the vectors of external records in a local file, which may be deleted at any time."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from keepcoding.memory.backend import Vectors
from keepcoding.memory.records import ExternalRecord
from keepcoding.memory.vector_index import PROBE, VectorIndex
from keepcoding.system.files import make_private_folder


class RecordVectors:
    def __init__(self, path: Path, index: VectorIndex, *, read_only: bool) -> None:
        self._path = path
        self._index = index
        self._read_only = read_only
        self._vectors: dict[str, bytes] = {}

    def fill(self, records: Sequence[ExternalRecord], limit: int) -> tuple[int, int]:
        """Embed up to `limit` records, newest first. Return how many were embedded and how many are left."""
        if not records:
            return 0, 0
        if not self._is_from_current_model(self._vectors):
            saved = _load(self._path)
            self._vectors = saved if self._is_from_current_model(saved) else {}
        texts = dict.fromkeys(record.text for record in reversed(records))
        missing = [text for text in texts if text not in self._vectors]
        if batch := missing[:limit]:
            vectors = self._index.embedder.embed([PROBE, *batch]).astype("<f2")
            added = {text: vector.tobytes() for text, vector in zip([PROBE, *batch], vectors, strict=True)}
            if not self._read_only:
                _save(self._path, added, replace=not self._vectors)
            self._vectors |= added
        return len(batch), len(missing) - len(batch)

    def cosines(self, records: Sequence[ExternalRecord], vector: Vectors) -> dict[int, float]:
        """Return the similarity of each record that has a vector, by its index."""
        found = {index: row for index, each in enumerate(records) if (row := self._vectors.get(each.text))}
        matrix = _decode(b"".join(found.values())).reshape(-1, len(vector))
        return dict(zip(found, (matrix @ vector).tolist(), strict=True))

    def _is_from_current_model(self, vectors: dict[str, bytes]) -> bool:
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


def _save(path: Path, vectors: dict[str, bytes], *, replace: bool) -> None:
    try:
        make_private_folder(path.parent)
        if replace:
            path.unlink(missing_ok=True)
        with closing(sqlite3.connect(path)) as cache, cache:
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (text TEXT PRIMARY KEY, vector BLOB NOT NULL)")
            cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors.items())
    except (OSError, sqlite3.Error):
        pass  # they will be computed again
