"""The models that memory returns."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from keepcoding.domain.model import Model
from keepcoding.memory.inputs import Kind, SourceType


class MemoryNode(Model):
    id: str
    type: str
    name: str


class Fact(Model):
    id: str
    subject: MemoryNode
    predicate: str
    object: MemoryNode
    valid_from: datetime
    valid_to: datetime | None
    recorded_at: datetime
    episode_id: str

    def holds_at(self, moment: datetime) -> bool:
        return self.valid_from <= moment and (self.valid_to is None or moment < self.valid_to)

    @property
    def sentence(self) -> str:
        return sentence(self.subject.name, self.predicate, self.object.name)


def sentence(subject: str, predicate: str, object_: str) -> str:
    return f"{subject} {predicate.replace('_', ' ')} {object_}"


class Episode(Model):
    id: str
    content: str
    source_type: SourceType
    timestamp: datetime
    thread: str | None
    pending: Literal["extraction", "adjudication"] | None = Field(description="What a model has yet to do.")
    recorded_at: datetime


class Remembered(Model):
    episode_id: str
    entities_extracted: int = 0
    relationships_created: int = 0
    edges_invalidated: int = 0
    processing_time_ms: int = 0
    duplicate: bool = Field(False, description="The episode was already there.")
    extraction: Literal["given", "model", "none"] = Field("none", description="Where the facts came from.")
    created: list[Fact] = Field(default_factory=list)
    invalidated: list[Fact] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)


class Hit(Model):
    kind: Kind
    id: str
    text: str
    score: float
    episode_id: str | None = None
    source: str = Field(description="Where it came from, in words.")
    valid_from: datetime
    valid_to: datetime | None = None
    stale: bool = Field(
        False, description="A fact that it states has ended, or the code that it cites changed."
    )


class SearchResults(Model):
    hits: list[Hit]
    mode: Literal["hybrid", "keyword"]
    notes: list[str] = Field(default_factory=list)


class NodeState(Model):
    node: MemoryNode
    edges: list[Fact] = Field(description="The facts with this node as their subject.")
    incoming: list[Fact] = Field(description="The latest facts with this node as their object.")
    more_incoming: int = 0


class BacklogResult(Model):
    extracted: int = Field(0, description="Episodes that a model finished.")
    embedded: int = Field(0, description="Texts that were given a vector.")
    problems: list[str] = Field(default_factory=list)
