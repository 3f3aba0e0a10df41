"""Load the possible results of a search, leaving out those that do not hold at the requested times."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from keepcoding.memory.backend import Bound, MemoryTransaction
from keepcoding.memory.facts import holding
from keepcoding.memory.inputs import Kind
from keepcoding.memory.records import ExternalRecord
from keepcoding.memory.rows import DocumentRow, EpisodeHeader, FactRow
from keepcoding.memory.times import FOREVER, Scope


class SearchCandidate(NamedTuple):
    key: int  # a document's id, or `~index` of a record
    kind: Kind
    id: str
    text: str
    start: int
    end: int = FOREVER
    episode_id: str | None = None
    turn: int | None = None
    nodes: tuple[str, ...] = ()  # of a fact


class Candidates:
    def __init__(
        self, db: MemoryTransaction, scope: Scope, records: Sequence[ExternalRecord], kinds: Collection[Kind]
    ) -> None:
        self.by_key: dict[int, SearchCandidate] = {}
        self._db = db
        self._scope = scope
        self._records = records
        self._kinds = kinds
        self._requested: set[int] = set()

    def among(self, keys: Sequence[int]) -> list[int]:
        """Return the keys that may be results, in the same order."""
        new = [key for key in keys if key not in self._requested]
        self._requested.update(new)
        documents = self._db.find(DocumentRow, id=[key for key in new if key > 0])
        self._load_episodes(documents)
        self._load_facts(documents)
        for key in new:
            if key < 0 and (record := self._records[~key]).holds(self._scope) and record.kind in self._kinds:
                end = record.end(self._scope)
                self.by_key[key] = SearchCandidate(
                    key, record.kind, record.id, record.text, record.valid_from, end
                )
        return [key for key in keys if key in self.by_key]

    def turns(self, numbers: Iterable[int]) -> list[int]:
        return self._load_episodes(self._db.find(DocumentRow, turn=list(numbers)))

    def facts(self, triples: Iterable[str]) -> list[int]:
        return self._load_facts(self._db.find(DocumentRow, ref=list(triples)))

    def _wanted(self, documents: Iterable[DocumentRow], kind: Kind) -> list[DocumentRow]:
        known = (each for each in documents if each.known_from <= self._scope.known)
        return [each for each in known if each.kind == kind and kind in self._kinds]

    def _load_episodes(self, documents: Iterable[DocumentRow]) -> list[int]:
        passages = self._wanted(documents, "episode")
        ids = list({each.ref for each in passages})
        episodes = self._db.find(EpisodeHeader, id=ids, said_at=Bound("<=", self._scope.latest))
        said_at = {episode.id: episode.said_at for episode in episodes}
        return self._keep(
            SearchCandidate(
                each.id, "episode", each.ref, each.text, said_at[each.ref], FOREVER, each.ref, each.turn
            )
            for each in passages
            if each.ref in said_at
        )

    def _load_facts(self, documents: Iterable[DocumentRow]) -> list[int]:
        by_triple = {each.ref: each for each in self._wanted(documents, "fact")}
        return self._keep(
            SearchCandidate(
                *(by_triple[fact.triple].id, "fact", fact.id, by_triple[fact.triple].text),
                *(fact.start, fact.end, fact.episode_id),
                nodes=(fact.subject, fact.object),
            )
            for fact in self._db.find(FactRow, triple=list(by_triple), **holding(self._scope))
        )

    def _keep(self, candidates: Iterable[SearchCandidate]) -> list[int]:
        loaded = {each.key: each for each in candidates}
        self.by_key.update(loaded)
        return list(loaded)
