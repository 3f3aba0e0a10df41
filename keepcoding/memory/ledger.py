"""Write episodes, nodes and facts. All writes through one `Ledger` share one transaction time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from keepcoding.memory import documents
from keepcoding.memory.backend import Bound, MemoryTransaction
from keepcoding.memory.inputs import Entity, digest, name_key
from keepcoding.memory.nodes import Spelling, last_node_id, spellings
from keepcoding.memory.results import Episode, sentence
from keepcoding.memory.rows import (
    AliasRow,
    EpisodeHeader,
    EpisodeRow,
    FactRow,
    NodeRow,
    RulesRow,
    StatementRow,
)
from keepcoding.memory.timeline import FactInterval, Statement, derive
from keepcoding.memory.times import FOREVER, to_micros

DEFAULT_EXCLUSIVE = frozenset({"works_at", "married_to", "lives_in", "has_status"})


@dataclass
class FactChanges:
    created: list[FactRow] = field(default_factory=list)
    invalidated: list[FactRow] = field(default_factory=list)


def last_stamp(db: MemoryTransaction) -> int:
    return int(db.meta("clock") or 0)


def exclusive_relations(db: MemoryTransaction) -> frozenset[str]:
    """Return the relations that allow one object at a time. They are stored, so that all writers agree."""
    rows = db.find(RulesRow, order="-known_from", limit=1)
    return frozenset(rows[0].exclusive.split()) if rows else DEFAULT_EXCLUSIVE


class Ledger:
    def __init__(self, db: MemoryTransaction, stamp: int | None = None) -> None:
        """`stamp` is for an import, which keeps the times at which things were first known."""
        self.db = db
        self._wanted_stamp = stamp
        self._exclusive = exclusive_relations(db)

    @cached_property
    def stamp(self) -> int:
        """Return this write's transaction time. It always increases, even if the clock is set back."""
        stamp = max(self._wanted_stamp or self.db.now(), last_stamp(self.db) + 1)
        self.db.set_meta("clock", str(stamp))
        return stamp

    def add_episode(self, episode: Episode, fingerprint: str) -> bool:
        """Store an episode. Return False if it was already there."""
        if self.db.find(EpisodeHeader, id=episode.id):
            return False
        fields = episode.model_dump(by_alias=False, exclude={"timestamp", "recorded_at"})
        said_at = to_micros(episode.timestamp)
        self.db.add(EpisodeRow(**fields, said_at=said_at, known_from=self.stamp, fingerprint=fingerprint))
        documents.add_episode(self.db, episode, self.stamp)
        return True

    def mention(self, entity: Entity, since: int) -> str:
        """Note that the entity existed by then, and return the key of its node."""
        key = self.key_of(entity)
        known = spellings(self.db, [key]).get(key)
        is_alias = key != entity.key
        new = known._replace(since=since) if known and is_alias else Spelling(entity.type, entity.name, since)
        if known is None or new.precedence < known.precedence:
            number, named = last_node_id(self.db) + 1, digest(name_key(new.name))
            self.db.add(NodeRow(number, key, new.type, new.name, named, new.since, self.stamp))
        return key

    def key_of(self, entity: Entity) -> str:
        aliased = self.db.find(AliasRow, key=entity.key)
        return aliased[0].node if aliased else entity.key

    def add_alias(self, entity: Entity, node: str) -> None:
        """Add an alias. A name that already has a node, or is already an alias, keeps its meaning."""
        if not spellings(self.db, [self.key_of(entity)]):
            named = digest(name_key(entity.name))
            self.db.add(AliasRow(entity.key, entity.type, entity.name, named, node, self.stamp))

    def add_statements(self, statements: Iterable[Statement]) -> FactChanges:
        change = FactChanges()
        added = [statement for statement in sorted(statements) if self._insert(statement)]
        for same_timeline in self._by_timeline(added):
            self._revise(same_timeline, change)
        return change

    def set_exclusive(self, relations: frozenset[str]) -> None:
        """Derive the facts of the relations that changed again. Earlier answers stay as they were known."""
        changed = sorted(relations ^ self._exclusive)
        if not changed:
            return
        self._exclusive = relations
        self.db.add(RulesRow(" ".join(sorted(relations)), self.stamp))
        for same_timeline in self._by_timeline(sorted(self._statements(predicate=changed))):
            self._derive_from(same_timeline[0], -FOREVER, FactChanges())

    def _statements(self, **where: Any) -> list[Statement]:
        return [Statement._make(row[: len(Statement._fields)]) for row in self.db.find(StatementRow, **where)]

    def _insert(self, statement: Statement) -> bool:
        *_, start, end, episode_id, _ = statement
        if self._statements(episode_id=episode_id, triple=statement.triple, start=start, end=end):
            return False
        self.db.add(StatementRow(*statement, statement.triple, self.stamp))
        return True

    def _by_timeline(self, statements: Iterable[Statement]) -> Iterable[list[Statement]]:
        timelines = defaultdict(list)
        for statement in statements:
            timelines[tuple(self._timeline_of(statement).values())].append(statement)
        return timelines.values()

    def _timeline_of(self, statement: Statement) -> dict[str, Any]:
        """Return the field values shared by all statements that can continue or end this one."""
        if statement.predicate in self._exclusive:
            return {"subject": statement.subject, "predicate": statement.predicate}
        return {"triple": statement.triple}

    def _revise(self, added: Sequence[Statement], change: FactChanges) -> None:
        """Update a timeline from the last fact before the new statements. Earlier history cannot change."""
        timeline = self._timeline_of(added[0])
        earlier = Bound("<", min(statement.start for statement in added))
        last = self.db.find(FactRow, **timeline, known_to=FOREVER, start=earlier, order="-start", limit=1)
        only_restates = last and all(
            new.object == last[0].object and new.end == last[0].end == FOREVER for new in added
        )
        if not only_restates:
            self._derive_from(added[0], last[0].start if last else -FOREVER, change)

    def _derive_from(self, sample: Statement, start: int, change: FactChanges) -> None:
        window: dict[str, Any] = {**self._timeline_of(sample), "start": Bound(">=", start)}
        said = self._statements(**window)
        endings = {(each.object, each.end) for each in said if each.start == each.end}
        if endings and start != -FOREVER:  # what an end alone means depends on the facts before the window
            self._derive_from(sample, -FOREVER, change)
            return
        held = self.db.find(FactRow, **window, known_to=FOREVER)
        before = {FactInterval(row.object, row.start, row.end, row.episode_id) for row in held}
        after = set(derive(said))
        dropped, added = sorted(before - after), sorted(after - before)
        for interval in dropped:
            self.db.retire_fact(sample._replace(object=interval.object).triple, interval.start, self.stamp)
        written = {interval: self._add_fact(sample, interval) for interval in added}
        created = [written[new] for new in added if not any(map(new.overlaps, dropped))]
        change.created += created
        change.invalidated += [row for row in created if (row.object, row.end) in endings]
        for old in dropped:
            # A fact that was only extended, or joined to its neighbour, is not invalidated.
            rest = next(filter(old.overlaps, added), None)
            if rest is None or rest.end < old.end:
                ended = written[rest] if rest else self._row(sample, old._replace(end=old.start))
                change.invalidated.append(ended)

    def _row(self, sample: Statement, interval: FactInterval) -> FactRow:
        triple = sample._replace(object=interval.object).triple
        fact_id = f"fact-{digest(triple, interval.start)[:12]}"
        return FactRow(fact_id, sample.subject, sample.predicate, *interval, triple, self.stamp)

    def _add_fact(self, sample: Statement, interval: FactInterval) -> FactRow:
        row = self._row(sample, interval)
        self.db.add(row)
        if not documents.has_triple(self.db, row.triple):
            names = spellings(self.db, [row.subject, row.object])
            text = sentence(names[row.subject].name, row.predicate, names[row.object].name)
            documents.add_triple(self.db, row.triple, text, self.stamp)
        return row
