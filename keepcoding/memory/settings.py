"""Configuration, from the KEEP_CODING_MEMORY_* variables and GraphStore's. A message never repeats a value."""

import os
import re
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from typing import Annotated, Any, Literal
from urllib.parse import unquote, urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    SecretStr,
    ValidationError,
)

from keepcoding.domain.model import Problem, did_you_mean, invalid
from keepcoding.memory import graphstore
from keepcoding.memory.inputs import relation_name
from keepcoding.system.secrets.scanner import MASK

PREFIX = "KEEP_CODING_MEMORY_"
LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2"


_NEO4J_SCHEME = re.compile(r"(?:bolt|neo4j)(?:\+s|\+ssc)?://", re.IGNORECASE)
_LOGIN = re.compile(r"://(?P<neo4j_username>[^:/]*)(?::(?P<neo4j_password>.*))?@")


def _database_url(url: SecretStr) -> SecretStr:
    text = url.get_secret_value()
    if _NEO4J_SCHEME.match(text):
        # An `@` after the host means that a password has a character which must be percent-encoded.
        if not _has_a_host(text) or re.search(r"://.*[/?#].*@", text):
            raise ValueError("Use bolt://HOST:PORT, and percent-encode a password that is in the URL.")
    elif not re.match(r"postgres(ql)?://|sqlite:///.", text):
        raise ValueError("Use bolt://HOST, neo4j://HOST, postgresql://USER@HOST/DATABASE, or sqlite:///PATH.")
    return url


def _endpoint(url: SecretStr) -> SecretStr:
    if re.match(r"(?i)https?://", url.get_secret_value()) and _has_a_host(url.get_secret_value()):
        return url
    raise ValueError("Use the endpoint's base URL, such as http://localhost:11434/v1.")


def _has_a_host(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _header_value(secret: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", secret.get_secret_value()):
        raise ValueError("It goes in an HTTP header, so use printable ASCII with no spaces.")
    return secret


def _relations(listed: Any) -> Any:
    if listed.lower() == "none":
        return frozenset()
    return frozenset(relation_name(name) for name in listed.split(",") if name.strip())


def _namespace(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,47}", name):
        raise ValueError("Use up to 48 letters, digits, `_` and `-`.")
    return name


_Lower = BeforeValidator(str.lower)
_Endpoint = Annotated[SecretStr, AfterValidator(_endpoint)]
_Key = Annotated[SecretStr, AfterValidator(_header_value)]


class MemorySettings(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False, protected_namespaces=())

    # `postgresql://…`, `bolt://…`, `neo4j://…` (with `+s` for TLS and `/NAME` for a database) or
    # `sqlite:///ABSOLUTE/PATH`.
    url: Annotated[SecretStr, AfterValidator(_database_url)] | None = None
    neo4j_username: str | None = None  # By default `neo4j`. It can also be in the URL.
    neo4j_password: SecretStr | None = None  # It can also be in the URL.
    # One for each project: up to 48 letters, digits, `_` and `-`. It is a file in SQLite, the schema
    # `keep_coding_NAME` in PostgreSQL, and the property `namespace` in Neo4j.
    namespace: Annotated[str, _Lower, AfterValidator(_namespace)] = "default"
    # The relations with one object at a time, or `none`; at first `works_at,married_to,lives_in,has_status`. A write
    # stores them in the memory, so that all writers agree.
    exclusive: Annotated[frozenset[str], BeforeValidator(_relations)] | None = None
    # `vector` makes a new name an alias of the nearest node of its type, unless they differ in a number or a path.
    # The outcome can then depend on the order of arrival.
    resolution: Annotated[Literal["lexical", "vector"], _Lower] = "lexical"
    similarity: float = Field(0.9, gt=0, le=1)  # The least cosine that joins two names.
    # `local`, `openai` or `none`.
    embedder: Annotated[Literal["auto", "none", "local", "openai"], _Lower] = "auto"
    # The endpoint's model, a hub model, or a folder with `model.onnx` and `tokenizer.json`.
    embedding_model: str | None = None
    # An OpenAI-compatible endpoint. A batch that it refuses is halved.
    embedding_url: _Endpoint | None = None
    # The key of that endpoint. GraphStore's variable for it, with no URL, sends texts to OpenAI, by default to
    # `text-embedding-3-small`.
    embedding_key: _Key | None = None
    # The endpoint is asked to shorten its vectors to this size.
    embedding_dimension: int | None = Field(None, gt=0)
    model: str | None = None  # The model that extracts facts.
    model_url: _Endpoint | None = None  # Its OpenAI-compatible endpoint.
    model_key: _Key | None = None  # Its key. `OPENAI_API_KEY` is never used.
    # `json` or `text`, for an endpoint without JSON Schema output.
    model_format: Annotated[Literal["schema", "json", "text"], _Lower] = "schema"
    # The model compares each new non-exclusive fact with up to 20 others of its subject. Of two that contradict, the
    # earlier ends.
    adjudicate: bool = False
    timeout: float = Field(60, gt=0, le=3600)  # The seconds for one request to an endpoint.
    retries: int = Field(2, ge=0, le=10)  # Further tries after a time-out, 429, 5xx or unreadable answer.
    token: _Key | None = None  # The bearer token of `serve`; by default a generated one.
    host: str = "127.0.0.1"  # Where `serve` listens.
    port: int = Field(8080, ge=0, le=65535)  # The port of `serve`.
    # For each setting that came from one of GraphStore's variables, that variable.
    _sources: dict[str, str] = PrivateAttr({})

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> "MemorySettings":
        """Read the settings, reporting every problem at once. An empty variable counts as unset."""
        environment = {name: value.strip() for name, value in environment.items() if value.strip()}
        given = {
            name.removeprefix(PREFIX).lower(): value
            for name, value in environment.items()
            if name.startswith(PREFIX)
        }
        sources = {setting: name for name, setting in graphstore.SETTING_OF.items() if name in environment}
        problems = [
            (setting, f"It conflicts with {variable(setting)}. Set only one, or give both the same value.")
            for setting, name in sources.items()
            if not _agree(setting, given.setdefault(setting, environment[name]), environment[name])
        ]
        given = graphstore.implied_settings(environment, given) | given
        problems += _inconsistencies(given)
        try:
            settings = cls.model_validate(given)
        except ValidationError as error:
            problems += [
                (str(detail["loc"][0]), detail["msg"].removeprefix("Value error, "))
                for detail in error.errors()
            ]
        listed = [
            Problem(place=sources.get(name) or variable(name), message=why) for name, why in sorted(problems)
        ]
        if listed := [*listed, *graphstore.unknown_variables(environment)]:
            raise invalid("memory configuration", listed, "Correct or unset these environment variables.")
        settings._sources = sources
        return settings

    def variable_of(self, setting: str) -> str:
        """Return the name of the variable that the user set, or would set, for a setting."""
        return self._sources.get(setting) or variable(setting)

    @property
    def database(self) -> Literal["sqlite", "postgres", "neo4j"]:
        url = self.url.get_secret_value() if self.url else "sqlite:"
        return "neo4j" if _NEO4J_SCHEME.match(url) else "sqlite" if url.startswith("sqlite:") else "postgres"

    @property
    def chosen_embedder(self) -> Literal["none", "local", "openai"]:
        """Resolve `auto`. The local model is used if the `memory` extra is installed."""
        if self.embedder != "auto":
            return self.embedder
        if self.embedding_url:
            return "openai"
        installed = all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub")))
        return "local" if installed or self.embedding_model else "none"

    @property
    def embedder_name(self) -> str:
        """Return the model's name, which is the same whether it comes from the hub or from a folder."""
        return (self.embedding_model or LOCAL_MODEL).replace("\\", "/").rstrip("/").rpartition("/")[2]

    def without_secrets(self, text: str) -> str:
        """Mask our credentials in a message from a library or a server, which may quote what we sent."""
        keys = (self.embedding_key, self.model_key, self.token, self.neo4j_password)
        secrets = [key.get_secret_value() for key in keys if key]
        for url in filter(None, (self.url, self.embedding_url, self.model_url)):
            for secret in _credentials_in(url.get_secret_value()):
                secrets += [secret, unquote(secret), *secret.split("@")]
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", MASK, text)
        return text


def variable(setting: str) -> str:
    return PREFIX + setting.upper()


def _agree(setting: str, ours: str, theirs: str) -> bool:
    return ours.lower() == theirs.lower() if setting in ("resolution", "host") else ours == theirs


def _credentials_in(url: str) -> list[str]:
    """Find credentials with a regular expression, because error messages often quote URLs that do not parse."""
    return re.findall(r"://[^:/@]*:(.+)@", url) + re.findall(r"(?i)(?:password|key|token)=([^&]+)", url)


def _inconsistencies(given: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for name in given.keys() - MemorySettings.model_fields.keys():
        yield (
            name,
            "Unknown variable." + did_you_mean(variable(name), map(variable, MemorySettings.model_fields)),
        )
    embedder = given.get("embedder", "auto").lower()
    remote = embedder == "openai" or (embedder == "auto" and "embedding_url" in given)
    adjudicates = given.get("adjudicate", "").lower() in ("1", "on", "t", "true", "y", "yes")
    for needed, when, why in (
        ("model", "model_url" in given or adjudicates, "Name the model to ask."),
        ("model_url", "model" in given or adjudicates, "Give the base URL of the model's endpoint."),
        ("embedding_url", remote, "Give the base URL of the embedding endpoint."),
        ("embedding_model", remote, "Name the embedding model to ask."),
    ):
        if when and needed not in given:
            yield needed, f"It is not set. {why}"
    url = given.get("url", "")
    for name in given.keys() & {"neo4j_username", "neo4j_password"}:
        if not _NEO4J_SCHEME.match(url):
            yield name, f"It is for Neo4j, but {variable('url')} is not a bolt:// or neo4j:// URL."
        elif (login := _LOGIN.search(url)) and unquote(login[name] or given[name]) != given[name]:
            yield name, "It conflicts with the one in the URL. Give only one."
    if embedder == "none" and given.get("resolution", "").lower() == "vector":
        yield "resolution", f"Vector resolution needs an embedder, but {variable('embedder')} is none."
