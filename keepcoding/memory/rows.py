"""The records that every back end stores.

Times are microseconds, and every interval is half-open. `known_from` and `known_to` are transaction time.
Records are never deleted, and only `FactRow.known_to` and `EpisodeRow.pending` ever change.
"""

from typing import NamedTuple, TypeVar

from keepcoding.memory.times import FOREVER


class RulesRow(NamedTuple):
    exclusive: str  # the names of the relations, separated by spaces
    known_from: int


class EpisodeRow(NamedTuple):
    id: str
    content: str
    source_type: str
    said_at: int
    thread: str | None
    pending: str | None
    known_from: int
    fingerprint: str


class EpisodeHeader(NamedTuple):
    """Part of an `EpisodeRow`, for readers that do not need its long content."""

    id: str
    source_type: str
    said_at: int
    thread: str | None


class NodeRow(NamedTuple):
    """A spelling of a node that was the earliest one known when it arrived. Ids count up from 1."""

    id: int
    key: str
    type: str
    name: str
    name_key: str
    since: int
    known_from: int


class AliasRow(NamedTuple):
    key: str
    type: str
    name: str
    name_key: str
    node: str
    known_from: int


class StatementRow(NamedTuple):
    subject: str
    predicate: str
    object: str
    start: int
    end: int
    episode_id: str
    said_at: int
    triple: str
    known_from: int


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
    known_to: int = FOREVER


class DocumentRow(NamedTuple):
    """A text in the search index: a passage of the episode `ref`, or the triple `ref`. Ids count up from 1."""

    id: int
    kind: str
    ref: str
    text: str
    thread: str | None
    turn: int | None
    length_so_far: int
    known_from: int


NewRow = RulesRow | EpisodeRow | NodeRow | AliasRow | StatementRow | FactRow
Row = TypeVar("Row", bound=NewRow | EpisodeHeader | DocumentRow)
