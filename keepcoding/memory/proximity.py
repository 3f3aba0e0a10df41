"""Find the facts that are next to a hit in the graph."""

from keepcoding.memory.backend import Bound, MemoryTransaction
from keepcoding.memory.candidates import SearchCandidate
from keepcoding.memory.facts import holding
from keepcoding.memory.rows import FactRow, StatementRow
from keepcoding.memory.times import Scope

# A node that nearly everything touches, such as the status `done`, says nothing about any one of its facts.
_MAX_FACTS_PER_NODE = 12
_MAX_STATEMENTS = 3


def triples_near(db: MemoryTransaction, hit: SearchCandidate, scope: Scope) -> set[str]:
    """Return the current triples that share a node with the fact, or with the episode's statements."""
    nodes = set(hit.nodes)
    if hit.kind == "episode":
        known = Bound("<=", scope.known)
        stated = db.find(
            StatementRow, episode_id=hit.id, known_from=known, order="triple", limit=_MAX_STATEMENTS
        )
        nodes = {node for statement in stated for node in (statement.subject, statement.object)}
    near: set[str] = set()
    for node in nodes:
        for end in ("subject", "object"):
            facts = db.find(FactRow, **{end: node, **holding(scope)}, limit=_MAX_FACTS_PER_NODE + 1)
            if len(facts) <= _MAX_FACTS_PER_NODE:
                near.update(fact.triple for fact in facts)
    return near
