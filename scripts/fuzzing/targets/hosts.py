"""The hosts' own files, which we edit and must hand back."""

import tomllib
from collections.abc import Callable
from typing import Any

from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.text import decode
from keepcoding.integrations import jsonc
from keepcoding.integrations.editing import edited
from keepcoding.integrations.hosts import Setup, claude_hooks
from keepcoding.integrations.parts import SERVER, JsonServer, MarkdownBlock, Part, TomlServer
from keepcoding.system.documents.marked_blocks import markers
from keepcoding.system.documents.reader import parse_document
from scripts.fuzzing.target import target

_HOOKS = claude_hooks(Setup())
_ENTRY = Setup().server(timeout=60)


def _json(text: str) -> Any:
    return parse_document(text, "file", ".json") if jsonc.has_value(text) else {}


def _leaves(value: Any, path: tuple[str, ...] = ()) -> set[tuple[str, ...]]:
    """Each plain value under its keys. Lists count as sets, since our entries shift the others."""
    if isinstance(value, dict):
        return {leaf for key, item in value.items() for leaf in _leaves(item, (*path, key))}
    if isinstance(value, list):
        return {leaf for item in value for leaf in _leaves(item, path)}
    return {(*path, repr(value))}


def _install_and_uninstall(part: Part, data: bytes, read: Callable[[str], Any]) -> None:
    """Only the first step may refuse."""
    installed = edited("file", data, [part.add])
    try:
        assert edited("file", installed, [part.add]) == installed
        removed = edited("file", installed, [part.remove])
        assert edited("file", removed, [part.remove]) == removed
        before, during, after = (_leaves(read(decode(each))) for each in (data, installed, removed))
    except KeepCodingError as error:
        raise AssertionError(error.message) from error
    assert removed != installed
    assert after <= during
    if "keep" not in str(before):
        assert before == after


@target(
    '{\n  "a": [1, {"b": "//"}], // why\n  /* "c": 0 */ "d": {},\n}\n',
    '{"a": {"b": null}, "c": [] }',
)
def jsonc_edits(data: bytes) -> None:
    """An edit changes the one value, and no other."""
    text = decode(data)
    document = _json(text)
    if not isinstance(document, dict) or "```" in text or not jsonc.has_value(text):
        return
    try:
        for key in [*list(document)[:2], "new"]:
            changed = jsonc.put(text, [key], {"x": [1]})
            assert repr(_json(changed)) == repr(document | {key: {"x": [1]}})
            rest = {name: value for name, value in document.items() if name != key}
            assert repr(_json(jsonc.remove(changed, [key]))) == repr(rest)
    except KeepCodingError as error:
        raise AssertionError(error.message) from error


@target(
    '{"model": "x", "hooks": {"Stop": [{"hooks": [{"command": "say done"}]}]}, "mcpServers": {"a": {}}}',
    '{"hooks": {"Stop": [{"hooks": [{"command": "keep-coding hook Stop"}, {"command": "ls"}]}]}}',
    f'{{"mcpServers": {{"{SERVER}": {{"command": "/bin/keep-coding", "args": ["mcp"], "env": {{"A": "1"}}}}}}}}',
    '\ufeff{\r\n\t// mine\r\n\t"a": 1,\r\n}\r\n',
)
def json_settings(data: bytes) -> None:
    """Installing twice is installing once, and uninstalling leaves the user's values."""
    if b"\r" in data.replace(b"\r\n", b""):
        return  # readers differ on whether that ends a comment
    _install_and_uninstall(JsonServer("mcpServers", _ENTRY), data, _json)
    _install_and_uninstall(_HOOKS, data, _json)


@target(
    'model = "x"\n\n[mcp_servers.docs]\ncommand = "docs"\n\n# mine\n[tools]\nweb = true\n',
    f'[mcp_servers.{SERVER}]\ncommand = "keep-coding"\nargs = ["mcp"]\n[mcp_servers.{SERVER}.env]\nA = "1"\n',
    'mcp_servers = { docs = { command = "docs" } }',
    'mcp_servers.docs.command = "docs"\n',
)
def toml_settings(data: bytes) -> None:
    """The same for Codex's TOML."""
    server = TomlServer(_ENTRY)
    edited("file", data, [server.add])
    try:
        tomllib.loads(decode(data))
    except tomllib.TOMLDecodeError:
        return  # tomlkit takes more, and there is no second reader to hold that against
    _install_and_uninstall(server, data, tomllib.loads)


@target(
    "# Rules\n\nBe kind.\n", "Größe\r\n".encode("utf-16"), "a\n{}\nb\n{}\nc".format(*markers("keep-coding"))
)
def marked_blocks(data: bytes) -> None:
    """Cutting our block out of Markdown gives back the very bytes."""
    block = MarkdownBlock("## Ours\n\nText\n")
    installed = edited("file", data, [block.add])
    assert block.body in decode(installed)
    assert edited("file", installed, [block.add]) == installed
    if not any(marker in decode(data) for marker in markers("keep-coding")):
        assert edited("file", installed, [block.remove]) == data
