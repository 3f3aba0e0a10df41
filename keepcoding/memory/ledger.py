"""Write episodes, nodes and facts. All writes through one `Ledger` share one transaction time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from keepcoding.memory import documents
from keepcoding.memory.backend import MemoryTransaction, read_meta, write_meta
from keepcoding.memory.facts import STATEMENT_COLUMNS, FactRow
from keepcoding.memory.inputs import Entity, digest, name_key
from keepcoding.memory.nodes import Spelling, spellings
from keepcoding.memory.results import Episode, sentence
from keepcoding.memory.timeline import FactInterval, Statement, derive
from keepcoding.memory.times import FOREVER, to_micros

DEFAULT_EXCLUSIVE = frozenset({"works_at", "married_to", "lives_in", "has_status"})


@dataclass
class FactChanges:
    created: list[FactRow] = field(default_factory=list)
    invalidated: list[FactRow] = field(default_factory=list)


def last_stamp(db: MemoryTransaction) -> int:
    return int(read_meta(db, "clock") or 0)


def exclusive_relations(db: MemoryTransaction) -> frozenset[str]:
    """Return the relations that allow one object at a time. They are stored, so that all writers agree."""
    rows = db.rows("SELECT exclusive FROM rules ORDER BY known_from DESC LIMIT 1")
    return frozenset(rows[0][0].split()) if rows else DEFAULT_EXCLUSIVE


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
        write_meta(self.db, "clock", str(stamp))
        return stamp

    def add_episode(self, episode: Episode, fingerprint: str) -> bool:
        """Store an episode. Return False if it was already there."""
        if self.db.rows("SELECT 1 FROM episodes WHERE id = :id", id=episode.id):
            return False
        self.db.rows(
            "INSERT INTO episodes VALUES"
            " (:id, :content, :source_type, :said_at, :thread, :pending, :stamp, :fingerprint)",
            **episode.model_dump(by_alias=False, exclude={"timestamp", "recorded_at"}),
            said_at=to_micros(episode.timestamp),
            stamp=self.stamp,
            fingerprint=fingerprint,
        )
        documents.add_episode(self.db, episode, self.stamp)
        return True

    def set_pending(self, episode_id: str, pending: str | None) -> None:
        self.db.rows("UPDATE episodes SET pending = :pending WHERE id = :id", pending=pending, id=episode_id)

    def mention(self, entity: Entity, since: int) -> str:
        """Note that the entity existed by then, and return the key of its node."""
        key = self.key_of(entity)
        known = spellings(self.db, [key]).get(key)
        is_alias = key != entity.key
        new = known._replace(since=since) if known and is_alias else Spelling(entity.type, entity.name, since)
        if known is None or new.precedence < known.precedence:
            self.db.rows(
                "INSERT INTO nodes"
                " SELECT coalesce(max(id), 0) + 1, :key, :type, :name, :name_key, :since, :stamp FROM nodes",
                **new._asdict(),
                key=key,
                name_key=digest(name_key(new.name)),
                stamp=self.stamp,
            )
        return key

    def key_of(self, entity: Entity) -> str:
        aliased = self.db.rows("SELECT node FROM aliases WHERE key = :key", key=entity.key)
        return aliased[0][0] if aliased else entity.key

    def add_alias(self, entity: Entity, node: str) -> None:
        """A name that already has a node, or is already an alias, keeps its meaning."""
        if not spellings(self.db, [self.key_of(entity)]):
            self.db.rows(
                "INSERT INTO aliases VALUES (:key, :type, :name, :name_key, :node, :stamp)",
                key=entity.key,
                type=entity.type,
                name=entity.name,
                name_key=digest(name_key(entity.name)),
                node=node,
                stamp=self.stamp,
            )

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
        self.db.rows(
            "INSERT INTO rules VALUES (:names, :stamp)"
            " ON CONFLICT (known_from) DO UPDATE SET exclusive = excluded.exclusive",
            names=" ".join(sorted(relations)),
            stamp=self.stamp,
        )
        rows = self.db.rows(
            f"SELECT {STATEMENT_COLUMNS} FROM statements WHERE predicate IN :names", names=changed
        )
        for same_timeline in self._by_timeline(sorted(map(Statement._make, rows))):
            self._derive_from(same_timeline[0], -FOREVER, FactChanges())

    def _insert(self, statement: Statement) -> bool:
        values = {**statement._asdict(), "triple": statement.triple}
        if self.db.rows(
            "SELECT 1 FROM statements WHERE episode_id = :episode_id"
            " AND triple = :triple AND valid_from = :start AND valid_to = :end",
            **values,
        ):
            return False
        self.db.rows(
            "INSERT INTO statements VALUES"
            " (:subject, :predicate, :object, :start, :end, :episode_id, :said_at, :triple, :stamp)",
            **values,
            stamp=self.stamp,
        )
        return True

    def _by_timeline(self, statements: Iterable[Statement]) -> Iterable[list[Statement]]:
        timelines = defaultdict(list)
        for statement in statements:
            timelines[tuple(self._timeline_of(statement).values())].append(statement)
        return timelines.values()

    def _timeline_of(self, statement: Statement) -> dict[str, str]:
        """Return the column values shared by all statements that can continue or end this one."""
        if statement.predicate in self._exclusive:
            return {"subject": statement.subject, "predicate": statement.predicate}
        return {"triple": statement.triple}

    def _revise(self, added: Sequence[Statement], change: FactChanges) -> None:
        """Update a timeline from the last fact before the new statements. Earlier history cannot change."""
        timeline = self._timeline_of(added[0])
        rows = self.db.rows(
            f"SELECT object, valid_from, valid_to FROM facts WHERE {_matching(timeline)}"
            f" AND known_to = {FOREVER} AND valid_from < :start ORDER BY valid_from DESC LIMIT 1",
            **timeline,
            start=min(statement.start for statement in added),
        )
        object_, start, end = rows[0] if rows else (None, -FOREVER, -FOREVER)
        only_restated = all(new.object == object_ and new.start < end and new.end == FOREVER for new in added)
        if not only_restated:
            self._derive_from(added[0], start, change)

    def _derive_from(self, sample: Statement, start: int, change: FactChanges) -> None:
        timeline = self._timeline_of(sample)
        window = f"{_matching(timeline)} AND valid_from >= :start"
        said = self.db.rows(
            f"SELECT {STATEMENT_COLUMNS} FROM statements WHERE {window}", **timeline, start=start
        )
        held = self.db.rows(
            "SELECT object, valid_from, valid_to, episode_id FROM facts"
            f" WHERE {window} AND known_to = {FOREVER}",
            **timeline,
            start=start,
        )
        before, after = set(map(FactInterval._make, held)), set(derive(map(Statement._make, said)))
        dropped, added = sorted(before - after), sorted(after - before)
        for interval in dropped:
            self._retire(sample._replace(object=interval.object).triple, interval)
        written = {interval: self._add_fact(sample, interval) for interval in added}
        change.created += [written[new] for new in added if not any(map(new.overlaps, dropped))]
        for old in dropped:
            # A fact that was only extended, or joined to its neighbour, is not invalidated.
            rest = next(filter(old.overlaps, added), None)
            if rest is None or rest.end < old.end:
                ended = written[rest] if rest else self._row(sample, old._replace(end=old.start))
                change.invalidated.append(ended)

    def _retire(self, triple: str, interval: FactInterval) -> None:
        self.db.rows(
            f"UPDATE facts SET known_to = :stamp WHERE triple = :triple AND known_to = {FOREVER}"
            " AND valid_from = :start",
            stamp=self.stamp,
            triple=triple,
            start=interval.start,
        )

    def _row(self, sample: Statement, interval: FactInterval) -> FactRow:
        triple = sample._replace(object=interval.object).triple
        fact_id = f"fact-{digest(triple, interval.start)[:12]}"
        return FactRow(fact_id, sample.subject, sample.predicate, *interval, triple, self.stamp)

    def _add_fact(self, sample: Statement, interval: FactInterval) -> FactRow:
        row = self._row(sample, interval)
        self.db.rows(
            "INSERT INTO facts VALUES (:id, :subject, :predicate, :object,"
            f" :start, :end, :episode_id, :triple, :known_from, {FOREVER})",
            **row._asdict(),
        )
        if not documents.has_triple(self.db, row.triple):
            names = spellings(self.db, [row.subject, row.object])
            text = sentence(names[row.subject].name, row.predicate, names[row.object].name)
            documents.add_triple(self.db, row.triple, text, self.stamp)
        return row


def _matching(columns: Iterable[str]) -> str:
    return " AND ".join(f"{column} = :{column}" for column in columns)
