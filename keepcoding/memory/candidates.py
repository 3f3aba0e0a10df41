"""Load what search might return, leaving out whatever does not hold at the times asked for."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from keepcoding.memory.backend import Transaction
from keepcoding.memory.facts import HOLDS
from keepcoding.memory.inputs import Kind
from keepcoding.memory.records import Record
from keepcoding.memory.times import FOREVER, Scope


class Candidate(NamedTuple):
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
        self, db: Transaction, scope: Scope, records: Sequence[Record], kinds: Collection[Kind]
    ) -> None:
        self.by_key: dict[int, Candidate] = {}
        self._db = db
        self._scope = scope
        self._records = records
        self._kinds = kinds
        self._asked: set[int] = set()

    def among(self, keys: Sequence[int]) -> list[int]:
        """The keys that may be returned, in the same order."""
        new = [key for key in keys if key not in self._asked]
        self._asked.update(new)
        if documents := [key for key in new if key > 0]:
            self._load_episodes("documents.id IN :ids", ids=documents)
            self._load_facts("documents.id IN :ids", ids=documents)
        for key in new:
            if key < 0 and (record := self._records[~key]).holds(self._scope) and record.kind in self._kinds:
                end = record.end(self._scope)
                self.by_key[key] = Candidate(key, record.kind, record.id, record.text, record.valid_from, end)
        return [key for key in keys if key in self.by_key]

    def turns(self, numbers: Iterable[int]) -> list[int]:
        wanted = list(numbers)
        return self._load_episodes("turn IS NOT NULL AND turn IN :turns", turns=wanted) if wanted else []

    def facts(self, triples: Iterable[str]) -> list[int]:
        return self._load_facts("ref IN :triples", triples=list(triples))

    def _load_episodes(self, condition: str, **values: object) -> list[int]:
        if "episode" not in self._kinds:
            return []
        return self._keep(
            f"SELECT documents.id, kind, ref, text, said_at, {FOREVER}, ref, turn"
            f" FROM documents CROSS JOIN episodes WHERE {condition} AND kind = 'episode'"
            " AND episodes.id = ref AND documents.known_from <= :known AND said_at <= :latest",
            values,
        )

    def _load_facts(self, condition: str, **values: object) -> list[int]:
        if "fact" not in self._kinds:
            return []
        return self._keep(
            "SELECT documents.id, kind, facts.id, text, valid_from, valid_to, episode_id, NULL"
            f" FROM documents CROSS JOIN facts WHERE {condition} AND kind = 'fact'"
            f" AND triple = ref AND {HOLDS}",
            values,
        )

    def _keep(self, query: str, values: dict[str, object]) -> list[int]:
        """CROSS JOIN tells SQLite to start from the documents, which are the few."""
        rows = self._db.rows(query, **values, **self._scope._asdict())
        self.by_key.update({row[0]: Candidate._make(row) for row in rows})
        return [row[0] for row in rows]
