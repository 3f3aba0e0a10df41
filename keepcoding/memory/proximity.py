"""Which facts lie next to a hit in the graph."""

from keepcoding.memory.backend import Transaction
from keepcoding.memory.candidates import Candidate
from keepcoding.memory.facts import HOLDS
from keepcoding.memory.times import Scope

# A node that nearly everything touches, such as the status `done`, says nothing about any one of its facts.
_MOST_FACTS_OF_A_NODE = 20
_MOST_NODES = 8


def triples_near(db: Transaction, hit: Candidate, scope: Scope) -> set[str]:
    """Those that hold now and share a node with the fact, or with what the episode stated."""
    if hit.episode_id is None:
        return set()
    which = (
        "episode_id = :id"
        if hit.kind == "episode"
        else "triple = (SELECT ref FROM documents WHERE id = :key)"
    )
    stated = db.rows(
        f"SELECT subject, object FROM statements WHERE {which} AND known_from <= :known"
        + (f" ORDER BY triple LIMIT {_MOST_NODES // 2}" if hit.kind == "episode" else " LIMIT 1"),
        id=hit.id,
        key=hit.key,
        known=scope.known,
    )
    near: set[str] = set()
    for node in {node for nodes in stated for node in nodes}:
        for end in ("subject", "object"):
            rows = db.rows(
                f"SELECT triple FROM facts WHERE {end} = :node AND {HOLDS} LIMIT {_MOST_FACTS_OF_A_NODE + 1}",
                node=node,
                at=scope.at,
                known=scope.known,
            )
            if len(rows) <= _MOST_FACTS_OF_A_NODE:
                near.update(triple for (triple,) in rows)
    return near
