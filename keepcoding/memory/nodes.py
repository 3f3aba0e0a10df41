"""Read nodes. A node has a row for each spelling that, when it arrived, was the earliest one known."""

from collections.abc import Iterable
from typing import NamedTuple

from keepcoding.memory.backend import MemoryTransaction
from keepcoding.memory.inputs import digest, name_key
from keepcoding.memory.results import MemoryNode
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
    rows = db.rows(
        "SELECT key, type, name, valid_from FROM nodes"
        " WHERE key IN :keys AND known_from <= :known ORDER BY id",
        keys=list(keys),
        known=known,
    )
    return {key: Spelling(*spelling) for key, *spelling in rows}


def keys_named(db: MemoryTransaction, reference: str, known: int) -> list[str]:
    """Return the nodes that `node-Type|Name`, `Type|Name` or a bare name can mean, including aliases."""

    def having(column: str, value: str) -> list[str]:
        condition = f"WHERE {column} = :value AND known_from <= :known"
        query = f"SELECT key FROM nodes {condition} UNION SELECT node FROM aliases {condition}"
        return [key for (key,) in db.rows(query, value=value, known=known)]

    type_, _, name = name_key(reference).removeprefix("node-").partition("|")
    by_type_and_name = having("key", digest(type_.strip(), name.strip()))
    return by_type_and_name or having("name_key", digest(name_key(reference)))
