"""The line types of an export. The lines form a log, from which an import derives the facts and their history."""

from typing import Annotated, Literal

from pydantic import Field

from keepcoding.domain.model import Model, in_words
from keepcoding.memory.inputs import Content, Entity, Label, Relation, SourceType
from keepcoding.memory.results import Fact
from keepcoding.memory.times import Instant

FORMAT = "keep-coding-memory"
VERSION = 1

EpisodeId = Annotated[
    str,
    Field(pattern=r"^episode-[0-9a-f]{16}$"),
    in_words("An episode's id is `episode-` and 16 lower-case hexadecimal digits."),
]


class RulesLine(Model):
    kind: Literal["rules"] = "rules"
    recorded_at: Instant
    exclusive: list[Relation]


class EpisodeLine(Model):
    kind: Literal["episode"] = "episode"
    recorded_at: Instant
    id: EpisodeId
    content: Content
    source_type: SourceType
    timestamp: Instant
    thread: Label | None
    pending: Literal["extraction", "adjudication"] | None
    fingerprint: Label


class AliasLine(Model):
    kind: Literal["alias"] = "alias"
    recorded_at: Instant
    alias: Entity
    node: Entity


class NodeLine(Model):
    kind: Literal["node"] = "node"
    recorded_at: Instant
    node: Entity
    since: Instant


class StatementLine(Model):
    kind: Literal["statement"] = "statement"
    recorded_at: Instant
    episode_id: EpisodeId
    subject: Entity
    predicate: Relation
    object: Entity
    valid_from: Instant
    valid_to: Instant | None


class FactLine(Fact):
    """Written for other programs. An import ignores it and derives the facts itself."""

    kind: Literal["fact"] = "fact"


LogLine = RulesLine | EpisodeLine | AliasLine | NodeLine | StatementLine
# Lines that were recorded at the same instant are replayed in this order.
LOG_LINES: dict[str, type[LogLine]] = {
    "rules": RulesLine,
    "episode": EpisodeLine,
    "alias": AliasLine,
    "node": NodeLine,
    "statement": StatementLine,
}
