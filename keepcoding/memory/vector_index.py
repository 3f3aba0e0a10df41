"""Keep the vectors of one memory complete, and all from one model."""

import json
import sys
import threading
import uuid
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from keepcoding.domain.errors import OperationalError, PrerequisiteError
from keepcoding.memory.backend import Backend, Bound, MemoryTransaction, Vectors, VectorTable
from keepcoding.memory.documents import index_size
from keepcoding.memory.nodes import last_node_id
from keepcoding.memory.rows import DocumentRow, NodeRow
from keepcoding.memory.settings import MemorySettings, variable
from keepcoding.system.installation import missing_extra

if TYPE_CHECKING:
    from keepcoding.memory.embedders import Embedder

_BATCH = 64
# A server may change its model and keep the name. The vector of this sentence reveals that.
PROBE = "The quick checkpoint passed every gate on Tuesday."
_SAME_MODEL_COSINE = 0.98
# As in pyproject.toml: onnxruntime has no build for later Pythons, so there the extra leaves it out.
_LAST_WITH_ONNX = 14
EXTRA_HAS_LOCAL_MODEL = sys.version_info[:2] <= (3, _LAST_WITH_ONNX)

Report = Callable[[str], None]


def no_progress(message: str) -> None:
    """Ignore a progress message."""


def unembedded_count(db: MemoryTransaction, table: VectorTable = "documents") -> int:
    last = index_size(db).last if table == "documents" else last_node_id(db)
    return max(last - db.embedded_through(table), 0)


def _texts_from(db: MemoryTransaction, table: VectorTable, first: int) -> list[str]:
    if table == "documents":
        return [row.text for row in db.find(DocumentRow, id=Bound(">=", first), order="id", limit=_BATCH)]
    return [row.name for row in db.find(NodeRow, id=Bound(">=", first), order="id", limit=_BATCH)]


def indexed_with(db: MemoryTransaction) -> str | None:
    """Return the name of the model that produced the stored vectors."""
    stored = db.meta("embedder")
    return json.loads(stored)["name"] if stored else None


def missing_embedder(settings: MemorySettings) -> PrerequisiteError:
    if EXTRA_HAS_LOCAL_MODEL or settings.chosen_embedder == "openai":
        return missing_extra("memory", "An embedder")
    return PrerequisiteError(
        "no-embedder",
        f"The local embedder needs the `memory` extra on Python 3.{_LAST_WITH_ONNX} or earlier.",
        f"Install Keep Coding with such a Python, or set {variable('embedding_url')} to an endpoint.",
    )


class VectorIndex:
    """Methods raise a KeepCodingError where the embedder is missing, failing or not the one indexed with."""

    def __init__(
        self, backend: Backend, settings: MemorySettings, report: Report, *, may_download: bool
    ) -> None:
        self._backend = backend
        self._settings = settings
        self._report = report
        self._may_download = may_download
        self._catching_up = threading.Lock()
        self._verified: tuple[str, int] | None = None

    @property
    def embedder(self) -> "Embedder":
        try:
            from keepcoding.memory.embedders import embedder_for

            return embedder_for(self._settings, self._may_download)
        except ImportError:
            raise missing_embedder(self._settings) from None

    def is_same_model(self, probe: "Vectors | Sequence[float]") -> bool:
        """Return whether our embedder gives nearly this vector for PROBE. An endpoint's output varies a little."""
        ours = self._probe()
        return len(ours) == len(probe) and bool(ours @ probe >= _SAME_MODEL_COSINE * (ours @ ours))

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Embed texts, and check that the vectors are comparable with the stored ones."""
        vectors = self.embedder.embed(texts)
        with self._backend.reading() as db:
            self._require_same_model(db.meta("embedder"), vectors)
        return vectors

    def catch_up(self, table: VectorTable, limit: int | None = None) -> int:
        """Embed up to `limit` of the rows that have no vector yet, and return how many."""
        done = 0
        with self._catching_up:
            while limit is None or done < limit:
                with self._backend.reading() as db:
                    first, left = db.embedded_through(table) + 1, unembedded_count(db, table)
                    texts = _texts_from(db, table, first)
                if not texts:
                    break
                if left > _BATCH:
                    self._report(f"Embedding · {left:,} left")
                self._store(table, first, self.embed(texts))
                done += len(texts)
                if len(texts) == left:
                    break
        return done

    def clear(self) -> None:
        self.embedder.forget()
        self._probe()  # the old vectors go only once the new model is seen to work
        with self._backend.writing() as db:
            db.clear_vectors()
            self._describe_model(db)

    def _store(self, table: VectorTable, first: int, vectors: Vectors) -> None:
        self._probe()  # computed before the lock is taken
        with self._backend.writing() as db:
            self._require_same_model(db.meta("embedder") or self._describe_model(db), vectors)
            # Another process may have done some of them meanwhile, or begun a re-index.
            done = db.embedded_through(table) + 1 - first
            if 0 <= done < len(vectors):
                db.add_vectors(table, first + done, vectors[done:])

    def _probe(self) -> Vectors:
        probe: Vectors = self.embedder.embed([PROBE])[0]
        return probe

    def _describe_model(self, db: MemoryTransaction) -> str:
        described = json.dumps(
            {"name": self._settings.embedder_name, "id": uuid.uuid4().hex, "probe": self._probe().tolist()}
        )
        db.set_meta("embedder", described)
        return described

    def _require_same_model(self, described: str | None, vectors: Vectors) -> None:
        size = vectors.shape[1]
        if described is None or self._verified == (described, size):
            return
        stored, name = json.loads(described), self._settings.embedder_name
        if len(self._probe()) != size:  # the model changed while this process ran
            self.embedder.forget()
        if (stored["name"], len(stored["probe"])) != (name, size):
            change = f"{stored['name']} ({len(stored['probe'])} dimensions) to {name} ({size} dimensions)"
        elif not self.is_same_model(stored["probe"]):
            change = f"{name} to another of the same name"
        else:
            self._verified = (described, size)
            return
        raise OperationalError(
            "embedder-changed",
            f"The embedding model changed from {change}, and their vectors cannot be compared.",
            "Run `keep-coding memory reindex`, or go back to the earlier model.",
        )
