"""Store an episode. It is committed before any model is called, and the unfinished work is recorded with it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from keepcoding.domain.errors import KeepCodingError
from keepcoding.memory import adjudication, resolution
from keepcoding.memory.backend import Backend, MemoryTransaction
from keepcoding.memory.episodes import find_episode
from keepcoding.memory.facts import describe, outdated_episodes
from keepcoding.memory.inputs import Entity, NewEpisode, NewFact, digest
from keepcoding.memory.ledger import FactChanges, Ledger, exclusive_relations
from keepcoding.memory.masking import mask
from keepcoding.memory.results import Episode, Remembered
from keepcoding.memory.rows import EpisodeHeader
from keepcoding.memory.settings import MemorySettings
from keepcoding.memory.timeline import Statement
from keepcoding.memory.times import ALL_KNOWN, FOREVER, Scope, to_instant, to_micros
from keepcoding.memory.vector_index import VectorIndex
from keepcoding.system.installation import missing_extra

if TYPE_CHECKING:
    from keepcoding.memory.language_model import LanguageModel


class Ingest:
    def __init__(self, backend: Backend, settings: MemorySettings, index: VectorIndex) -> None:
        self._backend = backend
        self._settings = settings
        self._index = index

    def store(self, new: NewEpisode) -> tuple[Episode, Remembered]:
        """Commit the episode, with the facts that came with it."""
        content, facts = mask(new.content, new.facts or [])
        fingerprint = digest(
            content, new.source_type, new.thread, *(fact.model_dump_json() for fact in facts)
        )
        reply = Remembered(episode_id="")
        if content != new.content or facts != (new.facts or []):
            reply.notes.append("A secret was masked.")
        aliases = self._aliases(facts, reply)
        with self._ledger() as ledger:
            said_at = new.timestamp or to_instant(_time_of_duplicate(ledger.db, fingerprint) or ledger.stamp)
            reply.episode_id = (
                f"episode-{digest(content, new.source_type, new.thread, to_micros(said_at))[:16]}"
            )
            episode = Episode(
                id=reply.episode_id,
                content=content,
                source_type=new.source_type,
                timestamp=said_at,
                thread=new.thread,
                pending="extraction",
                recorded_at=said_at,
            )
            reply.duplicate = not ledger.add_episode(episode, fingerprint)
            if new.facts is not None:
                reply.extraction = "given"
                self._add_facts(ledger, episode, facts, aliases, reply)
            return find_episode(ledger.db, episode.id), reply

    def finish(self, episode: Episode, reply: Remembered) -> None:
        """Run the episode's pending extraction and adjudication. After a failure, they stay pending."""
        try:
            if episode.pending == "extraction":
                episode = self._extract(episode, reply)
            if episode.pending == "adjudication":
                self._adjudicate(episode, reply)
        except KeepCodingError as error:
            undone = (
                "nothing was extracted"
                if episode.pending == "extraction"
                else "not checked for contradictions"
            )
            raise type(error)(
                error.code,
                f"{error.message} The episode is stored and searchable as {episode.id}, but {undone}.",
                f"{error.hint.rstrip('.')}. Then run `keep-coding memory retry`, or send the episode again.",
                episodeId=episode.id,
            ) from None

    @cached_property
    def _model(self) -> "LanguageModel":
        try:
            from keepcoding.memory.language_model import LanguageModel

            return LanguageModel(self._settings)
        except ImportError:
            raise missing_extra("memory", "Extraction by a model") from None

    def _extract(self, episode: Episode, reply: Remembered) -> Episode:
        with self._backend.reading() as db:
            exclusive = self._settings.exclusive or exclusive_relations(db)
        stated, notes = self._model.extract(episode, exclusive)
        _, facts = mask("", stated)
        reply.extraction = "model"
        reply.notes += notes
        aliases = self._aliases(facts, reply)
        with self._ledger() as ledger:
            if find_episode(ledger.db, episode.id).pending == "extraction":  # or another process was quicker
                self._add_facts(ledger, episode, facts, aliases, reply)
            return find_episode(ledger.db, episode.id)

    def _adjudicate(self, episode: Episode, reply: Remembered) -> None:
        endings = list(adjudication.endings(self._backend, episode, self._model.contradicted))
        with self._ledger() as ledger:
            _report(ledger.db, ledger.add_statements(endings), reply)
            ledger.db.set_pending(episode.id, None)

    @contextmanager
    def _ledger(self) -> Iterator[Ledger]:
        with self._backend.writing() as db:
            ledger = Ledger(db)
            if self._settings.exclusive is not None:
                ledger.set_exclusive(self._settings.exclusive)
            yield ledger

    def _aliases(self, facts: Sequence[NewFact], reply: Remembered) -> list[tuple[Entity, str]]:
        if self._settings.resolution == "lexical" or not facts:
            return []
        entities = [entity for fact in facts for entity in (fact.subject, fact.object)]
        try:
            return resolution.find_aliases(self._backend, self._index, entities, self._settings.similarity)
        except KeepCodingError as error:
            reply.notes.append(f"Names were matched by spelling alone. {error.message}")
            return []

    def _add_facts(
        self,
        ledger: Ledger,
        episode: Episode,
        facts: Sequence[NewFact],
        aliases: Sequence[tuple[Entity, str]],
        reply: Remembered,
    ) -> None:
        for alias, node in aliases:
            ledger.add_alias(alias, node)
        statements = [_statement(ledger, episode, fact) for fact in facts]
        change = ledger.add_statements(statements)
        pending = find_episode(ledger.db, episode.id).pending
        if self._settings.adjudicate and change.created:
            ledger.db.set_pending(episode.id, "adjudication")
        elif pending == "extraction":
            ledger.db.set_pending(episode.id, None)
        reply.entities_extracted = len({key for said in statements for key in (said.subject, said.object)})
        _report(ledger.db, change, reply)


def _time_of_duplicate(db: MemoryTransaction, fingerprint: str) -> int | None:
    """Return the time of an earlier episode with the same text, unless later facts have contradicted it."""
    for earlier in db.find(EpisodeHeader, fingerprint=fingerprint, order="-said_at", limit=1):
        said_at, now = earlier.said_at, db.now()
        if said_at <= now and not outdated_episodes(db, [earlier.id], Scope(now, ALL_KNOWN, FOREVER)):
            return said_at
    return None


def _statement(ledger: Ledger, episode: Episode, fact: NewFact) -> Statement:
    said_at, start = to_micros(episode.timestamp), to_micros(fact.start(episode.timestamp))
    subject, object_ = (ledger.mention(each, min(start, said_at)) for each in (fact.subject, fact.object))
    end = to_micros(fact.valid_to) if fact.valid_to else FOREVER
    return Statement(subject, fact.predicate, object_, start, end, episode.id, said_at)


def _report(db: MemoryTransaction, change: FactChanges, reply: Remembered) -> None:
    reply.created += describe(db, change.created)
    reply.invalidated += describe(db, change.invalidated)
    reply.relationships_created, reply.edges_invalidated = len(reply.created), len(reply.invalidated)
