"""Vector resolution: find the node that a new name most likely means."""

import re
from collections.abc import Iterable

from keepcoding.memory.backend import Backend, MemoryTransaction, Vectors
from keepcoding.memory.inputs import Entity, name_key
from keepcoding.memory.nodes import spellings
from keepcoding.memory.rows import AliasRow, NodeRow
from keepcoding.memory.vector_index import VectorIndex

_CANDIDATES = 20
# Embeddings barely tell `worker-1` from `worker-2`, `C` from `C++`, or `a/b.py` from `a/c.py`.
_EXACT_PARTS = re.compile(r"\S*\w[/\\._]\w\S*|\d+|[+#]+")


def find_aliases(
    backend: Backend, index: VectorIndex, entities: Iterable[Entity], similarity: float
) -> list[tuple[Entity, str]]:
    """Pair each new entity with the key of a similar node of the same type, if there is one."""
    by_key = {entity.key: entity for entity in entities}
    with backend.reading() as db:
        aliased = {alias.key for alias in db.find(AliasRow, key=list(by_key))}
        known = aliased | spellings(db, by_key).keys()
    unknown = [entity for key, entity in by_key.items() if key not in known]
    if not unknown:
        return []
    index.catch_up("nodes")
    vectors = index.embed([entity.name for entity in unknown])
    with backend.reading() as db:
        matches = [_match(db, *pair, similarity) for pair in zip(unknown, vectors, strict=True)]
    return [(entity, key) for entity, key in zip(unknown, matches, strict=True) if key]


def _match(db: MemoryTransaction, entity: Entity, vector: Vectors, similarity: float) -> str | None:
    cosines = db.nearest("nodes", vector, _CANDIDATES, db.embedded_through("nodes"))
    close = [row for row, cosine in cosines.items() if cosine >= similarity]
    for node in sorted(db.find(NodeRow, id=close), key=lambda node: close.index(node.id)):
        is_same_type = name_key(node.type) == name_key(entity.type)
        if is_same_type and _exact_parts(node.name) == _exact_parts(entity.name):
            return node.key
    return None


def _exact_parts(name: str) -> list[str]:
    return _EXACT_PARTS.findall(name_key(name))
