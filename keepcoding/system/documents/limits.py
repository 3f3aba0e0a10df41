"""The limits of a document. They are checked on its text, since a parser can spend gigabytes on a few bytes."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

MAX_BYTES = 4 * 1024 * 1024
MAX_DEPTH = 50
MAX_VALUES = 200_000
MAX_DIGITS = 1000

TOO_DEEP = f"it nests more than {MAX_DEPTH} levels deep"
_TOO_MANY_DIGITS = f"it has a number of more than {MAX_DIGITS:,} digits"

# The closing marks are optional, or each of many unclosed openings would be followed to the end.
QUOTED = r'"(?:[^"\\\n]++|\\.)*+"?'
JSON_COMMENT = r"//[^\r\n]*+|/\*.*?(?:\*/|\Z)"
_JSON_PROSE = re.compile(f"{QUOTED}|{JSON_COMMENT}", re.DOTALL)
_TOML_PROSE = re.compile(
    r'"""(?:"{0,2}+(?:[^"\\]++|\\.))*+"*' + rf"|'''.*?(?:'{{3,5}}|\Z)|{QUOTED}|'[^'\n]*+'?|#[^\n]*+",
    re.DOTALL,
)
_DEEP_TOML_KEY = re.compile(rf"(?:\.[ \t]*+[\w-]++[ \t]*+){{{MAX_DEPTH}}}")
_LONG_NUMBER = re.compile(rf"\b\d\w{{{MAX_DIGITS}}}")
_LONG_YAML_NUMBER = re.compile(rf"\s*+[-+]?\d[\w:]{{{MAX_DIGITS}}}")  # `1:30` is a number too


class PastLimitError(ValueError):
    """Its text is a clause about the document, such as `TOO_DEEP`."""


def check_json(text: str, most_values: int = MAX_VALUES) -> None:
    _check_marks(_JSON_PROSE.sub("", text), ",[{", most_values)


def check_toml(text: str) -> None:
    skeleton = _TOML_PROSE.sub("_", text)
    _check_marks(skeleton, ",[{=.", MAX_VALUES)
    if _DEEP_TOML_KEY.search(skeleton):
        raise PastLimitError(TOO_DEEP)


def _check_marks(skeleton: str, marks: str, most_values: int) -> None:
    """Outside strings and comments, each of `marks` stands for a value."""
    _check_values(max(map(skeleton.count, marks)), most_values)
    if _LONG_NUMBER.search(skeleton):
        raise PastLimitError(_TOO_MANY_DIGITS)


class _Opened(NamedTuple):
    """A YAML collection that has not ended yet, with the totals as it began."""

    anchor: str | None
    is_mapping: bool
    values: float
    characters: int


def check_yaml(events: Iterable[Any]) -> None:
    """An alias counts as all that it stands for."""
    import yaml

    opened: list[_Opened] = []
    anchored: dict[str | None, tuple[float, int]] = {}  # the values and characters inside
    values, characters = 0.0, 0
    for event in events:
        if isinstance(event, yaml.NodeEvent):
            values += 0.5 if opened and opened[-1].is_mapping else 1  # a key and its value make one
            if len(opened) > MAX_DEPTH:
                raise PastLimitError(TOO_DEEP)
        if isinstance(event, yaml.ScalarEvent):
            if (event.tag or not event.style) and _LONG_YAML_NUMBER.match(event.value):
                raise PastLimitError(_TOO_MANY_DIGITS)
            characters += len(event.value)
            anchored[event.anchor] = (0, len(event.value))
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append(
                _Opened(event.anchor, isinstance(event, yaml.MappingStartEvent), values, characters)
            )
        elif isinstance(event, yaml.CollectionEndEvent):
            ended = opened.pop()
            anchored[ended.anchor] = (values - ended.values, characters - ended.characters)
        elif isinstance(event, yaml.AliasEvent):
            if any(each.anchor == event.anchor for each in opened):  # it contains itself
                raise PastLimitError(TOO_DEEP)
            more_values, more_characters = anchored.get(event.anchor, (0, 0))
            values, characters = values + more_values, characters + more_characters
            if characters > MAX_BYTES:
                raise PastLimitError(f"its aliases expand to more than {MAX_BYTES:,} characters")
        _check_values(values, MAX_VALUES)


def check_parsed(document: object, most_values: int = MAX_VALUES) -> None:
    """The exact count and depth, which the text gave only roughly."""
    level, seen = [document], 1
    for _ in range(MAX_DEPTH + 1):
        collections = [each for each in level if isinstance(each, dict | list)]
        seen += sum(map(len, collections))
        _check_values(seen, most_values)
        level = [item for each in collections for item in (each.values() if isinstance(each, dict) else each)]
        if not level:
            return
    raise PastLimitError(TOO_DEEP)


def _check_values(values: float, most: int) -> None:
    if values > most:
        raise PastLimitError(f"it expands to more than {most:,} values")
