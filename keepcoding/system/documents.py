"""Read what people write: text, and JSON, TOML or YAML, within stated limits."""

import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from keepcoding.domain.errors import PrerequisiteError, RefusedError, UsageError
from keepcoding.domain.text import decode, one_line

MOST_BYTES = 4 * 1024 * 1024
MOST_DEPTH = 50
MOST_VALUES = 200_000


def read_text(source: Path | None, what: str, most_bytes: int = MOST_BYTES) -> str:
    """Read a file, or standard input for None."""
    if source is None:
        if sys.stdin is None or sys.stdin.isatty():
            raise UsageError(
                "no-input",
                f"The {what} is read from standard input, which is a terminal.",
                "Pipe it in, or name a file.",
            )
        data = sys.stdin.buffer.read(most_bytes + 1)
    else:
        try:
            with source.open("rb") as file:
                data = file.read(most_bytes + 1)
        except OSError as error:
            raise PrerequisiteError(
                "unreadable-file",
                f"Cannot read the {what} {source}: {error.strerror}.",
                "Check the path and try again.",
            ) from None
    if len(data) > most_bytes:
        raise RefusedError(
            "too-large", f"The {what} is larger than the limit of {most_bytes:,} bytes.", "Shorten it."
        )
    text = decode(data)
    if "\0" in text:
        raise RefusedError("not-text", f"The {what} is not a text file.", "Save it as UTF-8 text.")
    return text


def read_document(source: Path | None, what: str) -> Any:
    return parse_document(read_text(source, what), what, source.suffix if source else "")


def parse_document(text: str, what: str, suffix: str = "") -> Any:
    """Parse by the file's suffix, or else by how the text begins."""
    text = re.sub(r"(?s)\A\s*```\w*\n(.*)\n```\s*\Z", r"\n\1\n", text)  # as a model or a chat hands it over
    if not text.strip():
        raise RefusedError("empty-input", f"The {what} is empty.", "Write it as JSON, TOML or YAML.")
    name = _FORMATS.get(suffix.lower()) or _guess_format(text)
    try:
        document = _PARSERS[name](text)
        _check_size(document)
    except (ValueError, RecursionError) as error:
        cause = (
            f"it nests more than {MOST_DEPTH} levels deep"
            if isinstance(error, RecursionError)
            else str(error)
        )
        raise RefusedError(
            "malformed-input",
            f"The {what} is not valid {name}: {one_line(cause, 400)}.",
            "Correct it and try again.",
        ) from None
    return document


def _guess_format(text: str) -> str:
    first = next((line.strip() for line in text.splitlines() if line.strip()[:1] not in ("", "#")), "")
    if re.match(r"\[\[?[A-Za-z_][\w.-]*\]\]?\s*(#|$)|[\w.-]+\s*=", first):
        return "TOML"
    inline_yaml = re.match(r"\{\s*\w+\s*:", first)
    return "JSON" if first.startswith(("{", "[", "//", "/*")) and not inline_yaml else "YAML"


_JSON_EXTRAS = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|(//[^\n]*|/\*.*?(?:\*/|\Z))', re.DOTALL)
_TRAILING_COMMA = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|(,)(?=\s*+[\]}])')


def _parse_json(text: str) -> Any:
    """Comments and trailing commas are blanked, so that an error keeps its line and column."""
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError:
        for extra in (_JSON_EXTRAS, _TRAILING_COMMA):
            text = extra.sub(lambda found: re.sub(r"[^\n]", " ", found[1]) if found[1] else found[0], text)
        return json.loads(text, object_pairs_hook=_without_repeats)


def _without_repeats(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    mapping = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"the key `{key}` appears twice")
        mapping[key] = value
    return mapping


def _parse_toml(text: str) -> Any:
    import tomllib

    return tomllib.loads(text)


def _parse_yaml(text: str) -> Any:
    import yaml

    def check_mapping(node: yaml.MappingNode) -> None:
        _without_repeats([(key.value, None) for key, _ in node.value if isinstance(key, yaml.ScalarNode)])

    try:
        loader = yaml.SafeLoader(text)
        root = loader.get_single_node()
        # Aliases are counted as they would expand, before anything is built from them.
        pending, seen = [(root, 0)], 0
        while pending:
            node, depth = pending.pop()
            seen += 1
            _check_limits(seen + len(pending), depth)
            if isinstance(node, yaml.MappingNode):
                check_mapping(node)
                pending += [(part, depth + 1) for pair in node.value for part in pair]
            elif isinstance(node, yaml.SequenceNode):
                pending += [(item, depth + 1) for item in node.value]
        return loader.construct_document(root) if root else None
    except (
        yaml.YAMLError,
        KeyError,
        AttributeError,
        TypeError,
        IndexError,
    ) as error:  # a bad tagged value raises these
        raise ValueError(str(error).replace('in "<unicode string>", ', "at ")) from None


def _check_size(document: object) -> None:
    pending, seen = [(document, 0)], 0
    while pending:
        value, depth = pending.pop()
        seen += 1
        _check_limits(seen + len(pending), depth)
        if isinstance(value, dict | list):
            pending += [(item, depth + 1) for item in (value.values() if isinstance(value, dict) else value)]


def _check_limits(values: int, depth: int) -> None:
    if depth > MOST_DEPTH:
        raise RecursionError
    if values > MOST_VALUES:
        raise ValueError(f"it expands to more than {MOST_VALUES:,} values")


_FORMATS = {".json": "JSON", ".jsonc": "JSON", ".toml": "TOML", ".yaml": "YAML", ".yml": "YAML"}
_PARSERS: dict[str, Callable[[str], Any]] = {"JSON": _parse_json, "TOML": _parse_toml, "YAML": _parse_yaml}
