"""Read user-written text, JSON, TOML and YAML, within size limits."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.text import decode, one_line
from keepcoding.system.documents import limits
from keepcoding.system.documents.bounded_input import not_text, read_bytes
from keepcoding.system.documents.limits import MAX_BYTES as MAX_BYTES


def read_text(source: Path | None, what: str, max_bytes: int = MAX_BYTES) -> str:
    """Read a file, or standard input for None."""
    data = read_bytes(source, what, max_bytes)
    try:
        text = decode(data, "strict")
    except UnicodeDecodeError as error:
        raise not_text(what, error) from None
    if "\0" in text:
        raise RefusedError("not-text", f"The {what} is not a text file.", "Save it as UTF-8 text.")
    return text


def read_document(source: Path | None, what: str) -> Any:
    return parse_document(read_text(source, what), what, source.suffix if source else "")


def parse_document(text: str, what: str, suffix: str = "") -> Any:
    """Parse by the file's suffix, or else by how the text begins."""
    text = re.sub(r"(?s)\A\s*```\w*\n(.*)\n```\s*\Z", r"\n\1\n", text)  # strip a Markdown code fence
    if not text.strip():
        raise RefusedError("empty-input", f"The {what} is empty.", "Write it as JSON, TOML or YAML.")
    name = _FORMATS.get(suffix.lower()) or _guess_format(text)
    try:
        document = _PARSERS[name](text)
        limits.check_parsed(document)
    except (limits.LimitExceededError, RecursionError) as error:
        cause = limits.TOO_DEEP if isinstance(error, RecursionError) else error
        message = f"The {what} is past a limit: {cause}."
        raise RefusedError("malformed-input", message, "Shorten or flatten it, and try again.") from None
    except ValueError as error:
        message = f"The {what} is not valid {name}: {one_line(str(error), 400)}."
        raise RefusedError("malformed-input", message, _how_to_correct(text)) from None
    return document


def _how_to_correct(text: str) -> str:
    """Name a no-break space, which comes with text pasted from a web page and looks like an ordinary one."""
    before, found, _ = text.partition("\N{NO-BREAK SPACE}")
    line = before.count("\n") + 1
    cause = f"Line {line} has a no-break space, which may be the cause. " if found else ""
    return f"{cause}Correct it and try again."


def _guess_format(text: str) -> str:
    first = next((line.strip() for line in text.splitlines() if line.strip()[:1] not in ("", "#")), "")
    if re.match(r"\[\[?[A-Za-z_][\w.-]*\]\]?\s*(#|$)|[\w.-]+\s*=", first):
        return "TOML"
    inline_yaml = re.match(r"\{\s*\w+\s*:", first)
    return "JSON" if first.startswith(("{", "[", "//", "/*")) and not inline_yaml else "YAML"


_COMMENTS = re.compile(rf"{limits.QUOTED}|((?:(?:{limits.JSON_COMMENT})\s*+)++)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{limits.QUOTED}|[\[{{]\s*+,|(,)(?=\s*+[\]}}])")


def _parse_json(text: str) -> Any:
    """Parse JSON that may have comments and trailing commas. They are blanked, so error positions stay right."""
    limits.check_json(text)
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError:
        for extra in (_COMMENTS, _TRAILING_COMMA):
            text = extra.sub(lambda found: _blanked(found[1]) if found[1] else found[0], text)
        return json.loads(text, object_pairs_hook=_without_repeats)


def _blanked(text: str) -> str:
    return "\n".join([" " * len(line) for line in text.split("\n")])


def _without_repeats(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    mapping = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"the key `{key}` appears twice")
        mapping[key] = value
    return mapping


def _parse_toml(text: str) -> Any:
    import tomllib

    limits.check_toml(text)
    return tomllib.loads(text)


def _parse_yaml(text: str) -> Any:
    import yaml

    safe_loader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # libyaml is many times as fast
    try:
        limits.check_yaml(yaml.parse(text, safe_loader))
        loader = safe_loader(text)
        root = loader.get_single_node()
        _refuse_repeated_keys(root)
        return loader.construct_document(root) if root else None
    # PyYAML raises the built-in errors for a bad tagged value.
    except (yaml.YAMLError, LookupError, AttributeError, TypeError, OverflowError) as error:
        raise ValueError(str(error).replace('in "<unicode string>", ', "at ")) from None


def _refuse_repeated_keys(root: object) -> None:
    import yaml

    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, yaml.MappingNode):
            _without_repeats([(key.value, None) for key, _ in node.value if isinstance(key, yaml.ScalarNode)])
            pending += [part for pair in node.value for part in pair]
        elif isinstance(node, yaml.SequenceNode):
            pending += node.value


_FORMATS = {".json": "JSON", ".jsonc": "JSON", ".toml": "TOML", ".yaml": "YAML", ".yml": "YAML"}
_PARSERS: dict[str, Callable[[str], Any]] = {"JSON": _parse_json, "TOML": _parse_toml, "YAML": _parse_yaml}
