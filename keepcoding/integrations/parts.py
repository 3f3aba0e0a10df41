"""The kinds of thing that we put in a host's files. Each adds itself to a text, or takes itself out.

An empty text is a file that does not exist. A file that a part cannot merge into raises ValueError.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from keepcoding.integrations import jsonc, toml_servers
from keepcoding.system.documents import marked_blocks
from keepcoding.system.documents.reader import parse_document

SERVER = "keep_coding"
_BLOCK = "keep-coding"
_OUR_HOOK = re.compile(r"""(?:^|[\s/\\'"])keep-?coding(?:\.exe)?['"]?\s+(?:memory\s+)?hook\b""")
_OUR_LAUNCH = re.compile(r"(?:.*[/\\])?(?:keep-coding(?:\.exe)?|python[\w.]* -P -m keepcoding) mcp")


class Part(Protocol):
    @property
    def what(self) -> str: ...

    def add(self, text: str) -> str: ...

    def remove(self, text: str) -> str: ...


@dataclass(frozen=True)
class JsonHooks:
    """Our entries in the lists under `hooks`. An entry is a handler, or a group of handlers."""

    entries: Mapping[str, list[dict[str, Any]]]
    heading: Mapping[str, Any] = field(default_factory=dict)  # keys that the host needs in such a file
    what: str = "hooks"

    def add(self, text: str) -> str:
        text = _as_object(text)
        if self._found_in(text) == self.entries:
            return text
        text = _with_heading(self._without_handlers(text), self.heading)
        for event, entries in self.entries.items():
            for entry in entries:
                present = _value_at(_read(text), ["hooks", event], list)
                text = jsonc.put(text, ["hooks", event, len(present)], entry)
        return text

    def remove(self, text: str) -> str:
        return _without_heading(self._without_handlers(text), self.heading) if self._found_in(text) else text

    def _found_in(self, text: str) -> dict[str, list[Any]]:
        hooks = _value_at(_read(text), ["hooks"], dict)
        found: dict[str, list[Any]] = {}
        for event, index in dict.fromkeys(path[1:3] for path in _our_handlers(hooks)):
            found.setdefault(str(event), []).append(hooks[event][index])
        return found

    def _without_handlers(self, text: str) -> str:
        for path in reversed(_our_handlers(_value_at(_read(text), ["hooks"], dict))):
            text = _remove_and_prune(text, path)
        return text


def hook_commands(text: str) -> list[str]:
    """Our commands in a file of hooks."""
    document = _read(text)
    paths = _our_handlers(_value_at(document, ["hooks"], dict))
    return [_value_at(document, path, dict)["command"] for path in paths]


def _our_handlers(hooks: dict[str, Any]) -> list[tuple[str | int, ...]]:
    def ours(handler: object) -> bool:
        return isinstance(handler, dict) and bool(_OUR_HOOK.search(str(handler.get("command"))))

    paths: list[tuple[str | int, ...]] = []
    for event, entries in hooks.items():
        for index, entry in enumerate(entries if isinstance(entries, list) else []):
            group = entry.get("hooks") if isinstance(entry, dict) else None
            if ours(entry):
                paths.append(("hooks", event, index))
            elif isinstance(group, list):
                paths += [("hooks", event, index, "hooks", n) for n, each in enumerate(group) if ours(each)]
    return paths


@dataclass(frozen=True)
class JsonServer:
    table: str
    entry: Mapping[str, Any]
    heading: Mapping[str, Any] = field(default_factory=dict)
    what: str = "MCP server"

    def add(self, text: str) -> str:
        text = _as_object(text)
        present = _value_at(_read(text), [self.table, SERVER], dict)
        if not present:
            return jsonc.put(_with_heading(text, self.heading), [self.table, SERVER], self.entry)
        for key, value in _updates(present, self.entry).items():
            text = jsonc.put(text, [self.table, SERVER, key], value)
        return text

    def remove(self, text: str) -> str:
        if SERVER not in _value_at(_read(text), [self.table], dict):
            return text
        return _without_heading(_remove_and_prune(text, [self.table, SERVER]), self.heading)


@dataclass(frozen=True)
class TomlServer:
    entry: Mapping[str, Any]
    what: str = "MCP server"

    def add(self, text: str) -> str:
        present = _value_at(toml_servers.read(text), [toml_servers.TABLE, SERVER], dict)
        updates = _updates(present, self.entry)
        return toml_servers.update(text, SERVER, updates) if updates else text

    def remove(self, text: str) -> str:
        servers = _value_at(toml_servers.read(text), [toml_servers.TABLE], dict)
        return toml_servers.remove(text, SERVER) if SERVER in servers else text


def _updates(present: Mapping[str, Any], entry: Mapping[str, Any]) -> dict[str, Any]:
    """What to change in a server that is there. The user's settings, and a launch of their own, stay."""
    command, arguments = present.get("command", "keep-coding"), present.get("args", ["mcp"])
    if not isinstance(arguments, list):
        return {}
    launch = command if isinstance(command, list) else [command, *arguments]
    if not _OUR_LAUNCH.fullmatch(" ".join(map(str, launch))):
        return {}
    return {
        key: value
        for key, value in entry.items()
        if key not in present or (key in ("command", "args") and present[key] != value)
    }


@dataclass(frozen=True)
class MarkdownBlock:
    body: str
    what: str = "instructions"

    def add(self, text: str) -> str:
        return marked_blocks.put_block(text, _BLOCK, self.body, "it")

    def remove(self, text: str) -> str:
        return marked_blocks.cut_block(text, _BLOCK, "it")


@dataclass(frozen=True)
class WholeFile:
    """A file of ours. Once it differs from ours and lacks `mark`, it is the user's and is left alone."""

    what: str
    content: str
    mark: str | None = None

    def add(self, text: str) -> str:
        return self.content if not text or self._is_ours(text) else text

    def remove(self, text: str) -> str:
        return "" if self._is_ours(text) else text

    def _is_ours(self, text: str) -> bool:
        return text == self.content or (self.mark is not None and self.mark in text)


def _as_object(text: str) -> str:
    if text.lstrip().startswith("`"):
        raise ValueError("it is inside a Markdown code fence, which the host cannot read")
    if jsonc.has_value(text):
        return text
    return f"{text.rstrip()}\n{{}}\n".lstrip()  # after its comments, if it has any


def _with_heading(text: str, heading: Mapping[str, Any]) -> str:
    for key, value in heading.items():
        text = text if key in _read(text) else jsonc.put(text, [key], value)
    return text


def _without_heading(text: str, heading: Mapping[str, Any]) -> str:
    """It goes only where nothing else is left."""
    for key in heading if _read(text) == heading else ():
        text = jsonc.remove(text, [key])
    return text


def _read(text: str) -> Any:
    return parse_document(_as_object(text), "file", ".json")


def _value_at(document: Any, path: jsonc.Path, kind: type[dict[str, Any]] | type[list[Any]]) -> Any:
    """The object or list at a path, or an empty one where it is missing."""
    value = document
    for depth, step in enumerate([*path, None]):
        expected = kind if step is None else dict if isinstance(step, str) else list
        if not isinstance(value, expected):
            place = f"`{'.'.join(map(str, path[:depth]))}`" if depth else "its top level"
            raise ValueError(f"{place} is not {'a list' if expected is list else 'an object'}")
        if step is None:
            break
        if isinstance(step, str) and step not in value:
            return kind()
        value = value[step]  # type: ignore[index]
    return value


def _remove_and_prune(text: str, path: jsonc.Path) -> str:
    """Remove a value, then each container above it that this leaves with nothing to say."""
    while path:
        text = jsonc.remove(text, path)
        path, parent = path[:-1], _read(text)
        for step in path:
            parent = parent[step]
        is_group = bool(path) and isinstance(path[-1], int)
        if (parent and not is_group) or jsonc.has_comment(text, path):
            break
    return text
