"""One namespace of memory, with its back end and its models."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Self

from keepcoding.domain.errors import KeepCodingError, PrerequisiteError
from keepcoding.domain.text import counted
from keepcoding.git.known_secrets import secrets_of
from keepcoding.memory import facts, times
from keepcoding.memory.backend import Backend, MemoryTransaction
from keepcoding.memory.episodes import PENDING, find_episode
from keepcoding.memory.ingest import Ingest
from keepcoding.memory.inputs import NewEpisode, NodeQuery, SearchQuery
from keepcoding.memory.keywords import KeywordMatches
from keepcoding.memory.ledger import last_stamp
from keepcoding.memory.record_vectors import RecordVectors
from keepcoding.memory.records import ExternalRecord
from keepcoding.memory.results import BacklogResult, Episode, NodeState, Remembered, SearchResults
from keepcoding.memory.rows import EpisodeHeader
from keepcoding.memory.search import MemorySearch, QueryEmbedding
from keepcoding.memory.settings import MemorySettings, variable
from keepcoding.memory.sqlite_backend import SqliteBackend
from keepcoding.memory.vector_index import (
    EXTRA_HAS_LOCAL_MODEL,
    Report,
    VectorIndex,
    missing_embedder,
    no_progress,
    unembedded_count,
)
from keepcoding.system.installation import missing_extra
from keepcoding.system.secrets.scanner import mask_secrets
from keepcoding.system.telemetry import span

# An ordinary call embeds only this much of a backlog, so that it stays fast.
_MAX_EMBEDDED_PER_CALL = 256
_MAX_CONSECUTIVE_FAILURES = 3
_NOTHING_EXTRACTED = (
    f"Nothing was extracted: no facts were given, and {variable('model')} is not set. "
    "The episode is stored and searchable."
)


def open_backend(state_dir: Path, settings: MemorySettings) -> Backend:
    url = settings.url.get_secret_value() if settings.url else ""
    if settings.database == "sqlite":
        path = Path("/", url.removeprefix("sqlite:///")) if url else state_dir / "memory.db"
        is_default = settings.namespace == "default"
        return SqliteBackend(path if is_default else path.with_stem(f"{path.stem}-{settings.namespace}"))
    try:
        if settings.database == "neo4j":
            from keepcoding.memory.neo4j_backend import Neo4jBackend

            return Neo4jBackend(url, settings)
        from keepcoding.memory.postgres_backend import PostgresBackend

        return PostgresBackend(url, settings.namespace, settings.without_secrets)
    except ImportError:
        product = "Neo4j" if settings.database == "neo4j" else "PostgreSQL"
        raise missing_extra(settings.database, f"Memory in {product}") from None


class MemoryStore:
    """Safe to share between threads. With `read_only`, a search writes and downloads nothing."""

    def __init__(
        self,
        state_dir: Path,
        settings: MemorySettings,
        *,
        read_only: bool = False,
        report: Report = no_progress,
        work_tree: Path | None = None,
    ) -> None:
        self._work_tree = work_tree or state_dir
        self.settings = settings
        self.backend = open_backend(state_dir, settings)
        self._read_only = read_only
        self._report = report
        self._index = VectorIndex(self.backend, settings, report, may_download=not read_only)
        self._ingest = Ingest(self.backend, settings, self._index)
        self._record_vectors = RecordVectors(
            state_dir / "record-vectors.db", self._index, read_only=read_only
        )
        self._embeds = settings.chosen_embedder != "none"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.backend.close()

    def remember(self, new: NewEpisode, *, ask_model: bool = True) -> Remembered:
        """Store an episode. If the model fails, this raises an error with `episodeId`, but the episode is stored."""
        started = time.perf_counter()
        with span("memory.ingest", source_type=new.source_type) as traced, secrets_of(self._work_tree):
            episode, reply = self._ingest.store(new)
            if self.settings.model and ask_model:
                self._ingest.finish(episode, reply)
            elif not self.settings.model and episode.pending == "extraction":
                reply.notes.append(_NOTHING_EXTRACTED)
            try:
                if self._embeds:
                    self._index.catch_up("documents", _MAX_EMBEDDED_PER_CALL)
            except KeepCodingError as error:
                reply.notes.append(f"For now it is found by keyword only. {_message_and_hint(error)}")
            traced.set(created=reply.relationships_created, invalidated=reply.edges_invalidated)
        reply.processing_time_ms = round((time.perf_counter() - started) * 1000)
        return reply

    def search(self, question: SearchQuery, records: Sequence[ExternalRecord] = ()) -> SearchResults:
        with span("memory.search", k=question.k) as traced:
            scope = times.Scope.of(question.at, question.known_at)
            known = [record for record in records if record.known_from <= scope.known]
            with self._view(question.known_at) as db:
                keywords = KeywordMatches(db, question, scope, known)
            embedding, notes = self._embed_query(question.query, keywords, known)
            with self.backend.reading() as db:
                hits = MemorySearch(db, question, scope, known, keywords).hits(embedding)
            found = SearchResults(hits=hits, mode="hybrid" if embedding else "keyword", notes=notes)
            traced.set(hits=len(hits), mode=found.mode)
            return found

    def state(self, question: NodeQuery) -> NodeState:
        with self._view(question.known_at) as db:
            return facts.state(db, question)

    def episode(self, episode_id: str) -> Episode:
        with self.backend.reading() as db:
            return find_episode(db, episode_id)

    def retry(self, records: Sequence[ExternalRecord] = ()) -> BacklogResult:
        """Run the extraction and embedding that failed or were skipped."""
        done = self.ask_model()
        try:
            done.embedded = self._embed_everything(records) if self._embeds else 0
        except KeepCodingError as error:
            done.problems.append(_message_and_hint(error))
        return done

    def ask_model(self, *, thread: str | None = None, limit: int | None = None) -> BacklogResult:
        """Finish the episodes that wait for the model: all, or the latest `limit` of one thread."""
        done, failures = BacklogResult(), 0
        if not self.settings.model:
            return done
        with self.backend.reading() as db:
            rows = db.find(EpisodeHeader, pending=PENDING, order="-known_from")
        episode_ids = [row.id for row in rows if thread in (None, row.thread)][:limit]
        for number, episode_id in enumerate(episode_ids):
            self._report(f"Extracting · {len(episode_ids) - number:,} left")
            try:
                self._ingest.finish(self.episode(episode_id), Remembered(episode_id=episode_id))
                done.extracted, failures = done.extracted + 1, 0
            except KeepCodingError as error:
                done.problems.append(_message_and_hint(error))
                if (failures := failures + 1) == _MAX_CONSECUTIVE_FAILURES:
                    break
        return done

    def reindex(self, records: Sequence[ExternalRecord] = ()) -> BacklogResult:
        """Embed everything again with the present model. If this is cut short, `retry` carries on."""
        if not self._embeds:
            hint = (
                self._how_to_embed
                if self.settings.embedder == "none"
                else _message_and_hint(missing_embedder(self.settings))
            )
            raise PrerequisiteError("no-embedder", "There is no embedder to index with.", hint)
        self._index.clear()
        return BacklogResult(embedded=self._embed_everything(records))

    def _embed_everything(self, records: Sequence[ExternalRecord]) -> int:
        embedded, left = self._index.catch_up("documents"), len(records)
        while left:
            done, left = self._record_vectors.fill(records, _MAX_EMBEDDED_PER_CALL)
            embedded += done
            if left:
                self._report(f"Embedding claims and notes · {left:,} left")
        return embedded

    @property
    def _how_to_embed(self) -> str:
        if self.settings.embedder == "none":
            return f"Unset {variable('embedder')} to use one."
        endpoint = "" if EXTRA_HAS_LOCAL_MODEL else f" and set {variable('embedding_url')}"
        return f"Install the `memory` extra{endpoint} to search by meaning too."

    def _embed_query(
        self, query: str, keywords: KeywordMatches, records: Sequence[ExternalRecord]
    ) -> tuple[QueryEmbedding | None, list[str]]:
        if not self._embeds:
            return None, [f"Searched by keyword only, as there is no embedder. {self._how_to_embed}"]
        with self.backend.reading() as db:
            left = unembedded_count(db)
        try:
            is_remote = self.settings.chosen_embedder == "openai"
            with secrets_of(self._work_tree):
                query = mask_secrets(query) if is_remote else query
            vector = self._index.embed([keywords.without_common_words(query)])[0]
            if left and not self._read_only:
                left -= self._index.catch_up("documents", _MAX_EMBEDDED_PER_CALL)
            left += self._record_vectors.fill(records, 0 if self._read_only else _MAX_EMBEDDED_PER_CALL)[1]
        except KeepCodingError as error:
            return None, [f"Searched by keyword only. {_message_and_hint(error)}"]
        backlog = (
            f"{counted(left, 'text')} can be found by keyword only, until `keep-coding memory retry` is run."
        )
        embedding = QueryEmbedding(vector, self._record_vectors.cosines(records, vector))
        return embedding, [backlog] if left > 0 else []

    @contextmanager
    def _view(self, known_at: datetime | None) -> Iterator[MemoryTransaction]:
        """Open a read view, once the writes stamped before `known_at` have ended, so that the past stays fixed."""
        if known_at and not self._read_only:
            with self.backend.reading() as db:
                may_be_uncommitted = last_stamp(db) < times.to_micros(known_at) <= db.now()
            if may_be_uncommitted:
                self.backend.await_writers()
        with self.backend.reading() as db:
            yield db


def _message_and_hint(error: KeepCodingError) -> str:
    return f"{error.message} {error.hint}"
