"""One namespace of memory, with its back end and its models."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Self

from keepcoding.domain.errors import KeepCodingError, PrerequisiteError
from keepcoding.domain.text import counted
from keepcoding.memory import facts, times
from keepcoding.memory.answers import CaughtUp, Episode, Found, Remembered, State
from keepcoding.memory.backend import Backend, Transaction
from keepcoding.memory.episodes import find_episode
from keepcoding.memory.ingest import Ingest
from keepcoding.memory.inputs import NewEpisode, NodeQuestion, Question
from keepcoding.memory.ledger import last_stamp
from keepcoding.memory.record_vectors import RecordVectors
from keepcoding.memory.records import Record
from keepcoding.memory.search import Meaning, Search
from keepcoding.memory.settings import Settings, variable
from keepcoding.memory.sqlite_backend import SqliteBackend
from keepcoding.memory.vector_index import (
    EXTRA_HAS_LOCAL_MODEL,
    Report,
    VectorIndex,
    missing_embedder,
    quietly,
    waiting,
)
from keepcoding.system.installation import missing_extra
from keepcoding.system.secrets.scanner import mask_secrets
from keepcoding.system.telemetry import span

# An ordinary call works off only this much of a backlog, so that it is never held up for long.
_MAX_EMBEDDED_IN_PASSING = 256
_FAILURES_BEFORE_GIVING_UP = 3
_NOTHING_EXTRACTED = (
    f"Nothing was extracted: no facts were given, and {variable('model')} is not set. "
    "The episode is stored and searchable."
)


def sqlite_path(state_dir: Path, settings: Settings) -> Path | None:
    """None where memory is in PostgreSQL."""
    url = settings.url.get_secret_value() if settings.url else None
    if url and not url.startswith("sqlite:"):
        return None
    path = Path("/", url.removeprefix("sqlite:///")) if url else state_dir / "memory.db"
    return path if settings.namespace == "default" else path.with_stem(f"{path.stem}-{settings.namespace}")


def open_backend(state_dir: Path, settings: Settings) -> Backend:
    if path := sqlite_path(state_dir, settings):
        return SqliteBackend(path)
    try:
        from keepcoding.memory.postgres_backend import PostgresBackend
    except ImportError:
        raise missing_extra("postgres", "Memory in PostgreSQL") from None
    assert settings.url
    return PostgresBackend(settings.url.get_secret_value(), settings.namespace, settings.without_secrets)


class MemoryStore:
    """Safe to share between threads. With `read_only`, a search writes and downloads nothing."""

    def __init__(
        self, state_dir: Path, settings: Settings, *, read_only: bool = False, report: Report = quietly
    ) -> None:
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
        """Where the model fails this raises, with `episodeId`; the episode is stored all the same."""
        started = time.perf_counter()
        with span("memory.ingest", source_type=new.source_type) as traced:
            episode, reply = self._ingest.store(new)
            if self.settings.model and ask_model:
                self._ingest.finish(episode, reply)
            elif not self.settings.model and episode.pending == "extraction":
                reply.notes.append(_NOTHING_EXTRACTED)
            try:
                if self._embeds:
                    self._index.catch_up("documents", _MAX_EMBEDDED_IN_PASSING)
            except KeepCodingError as error:
                reply.notes.append(f"For now it is found by keyword only. {_told(error)}")
            traced.set(created=reply.relationships_created, invalidated=reply.edges_invalidated)
        reply.processing_time_ms = round((time.perf_counter() - started) * 1000)
        return reply

    def search(self, question: Question, records: Sequence[Record] = ()) -> Found:
        with span("memory.search", k=question.k) as traced:
            scope = times.Scope.of(question.at, question.known_at)
            known = [record for record in records if record.known_from <= scope.known]
            meaning, notes = self._meaning_of(question.query, known)
            with self._view(question.known_at) as db:
                hits = Search(db, question, scope, known).hits(meaning)
            found = Found(hits=hits, mode="hybrid" if meaning else "keyword", notes=notes)
            traced.set(hits=len(hits), mode=found.mode)
            return found

    def state(self, question: NodeQuestion) -> State:
        with self._view(question.known_at) as db:
            return facts.state(db, question)

    def episode(self, episode_id: str) -> Episode:
        with self.backend.reading() as db:
            return find_episode(db, episode_id)

    def retry(self, records: Sequence[Record] = ()) -> CaughtUp:
        """Do all that a model or an embedder failed to do, or was not there to do."""
        done = self.ask_model()
        try:
            done.embedded = self._embed_everything(records) if self._embeds else 0
        except KeepCodingError as error:
            done.problems.append(_told(error))
        return done

    def ask_model(self, *, thread: str | None = None, most: int | None = None) -> CaughtUp:
        """Finish the episodes that wait for the model: all, or the latest `most` of one thread."""
        done, failures = CaughtUp(), 0
        if not self.settings.model:
            return done
        with self.backend.reading() as db:
            rows = db.rows(
                "SELECT id, thread FROM episodes WHERE pending IS NOT NULL ORDER BY known_from DESC"
            )
        episode_ids = [episode_id for episode_id, its_thread in rows if thread in (None, its_thread)][:most]
        for number, episode_id in enumerate(episode_ids):
            self._report(f"Extracting · {len(episode_ids) - number:,} left")
            try:
                self._ingest.finish(self.episode(episode_id), Remembered(episode_id=episode_id))
                done.extracted, failures = done.extracted + 1, 0
            except KeepCodingError as error:
                done.problems.append(_told(error))
                if (failures := failures + 1) == _FAILURES_BEFORE_GIVING_UP:
                    break
        return done

    def reindex(self, records: Sequence[Record] = ()) -> CaughtUp:
        """Embed everything again with the present model. If this is cut short, `retry` carries on."""
        if not self._embeds:
            hint = (
                self._how_to_embed
                if self.settings.embedder == "none"
                else _told(missing_embedder(self.settings))
            )
            raise PrerequisiteError("no-embedder", "There is no embedder to index with.", hint)
        self._index.clear()
        return CaughtUp(embedded=self._embed_everything(records))

    def _embed_everything(self, records: Sequence[Record]) -> int:
        embedded, left = self._index.catch_up("documents"), len(records)
        while left:
            done, left = self._record_vectors.fill(records, _MAX_EMBEDDED_IN_PASSING)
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

    def _meaning_of(self, query: str, records: Sequence[Record]) -> tuple[Meaning | None, list[str]]:
        if not self._embeds:
            return None, [f"Searched by keyword only, as there is no embedder. {self._how_to_embed}"]
        with self.backend.reading() as db:
            left = waiting(db)
        try:
            sent_away = self.settings.chosen_embedder == "openai"
            vector = self._index.embed([mask_secrets(query) if sent_away else query])[0]
            if left and not self._read_only:
                left -= self._index.catch_up("documents", _MAX_EMBEDDED_IN_PASSING)
            left += self._record_vectors.fill(records, 0 if self._read_only else _MAX_EMBEDDED_IN_PASSING)[1]
        except KeepCodingError as error:
            return None, [f"Searched by keyword only. {_told(error)}"]
        backlog = (
            f"{counted(left, 'text')} can be found by keyword only, until `keep-coding memory retry` is run."
        )
        return Meaning(vector, self._record_vectors.cosines(records, vector)), [backlog] if left > 0 else []

    @contextmanager
    def _view(self, known_at: datetime | None) -> Iterator[Transaction]:
        """A write stamped before `known_at` may be yet to commit. Unless we wait, the past would change."""
        if known_at and not self._read_only:
            with self.backend.reading() as db:
                in_doubt = last_stamp(db) < times.to_micros(known_at) <= db.now()
            if in_doubt:
                self.backend.await_writers()
        with self.backend.reading() as db:
            yield db


def _told(error: KeepCodingError) -> str:
    return f"{error.message} {error.hint}"
