"""The parts that we install in a host's files. Each part can add itself to a text and remove itself again.

An empty text stands for a missing file. A part raises ValueError if it cannot merge into the text.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from keepcoding.integrations import jsonc, toml_servers
from keepcoding.system.documents import marked_blocks
from keepcoding.system.documents.reader import parse_document

SERVER = "keep_coding"
_OUR_HOOK = re.compile(r"""(?:^|[\s/\\'"])keep-?coding(?:\.exe)?['"]?\s+(?:memory\s+)?hook\b""")
_OUR_LAUNCH = re.compile(
    r"(?:.*[/\\]|sh -c PATH=\S+ exec )?(?:keep-coding(?:\.exe)?|python[\w.]* -P -m keepcoding) mcp(?: --host \w+)?"
)


class Part(Protocol):
    @property
    def what(self) -> str: ...

    def add(self, text: str) -> str: ...

    def remove(self, text: str) -> str: ...


@dataclass(frozen=True)
class JsonHooks:
    """Our entries in the lists under `hooks`. An entry is a handler, or a group of handlers."""

    entries: Mapping[str, list[dict[str, Any]]]
    # top-level keys that the host requires in this file
    required_keys: Mapping[str, Any] = field(default_factory=dict)
    what: str = "hooks"

    def add(self, text: str) -> str:
        text = _as_object(text)
        if self._installed_entries(text) == self.entries:
            return text
        text = _with_required_keys(self._without_handlers(text), self.required_keys)
        for event, entries in self.entries.items():
            for entry in entries:
                present = _value_at(_read(text), ["hooks", event], list)
                text = jsonc.put(text, ["hooks", event, len(present)], entry)
        return text

    def remove(self, text: str) -> str:
        return (
            _without_required_keys(self._without_handlers(text), self.required_keys)
            if self._installed_entries(text)
            else text
        )

    def _installed_entries(self, text: str) -> dict[str, list[Any]]:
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
    """Return the Keep Coding commands in a hooks file."""
    document = _read(text)
    paths = _our_handlers(_value_at(document, ["hooks"], dict))
    return [_value_at(document, path, dict)["command"] for path in paths]


def _our_handlers(hooks: dict[str, Any]) -> list[tuple[str | int, ...]]:
    def is_ours(handler: object) -> bool:
        return isinstance(handler, dict) and bool(_OUR_HOOK.search(str(handler.get("command"))))

    paths: list[tuple[str | int, ...]] = []
    for event, entries in hooks.items():
        for index, entry in enumerate(entries if isinstance(entries, list) else []):
            group = entry.get("hooks") if isinstance(entry, dict) else None
            if is_ours(entry):
                paths.append(("hooks", event, index))
            elif isinstance(group, list):
                paths += [
                    ("hooks", event, index, "hooks", n) for n, each in enumerate(group) if is_ours(each)
                ]
    return paths


@dataclass(frozen=True)
class JsonServer:
    table: str
    entry: Mapping[str, Any]
    required_keys: Mapping[str, Any] = field(default_factory=dict)
    what: str = "MCP server"

    def add(self, text: str) -> str:
        text = _as_object(text)
        present = _value_at(_read(text), [self.table, SERVER], dict)
        if not present:
            return jsonc.put(_with_required_keys(text, self.required_keys), [self.table, SERVER], self.entry)
        for key, value in _updates(present, self.entry).items():
            text = jsonc.put(text, [self.table, SERVER, key], value)
        return text

    def remove(self, text: str) -> str:
        if SERVER not in _value_at(_read(text), [self.table], dict):
            return text
        return _without_required_keys(_remove_and_prune(text, [self.table, SERVER]), self.required_keys)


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
    """Return the keys to set on an existing server. The user's settings and custom launch command are kept."""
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
    marker: str = "keep-coding"

    def add(self, text: str) -> str:
        return marked_blocks.put_block(text, self.marker, self.body, "it")

    def remove(self, text: str) -> str:
        return marked_blocks.cut_block(text, self.marker, "it")


@dataclass(frozen=True)
class WholeFile:
    """A file that we own. If it differs from our content and lacks `mark`, the user owns it and we leave it alone."""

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


def _with_required_keys(text: str, required_keys: Mapping[str, Any]) -> str:
    for key, value in required_keys.items():
        text = text if key in _read(text) else jsonc.put(text, [key], value)
    return text


def _without_required_keys(text: str, required_keys: Mapping[str, Any]) -> str:
    """Remove the required keys, but only if the file has nothing else."""
    for key in required_keys if _read(text) == required_keys else ():
        text = jsonc.remove(text, [key])
    return text


def _read(text: str) -> Any:
    return parse_document(_as_object(text), "file", ".json")


def _value_at(document: Any, path: jsonc.Path, kind: type[dict[str, Any]] | type[list[Any]]) -> Any:
    """Return the object or list at a path, or an empty one if it is missing."""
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
    """Remove a value, and then each parent container that this leaves empty."""
    while path:
        text = jsonc.remove(text, path)
        path, parent = path[:-1], _read(text)
        for step in path:
            parent = parent[step]
        is_group = bool(path) and isinstance(path[-1], int)
        if (parent and not is_group) or jsonc.has_comment(text, path):
            break
    return text
