"""The public surface: the commands, flags, JSON keys, MCP tools, routes, codes and Python names that the docs show.

A surface maps each thing to its features. A later surface may have more of both. It breaks a caller if it has lost
any, or if an existing thing `requires` something new. A break is allowed once the changelog has an upgrade step
that names it.
"""

import inspect
import re
import subprocess
import tempfile
from collections.abc import Iterator
from typing import Any

from keepcoding.dashboard import http as dashboard_http
from keepcoding.dashboard.data_cache import DataCache
from keepcoding.domain.codes import EventType, FindingCode
from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.plan import Amendment, Plan
from keepcoding.git.repository import Repository
from keepcoding.integrations.hosts import HOSTS
from keepcoding.mcp_server import http, tools
from keepcoding.memory_api import http as memory_http
from keepcoding.memory_api.agent import Memory
from keepcoding.operations.catalogue import all_operations
from keepcoding.workflow.knowledge.search import KnowledgeBase
from scripts.release import commands, dashboard_keys, source
from scripts.release.variables import VARIABLES

Surface = dict[str, set[str]]
_Things = Iterator[tuple[str, set[str]]]

FILE = source.CHECKOUT / "tests" / "release" / "surface.txt"
PUBLIC_CLASSES = (Memory, KeepCodingError)
_REQUIRES = "requires "
_WORD = re.compile(r"[\w…-]+")


def current() -> Surface:
    return {
        **dict(_commands()),
        **dict(_operations()),
        **dict(_routes()),
        **{f"page of the dashboard {route}": keys for route, keys in dashboard_keys.by_route().items()},
        **dict(_python_names()),
        "document plan": _input(Plan.model_json_schema()),
        "document amendment": _input(Amendment.model_json_schema()),
        "error codes": {f"{site.code} exits {site.exit_code}" for site in source.error_sites()},
        "finding codes": set(FindingCode),
        "claim codes": source.claim_codes(),
        "event types": set(EventType),
        "environment variables": set(VARIABLES),
        "hosts": set(HOSTS),
    }


def to_record(promised: Surface, now: Surface, manual: str) -> Surface:
    """Return `now` without the keys of replies that the manual does not name and that were not promised before."""
    words = _words(manual)
    recorded = dict(now)
    for thing in now:
        if thing.startswith(("reply ", "page ")):
            kept = promised.get(thing, ())
            recorded[thing] = {each for each in now[thing] if each in kept or _name(thing, each) in words}
    return recorded


def breaks(promised: Surface, now: Surface, changelog: str = "") -> list[str]:
    """Describe each break that is not named in backticks under the changelog's first "Upgrading" heading."""
    found = [(f"{thing} is gone", _name(thing)) for thing in promised if thing not in now]
    for thing in promised.keys() & now.keys():
        for each in promised[thing] - now[thing]:
            if not each.startswith(_REQUIRES):
                found.append((f"{thing} has lost {each}", _name(thing, each)))
        for each in now[thing] - promised[thing]:
            if each.startswith(_REQUIRES):
                found.append((f"{thing} now {each}", _name(thing, each)))
    steps = re.search(r"^#+ Upgrading.*\n((?:(?!#+ ).*\n?)*)", changelog, re.MULTILINE)
    allowed = _words(" ".join(re.findall(r"`([^`\n]+)`", steps[1]))) if steps else set()
    return sorted(description for description, name in found if name not in allowed)


def manual() -> str:
    pages = (
        page
        for glob in ("README.md", "docs/**/*.md", "skills/**/*.md")
        for page in source.CHECKOUT.glob(glob)
    )
    return "\n".join(page.read_text(encoding="utf-8") for page in pages)


def changelog() -> str:
    path = source.CHECKOUT / "CHANGELOG.md"
    return path.read_text(encoding="utf-8") if path.exists() else ""


def _name(thing: str, feature: str = "") -> str:
    """Return the word that a user knows a feature by: `code` for `findings[].code: string`."""
    own = re.sub(r": \w+$| VALUE$| exits \d$|( as )?argument \d+$|^requires ", "", feature)
    return _WORD.findall(f"{thing} {own}")[-1]


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text))


def as_text(surface: Surface) -> str:
    return "".join("\n  ".join([thing, *sorted(surface[thing])]) + "\n" for thing in sorted(surface))


def from_text(text: str) -> Surface:
    things = (block.split("\0") for block in text.replace("\n  ", "\0").splitlines())
    return {thing: set(features) for thing, *features in things}


def public_methods(kind: type) -> dict[str, Any]:
    return {
        name: member
        for name, member in vars(kind).items()
        if inspect.isfunction(member) and (name == "__init__" or not name.startswith("_"))
    }


def _commands() -> _Things:
    for name, command in commands.all_commands().items():
        features = set()
        for option in commands.options_of(command):
            features |= {flag if option.is_flag else f"{flag} VALUE" for flag in commands.flags_of(option)}
            features |= {_REQUIRES + option.opts[0]} if option.required else set()
        for place, argument in enumerate(commands.arguments_of(command), 1):
            features.add(f"argument {place}")
            features |= {f"{_REQUIRES}argument {place}"} if argument.required else set()
        yield f"command keep-coding {name}".strip(), features


def _operations() -> _Things:
    for name, each in all_operations().items():
        yield f"reply {name}", _keys(each.output.model_json_schema(mode="serialization"))
    for name, each in tools.agent_operations().items():
        yield f"mcp operation {name}", _input(each.input.model_json_schema())
    for name, each in tools.offered(all_tools=True).items():
        yield f"mcp tool {name}", _input(tools.listing(each, brief=False, needs_root=False).input_schema)
    yield "mcp default tools", set(tools.offered(all_tools=False))


def _routes() -> _Things:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "init", "-q", folder], check=True)
        knowledge = KnowledgeBase(Repository.at(folder), read_only=True)
        document = memory_http._app(knowledge).openapi()
        pages = dashboard_http._app(DataCache(Repository.at(folder))).routes
        yield "routes of the dashboard", {each.path for each in pages if not each.path.startswith("/static/")}
        settings = {"KEEP_CODING_ALLOWED_ROOTS": folder, "KEEP_CODING_ALLOWED_COMMANDS_JSON": "[]"}
        yield "routes of mcp-http", {http.HttpSettings.read(settings, None, None).path, http.HEALTH_PATH}
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            name = f"route of memory {method.upper()} {path}"
            parameters = route.get("parameters", [])
            yield (
                name,
                {each["name"] for each in parameters}
                | {_REQUIRES + each["name"] for each in parameters if each["required"]},
            )
            if "requestBody" in route:
                yield f"{name} body", _input(_json_body(route["requestBody"]), document)
            yield f"{name} reply", _keys(_json_body(route["responses"]["200"]), document)


def _python_names() -> _Things:
    for kind in PUBLIC_CLASSES:
        for name, method in public_methods(kind).items():
            features = set()
            for place, each in enumerate(list(inspect.signature(method).parameters.values())[1:], 1):
                features.add(each.name)
                if each.kind is each.POSITIONAL_OR_KEYWORD:
                    features.add(f"{each.name} as argument {place}")
                if each.default is each.empty and each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL):
                    features.add(_REQUIRES + each.name)
            yield f"python {kind.__module__}.{kind.__name__}.{name}", features


def _json_body(message: dict[str, Any]) -> Any:
    return message["content"]["application/json"]["schema"]


def _input(schema: dict[str, Any], document: Any = None) -> set[str]:
    required = _resolved(schema, document or schema).get("required", ())
    return _keys(schema, document) | {_REQUIRES + name for name in required}


def _keys(schema: dict[str, Any], document: Any = None) -> set[str]:
    """One line for each type or listed value of each key, such as `gates[].outcome = passed`."""

    def walk(part: Any, path: str, within: tuple[str, ...]) -> Iterator[str]:
        if not isinstance(part, dict) or part.get("$ref") in within:
            return
        within += (part["$ref"],) if "$ref" in part else ()
        part = _resolved(part, document or schema)
        alternatives = [*part.get("anyOf", ()), *part.get("oneOf", ())]
        if path and not alternatives and part.get("type") != "null":
            yield f"{path}: {part.get('type', 'any')}"
        yield from (f"{path} = {value}" for value in part.get("enum", ()))
        for each in alternatives:
            yield from walk(each, path, within)
        for name, each in part.get("properties", {}).items():
            yield from walk(each, f"{path}.{name}".lstrip("."), within)
        yield from walk(part.get("items"), f"{path}[]", within)
        yield from walk(part.get("additionalProperties"), f"{path}.*", within)

    return set(walk(schema, "", ()))


def _resolved(schema: dict[str, Any], document: Any) -> Any:
    if "$ref" not in schema:
        return schema
    for step in schema["$ref"].split("/")[1:]:
        document = document[step]
    return document
