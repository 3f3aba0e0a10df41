"""Find the facts that are next to a hit in the graph."""

from keepcoding.memory.backend import MemoryTransaction
from keepcoding.memory.candidates import SearchCandidate
from keepcoding.memory.facts import HOLDS
from keepcoding.memory.times import Scope

# A node that nearly everything touches, such as the status `done`, says nothing about any one of its facts.
_MAX_FACTS_PER_NODE = 12
_MAX_STATEMENTS = 3


def triples_near(db: MemoryTransaction, hit: SearchCandidate, scope: Scope) -> set[str]:
    """Return the current triples that share a node with the fact, or with the episode's statements."""
    if hit.episode_id is None:
        return set()
    if hit.kind == "fact":
        stated = db.rows("SELECT subject, object FROM facts WHERE id = :id LIMIT 1", id=hit.id)
    else:
        stated = db.rows(
            "SELECT subject, object FROM statements WHERE episode_id = :id AND known_from <= :known"
            f" ORDER BY triple LIMIT {_MAX_STATEMENTS}",
            id=hit.id,
            known=scope.known,
        )
    near: set[str] = set()
    for node in {node for nodes in stated for node in nodes}:
        for end in ("subject", "object"):
            rows = db.rows(
                f"SELECT triple FROM facts WHERE {end} = :node AND {HOLDS} LIMIT {_MAX_FACTS_PER_NODE + 1}",
                node=node,
                at=scope.at,
                known=scope.known,
            )
            if len(rows) <= _MAX_FACTS_PER_NODE:
                near.update(triple for (triple,) in rows)
    return near
