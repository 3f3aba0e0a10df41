"""Read facts, by valid time and by transaction time."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.text import one_line
from keepcoding.memory.backend import MemoryTransaction
from keepcoding.memory.inputs import NodeQuery
from keepcoding.memory.nodes import keys_named, spellings
from keepcoding.memory.results import Fact, NodeState
from keepcoding.memory.times import ALL_KNOWN, FOREVER, Scope, brief, to_end, to_instant

STATEMENT_COLUMNS = "subject, predicate, object, valid_from, valid_to, episode_id, said_at"
KNOWN = "facts.known_from <= :known AND facts.known_to > :known"
HOLDS = f"{KNOWN} AND facts.valid_from <= :at AND facts.valid_to > :at"

_MAX_INCOMING = 100


class MemoryNotFoundError(RefusedError):
    """No such node, fact or episode."""


class FactRow(NamedTuple):
    id: str
    subject: str
    predicate: str
    object: str
    start: int
    end: int
    episode_id: str
    triple: str
    known_from: int


def fact_rows(db: MemoryTransaction, condition: str, /, **values: object) -> list[FactRow]:
    columns = "id, subject, predicate, object, valid_from, valid_to, episode_id, triple, known_from"
    return list(map(FactRow._make, db.rows(f"SELECT {columns} FROM facts WHERE {condition}", **values)))


def describe(db: MemoryTransaction, rows: Sequence[FactRow], known: int = FOREVER) -> list[Fact]:
    """Return the facts with their nodes, in order of valid time."""
    names = spellings(db, {key for row in rows for key in (row.subject, row.object)}, known) if rows else {}
    facts = [
        Fact(
            id=row.id,
            subject=names[row.subject].node,
            predicate=row.predicate,
            object=names[row.object].node,
            valid_from=to_instant(row.start),
            valid_to=to_end(row.end),
            recorded_at=to_instant(row.known_from),
            episode_id=row.episode_id,
        )
        for row in rows
    ]
    return sorted(facts, key=lambda fact: (fact.valid_from, fact.predicate, fact.object.id, fact.subject.id))


def find_fact(db: MemoryTransaction, fact_id: str) -> Fact:
    rows = fact_rows(db, f"id = :id AND known_to = {FOREVER}", id=fact_id.lower())
    if not rows:
        raise MemoryNotFoundError(
            "unknown-fact",
            f"There is no fact {one_line(fact_id)}.",
            "`keep-coding memory search WORDS --kind fact` shows the ids of facts.",
        )
    return describe(db, rows)[0]


def ended_facts(db: MemoryTransaction, fact_ids: Iterable[str], at: int) -> set[str]:
    """Return the ids of the facts that no longer hold. Unknown ids are left out."""
    rows = db.rows(
        "SELECT id FROM facts AS asked WHERE id IN :ids"
        f" AND NOT EXISTS (SELECT 1 FROM facts WHERE facts.triple = asked.triple AND {HOLDS})",
        ids=list(fact_ids),
        at=at,
        known=ALL_KNOWN,
    )
    return {fact_id for (fact_id,) in rows}


def state(db: MemoryTransaction, question: NodeQuery) -> NodeState:
    scope = Scope.of(question.at, question.known_at)
    key = _resolve(db, question, scope)
    values = {"key": key, "at": scope.at, "known": scope.known}
    wanted = KNOWN if question.history else HOLDS
    incoming = f"object = :key AND {wanted}"
    latest = fact_rows(db, f"{incoming} ORDER BY valid_from DESC, id LIMIT {_MAX_INCOMING}", **values)
    return NodeState(
        node=spellings(db, [key], scope.known)[key].node,
        edges=describe(db, fact_rows(db, f"subject = :key AND {wanted}", **values), scope.known),
        incoming=describe(db, latest, scope.known),
        more_incoming=db.rows(f"SELECT count(*) FROM facts WHERE {incoming}", **values)[0][0] - len(latest),
    )


def _resolve(db: MemoryTransaction, question: NodeQuery, scope: Scope) -> str:
    named = spellings(db, keys_named(db, question.node, scope.known), scope.known)
    existing = {key: each.node.id for key, each in named.items() if each.since <= scope.latest}
    if len(existing) > 1:
        raise RefusedError(
            "ambiguous-node",
            f"{one_line(question.node)} names several nodes: {', '.join(sorted(existing.values()))}.",
            "Ask for one of these ids.",
        )
    if not existing:
        when = f" at {brief(question.at)}" if question.at else ""
        known = f", as known at {brief(question.known_at)}" if question.known_at else ""
        first = min((each.since for each in named.values()), default=None)
        raise MemoryNotFoundError(
            "unknown-node",
            f"There is no node {one_line(question.node)}{when}{known}.",
            "Search for its name: only the subjects and objects of facts are nodes."
            if first is None
            else f"It is first mentioned at {brief(to_instant(first))}.",
        )
    return next(iter(existing))


def outdated_episodes(db: MemoryTransaction, episode_ids: Iterable[str], scope: Scope) -> set[str]:
    """Return the episodes that stated an open-ended fact which no longer holds."""
    rows = db.rows(
        "SELECT DISTINCT episode_id FROM statements WHERE episode_id IN :ids"
        f" AND known_from <= :known AND valid_from <= :at AND valid_to = {FOREVER}"
        f" AND NOT EXISTS (SELECT 1 FROM facts WHERE facts.triple = statements.triple AND {HOLDS})",
        ids=list(episode_ids),
        at=scope.at,
        known=scope.known,
    )
    return {episode_id for (episode_id,) in rows}
