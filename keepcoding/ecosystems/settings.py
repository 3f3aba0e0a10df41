"""Read the settings files of a project's tools."""

from collections.abc import Sequence
from typing import Any

from keepcoding.domain.errors import RefusedError


def parse_settings(text: str, name: str) -> dict[str, Any]:
    """Parse a TOML, INI, YAML or JSON file by its name. A broken file has no settings; its own tool will report it."""
    if name.endswith((".ini", ".cfg")):
        return _parse_ini(text)
    from keepcoding.system.documents.reader import parse_document

    try:
        return table(parse_document(text, name, name[-5:] if name.endswith((".toml", ".yaml")) else ".json"))
    except RefusedError:
        return {}


def table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def value_at(document: Any, key: Sequence[str]) -> Any:
    for step in key:
        document = table(document).get(step)
    return document


def with_value(document: dict[str, Any], key: Sequence[str], value: Any) -> dict[str, Any]:
    """Return the document with this value at the key. None removes the key, and the tables that it leaves empty."""
    if value_at(document, key) == value:
        return document
    if not key:
        return table(value)
    if key[1:]:
        value = with_value(table(document.get(key[0])), key[1:], value) or None
    return {name: each for name, each in (document | {key[0]: value}).items() if each is not None}


def strings_in(value: object) -> list[str]:
    """Return every string at any depth of a value."""
    if isinstance(value, dict | list):
        members = value.values() if isinstance(value, dict) else value
        return [string for member in members for string in strings_in(member)]
    return [value] if isinstance(value, str) else []


def _parse_ini(text: str) -> dict[str, Any]:
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False, default_section="")
    try:
        parser.read_string(text)
    except configparser.Error:
        return {}
    return {name: dict(parser[name]) for name in parser.sections()}
