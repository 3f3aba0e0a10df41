"""Limits on a document's size. They are checked on the text, because a few bytes can make a parser use gigabytes."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

MAX_BYTES = 4 * 1024 * 1024
MAX_DEPTH = 50
MAX_VALUES = 200_000
MAX_DIGITS = 1000

TOO_DEEP = f"it nests more than {MAX_DEPTH} levels deep"
_TOO_MANY_DIGITS = f"it has a number of more than {MAX_DIGITS:,} digits"

# Closing delimiters are optional. Otherwise every unclosed opening would be scanned to the end of the text.
QUOTED = r'"(?:[^"\\\n]++|\\.)*+"?'
JSON_COMMENT = r"//[^\r\n]*+|/\*.*?(?:\*/|\Z)"
_JSON_STRINGS_AND_COMMENTS = re.compile(f"{QUOTED}|{JSON_COMMENT}", re.DOTALL)
_TOML_STRINGS_AND_COMMENTS = re.compile(
    r'"""(?:"{0,2}+(?:[^"\\]++|\\.))*+"*' + rf"|'''.*?(?:'{{3,5}}|\Z)|{QUOTED}|'[^'\n]*+'?|#[^\n]*+",
    re.DOTALL,
)
_DEEP_TOML_KEY = re.compile(rf"(?:\.[ \t]*+[\w-]++[ \t]*+){{{MAX_DEPTH}}}")
_LONG_NUMBER = re.compile(rf"\b\d\w{{{MAX_DIGITS}}}")
_LONG_YAML_NUMBER = re.compile(rf"\s*+[-+]?\d[\w:]{{{MAX_DIGITS}}}")  # `1:30` is a number too


class LimitExceededError(ValueError):
    """The message is a clause about the document, such as `TOO_DEEP`."""


def check_json(text: str, max_values: int = MAX_VALUES) -> None:
    _check_punctuation(_JSON_STRINGS_AND_COMMENTS.sub("", text), ",[{", max_values)


def check_toml(text: str) -> None:
    skeleton = _TOML_STRINGS_AND_COMMENTS.sub("_", text)
    _check_punctuation(skeleton, ",[{=.", MAX_VALUES)
    if _DEEP_TOML_KEY.search(skeleton):
        raise LimitExceededError(TOO_DEEP)


def _check_punctuation(skeleton: str, marks: str, max_values: int) -> None:
    """Estimate the number of values from `marks`, in a text whose strings and comments were removed."""
    _check_values(max(map(skeleton.count, marks)), max_values)
    if _LONG_NUMBER.search(skeleton):
        raise LimitExceededError(_TOO_MANY_DIGITS)


class _OpenCollection(NamedTuple):
    """A YAML collection that has not ended yet, with the running totals at its start."""

    anchor: str | None
    is_mapping: bool
    values: float
    characters: int


def check_yaml(events: Iterable[Any]) -> None:
    """Check a stream of YAML events, counting each alias at its expanded size."""
    import yaml

    opened: list[_OpenCollection] = []
    anchored: dict[str | None, tuple[float, int]] = {}  # the values and characters inside
    values, characters = 0.0, 0
    for event in events:
        if isinstance(event, yaml.NodeEvent):
            values += 0.5 if opened and opened[-1].is_mapping else 1  # a key and its value make one
            if len(opened) > MAX_DEPTH:
                raise LimitExceededError(TOO_DEEP)
        if isinstance(event, yaml.ScalarEvent):
            if (event.tag or not event.style) and _LONG_YAML_NUMBER.match(event.value):
                raise LimitExceededError(_TOO_MANY_DIGITS)
            characters += len(event.value)
            anchored[event.anchor] = (0, len(event.value))
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append(
                _OpenCollection(event.anchor, isinstance(event, yaml.MappingStartEvent), values, characters)
            )
        elif isinstance(event, yaml.CollectionEndEvent):
            ended = opened.pop()
            anchored[ended.anchor] = (values - ended.values, characters - ended.characters)
        elif isinstance(event, yaml.AliasEvent):
            if any(each.anchor == event.anchor for each in opened):  # it contains itself
                raise LimitExceededError(TOO_DEEP)
            more_values, more_characters = anchored.get(event.anchor, (0, 0))
            values, characters = values + more_values, characters + more_characters
            if characters > MAX_BYTES:
                raise LimitExceededError(f"its aliases expand to more than {MAX_BYTES:,} characters")
        _check_values(values, MAX_VALUES)


def check_parsed(document: object, max_values: int = MAX_VALUES) -> None:
    """Check the exact number of values and the depth, which the text checks only estimate."""
    level, seen = [document], 1
    for _ in range(MAX_DEPTH + 1):
        collections = [each for each in level if isinstance(each, dict | list)]
        seen += sum(map(len, collections))
        _check_values(seen, max_values)
        level = [item for each in collections for item in (each.values() if isinstance(each, dict) else each)]
        if not level:
            return
    raise LimitExceededError(TOO_DEEP)


def _check_values(values: float, max_values: int) -> None:
    if values > max_values:
        raise LimitExceededError(f"it expands to more than {max_values:,} values")
