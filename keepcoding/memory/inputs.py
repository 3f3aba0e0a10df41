"""The models that callers pass to memory. Every entry point validates with them."""

import hashlib
import re
import unicodedata
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from keepcoding.domain.model import Model
from keepcoding.domain.text import storable
from keepcoding.memory.times import Instant

MAX_CONTENT_CHARACTERS = 500_000
MAX_QUERY_CHARACTERS = 20_000
MAX_NAME_CHARACTERS = 1_000
MAX_FACTS = 1_000
MAX_HITS = 1_000
_MAX_RELATION_CHARACTERS = 100

Kind = Literal["fact", "episode", "claim", "decision", "assumption", "failure"]


def digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:20]


def name_key(name: str) -> str:
    """Return a key that is equal for names that differ only in letter case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold()).split())


def relation_name(words: str) -> str:
    """`works at`, `worksAt` and `WORKS_AT` are all `works_at`."""
    relation = re.sub(r"[\s_-]+", "_", name_key(re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", words))).strip("_")
    if not re.search(r"\w", relation):
        raise ValueError("Name the relation in words, such as works_at.")
    if len(relation) > _MAX_RELATION_CHARACTERS:  # an export that held it could not be imported
        raise ValueError(
            f"With its underscores, a relation has at most {_MAX_RELATION_CHARACTERS} characters."
        )
    return relation


def _storable(value: Any) -> Any:
    """Replace NUL, which PostgreSQL cannot store, and lone surrogates, which neither back end can."""
    return storable(value).replace("\0", "\ufffd") if isinstance(value, str) else value


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("It must not be empty.")
    return text


def _single_line(text: str) -> str:
    return " ".join(_not_blank(text).split())


def _type_name(text: str) -> str:
    if "|" in text:
        raise ValueError("A type cannot hold `|`, which ends it in a node's id.")
    return _single_line(text)


def _upper_snake(value: Any) -> Any:
    return value.strip().upper().replace("-", "_") if isinstance(value, str) else value


def _whole_number(value: Any) -> Any:
    """Accept 3.0 as an integer, as JSON Schema does."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _text(max_length: int, clean: Any) -> tuple[object, ...]:
    """Return the validators of a text field. `clean` rejects empty text with a clearer message than `min_length`."""
    return (
        Field(max_length=max_length, json_schema_extra={"minLength": 1}),
        BeforeValidator(_storable),
        AfterValidator(clean),
    )


Content = Annotated[str, *_text(MAX_CONTENT_CHARACTERS, _not_blank)]
Query = Annotated[str, *_text(MAX_QUERY_CHARACTERS, _not_blank)]
Name = Annotated[str, *_text(MAX_NAME_CHARACTERS, _single_line)]
TypeName = Annotated[str, *_text(100, _type_name)]
Relation = Annotated[str, *_text(_MAX_RELATION_CHARACTERS, relation_name)]
Label = Annotated[str, *_text(200, _single_line)]
NodeName = Annotated[str, *_text(2 * MAX_NAME_CHARACTERS, _single_line)]
HitCount = Annotated[int, Field(ge=1, le=MAX_HITS, strict=True), BeforeValidator(_whole_number)]
SourceType = Annotated[Literal["CONVERSATION", "DOCUMENT", "TOOL_OUTPUT"], BeforeValidator(_upper_snake)]


class BuiltModel(Model):
    """A model that is built at import. FastAPI warns about a request body whose model is built lazily."""

    model_config = ConfigDict(defer_build=False)


class Entity(BuiltModel):
    type: TypeName = Field(description="Such as Person, Service or File. It cannot hold `|`.")
    name: Name

    @property
    def key(self) -> str:
        return digest(name_key(self.type), name_key(self.name))


class NewFact(BuiltModel):
    subject: Entity
    predicate: Relation = Field(description="Such as works_at, has_status or depends_on.")
    object: Entity
    valid_from: Instant | None = Field(None, description="When it became true; by default, the timestamp.")
    valid_to: Instant | None = Field(None, description="When it stopped being true.")

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        if self.valid_from and self.valid_to and self.valid_to <= self.valid_from:
            raise ValueError("validTo must be later than validFrom.")
        return self

    def start(self, timestamp: datetime) -> datetime:
        """Return when the fact began. A past end with no start gives an empty interval, which states only the end."""
        return self.valid_from or min(timestamp, self.valid_to or timestamp)


class NewEpisode(BuiltModel):
    content: Content = Field(description="The text to remember.")
    source_type: SourceType = "DOCUMENT"
    timestamp: Instant | None = Field(None, description="When it was said or written; by default, now.")
    facts: list[NewFact] | None = Field(
        None, max_length=MAX_FACTS, description="What the text states. With these, no model is needed."
    )
    thread: Label | None = Field(None, description="Keeps the turns of simultaneous conversations apart.")


class TimeScoped(BuiltModel):
    at: Instant | None = Field(None, description="Valid time: what was true then. By default, now.")
    known_at: Instant | None = Field(None, description="Transaction time: use only what was known then.")


class SearchQuery(TimeScoped):
    query: Query = Field(description="Plain words; there is no query syntax.")
    k: HitCount = Field(10, description="The most hits to return.")
    kinds: list[Kind] = Field([], description="Only these kinds of hit; by default, all.")


class NodeQuery(TimeScoped):
    node: NodeName = Field(description="An id such as node-Person|Alice, or just the name.")
    history: bool = Field(False, description="Also the facts that ended earlier or start later.")
