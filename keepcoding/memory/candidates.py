"""Load the possible results of a search, leaving out those that do not hold at the requested times."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from keepcoding.memory.backend import MemoryTransaction
from keepcoding.memory.facts import HOLDS
from keepcoding.memory.inputs import Kind
from keepcoding.memory.records import ExternalRecord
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
        if documents := [key for key in new if key > 0]:
            self._load_episodes("documents.id IN :ids", ids=documents)
            self._load_facts("documents.id IN :ids", ids=documents)
        for key in new:
            if key < 0 and (record := self._records[~key]).holds(self._scope) and record.kind in self._kinds:
                end = record.end(self._scope)
                self.by_key[key] = SearchCandidate(
                    key, record.kind, record.id, record.text, record.valid_from, end
                )
        return [key for key in keys if key in self.by_key]

    def turns(self, numbers: Iterable[int]) -> list[int]:
        wanted = list(numbers)
        return self._load_episodes("turn IS NOT NULL AND turn IN :turns", turns=wanted) if wanted else []

    def facts(self, triples: Iterable[str]) -> list[int]:
        return self._load_facts("ref IN :triples", triples=list(triples))

    def _load_episodes(self, condition: str, **values: object) -> list[int]:
        if "episode" not in self._kinds:
            return []
        return self._load(
            f"SELECT documents.id, kind, ref, text, said_at, {FOREVER}, ref, turn"
            f" FROM documents CROSS JOIN episodes WHERE {condition} AND kind = 'episode'"
            " AND episodes.id = ref AND documents.known_from <= :known AND said_at <= :latest",
            values,
        )

    def _load_facts(self, condition: str, **values: object) -> list[int]:
        if "fact" not in self._kinds:
            return []
        return self._load(
            "SELECT documents.id, kind, facts.id, text, valid_from, valid_to, episode_id, NULL"
            f" FROM documents CROSS JOIN facts WHERE {condition} AND kind = 'fact'"
            f" AND triple = ref AND {HOLDS}",
            values,
        )

    def _load(self, query: str, values: dict[str, object]) -> list[int]:
        """Run a query and store its rows. Its CROSS JOIN makes SQLite start from the documents, which are fewer."""
        rows = self._db.rows(query, **values, **self._scope._asdict())
        self.by_key.update({row[0]: SearchCandidate._make(row) for row in rows})
        return [row[0] for row in rows]
