"""Read facts, by valid time and by transaction time."""

from collections.abc import Iterable, Sequence
from typing import Any

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.text import one_line
from keepcoding.memory.backend import Bound, MemoryTransaction
from keepcoding.memory.inputs import NodeQuery
from keepcoding.memory.nodes import keys_named, spellings
from keepcoding.memory.results import Fact, NodeState
from keepcoding.memory.rows import FactRow, StatementRow
from keepcoding.memory.times import ALL_KNOWN, FOREVER, Scope, brief, to_end, to_instant

_MAX_INCOMING = 100


class MemoryNotFoundError(RefusedError):
    """No such node, fact or episode."""


def known_at(known: int) -> dict[str, Any]:
    """Return the conditions for a fact that was believed at that transaction time."""
    return {"known_from": Bound("<=", known), "known_to": Bound(">", known)}


def holding(scope: Scope) -> dict[str, Any]:
    """Return the conditions for a fact that holds at both times of the scope."""
    return {**known_at(scope.known), "start": Bound("<=", scope.at), "end": Bound(">", scope.at)}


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
    rows = db.find(FactRow, id=fact_id.lower(), known_to=FOREVER)
    if not rows:
        raise MemoryNotFoundError(
            "unknown-fact",
            f"There is no fact {one_line(fact_id)}.",
            "`keep-coding memory search WORDS --kind fact` shows the ids of facts.",
        )
    return describe(db, rows)[0]


def ended_facts(db: MemoryTransaction, fact_ids: Iterable[str], at: int) -> set[str]:
    """Return the ids of the facts that no longer hold. Unknown ids are left out."""
    asked = db.find(FactRow, id=list(fact_ids))
    held = _held_triples(db, (fact.triple for fact in asked), Scope(at, ALL_KNOWN, FOREVER))
    return {fact.id for fact in asked if fact.triple not in held}


def state(db: MemoryTransaction, question: NodeQuery) -> NodeState:
    scope = Scope.of(question.at, question.known_at)
    key = _resolve(db, question, scope)
    wanted = known_at(scope.known) if question.history else holding(scope)
    latest = db.find(FactRow, object=key, **wanted, order="-start id", limit=_MAX_INCOMING)
    return NodeState(
        node=spellings(db, [key], scope.known)[key].node,
        edges=describe(db, db.find(FactRow, subject=key, **wanted), scope.known),
        incoming=describe(db, latest, scope.known),
        more_incoming=db.count(FactRow, object=key, **wanted) - len(latest),
    )


def _resolve(db: MemoryTransaction, question: NodeQuery, scope: Scope) -> str:
    named = spellings(db, keys_named(db, question.node, scope.known), scope.known)
    existing = {
        key: each.node.id
        for key, each in named.items()
        # A fact that was stated by its end alone holds before its nodes were first mentioned.
        if each.since <= scope.latest
        or db.count(FactRow, subject=key, **holding(scope))
        or db.count(FactRow, object=key, **holding(scope))
    }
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
    stated = db.find(
        StatementRow,
        episode_id=list(episode_ids),
        known_from=Bound("<=", scope.known),
        start=Bound("<=", scope.at),
        end=FOREVER,
    )
    held = _held_triples(db, (statement.triple for statement in stated), scope)
    return {statement.episode_id for statement in stated if statement.triple not in held}


def _held_triples(db: MemoryTransaction, triples: Iterable[str], scope: Scope) -> set[str]:
    return {fact.triple for fact in db.find(FactRow, triple=list(set(triples)), **holding(scope))}
