"""Read nodes. A node has a row for each spelling that, when it arrived, was the earliest one known."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from keepcoding.memory.backend import Bound, MemoryTransaction
from keepcoding.memory.inputs import digest, name_key
from keepcoding.memory.results import MemoryNode
from keepcoding.memory.rows import AliasRow, NodeRow
from keepcoding.memory.times import FOREVER


class Spelling(NamedTuple):
    type: str
    name: str
    since: int

    @property
    def precedence(self) -> tuple[int, bool, str, bool, str]:
        """Sort key. The earliest spelling names the node, and `Alice` beats `ALICE` and `alice`."""
        return self.since, _one_case(self.name), self.name, _one_case(self.type), self.type

    @property
    def node(self) -> MemoryNode:
        return MemoryNode(id=f"node-{self.type}|{self.name}", type=self.type, name=self.name)


def _one_case(word: str) -> bool:
    return word.isupper() or word.islower()


def spellings(db: MemoryTransaction, keys: Iterable[str], known: int = FOREVER) -> dict[str, Spelling]:
    rows = db.find(NodeRow, key=list(keys), known_from=Bound("<=", known), order="id")
    return {row.key: Spelling(row.type, row.name, row.since) for row in rows}


def keys_named(db: MemoryTransaction, reference: str, known: int) -> set[str]:
    """Return the nodes that `node-Type|Name`, `Type|Name` or a bare name can mean, including aliases."""

    def having(**where: Any) -> set[str]:
        where["known_from"] = Bound("<=", known)
        aliased = {row.node for row in db.find(AliasRow, **where)}
        return aliased | {row.key for row in db.find(NodeRow, **where)}

    type_, _, name = name_key(reference).removeprefix("node-").partition("|")
    return having(key=digest(type_.strip(), name.strip())) or having(name_key=digest(name_key(reference)))


def last_node_id(db: MemoryTransaction) -> int:
    return max((row.id for row in db.find(NodeRow, id=Bound(">", 0), order="-id", limit=1)), default=0)
