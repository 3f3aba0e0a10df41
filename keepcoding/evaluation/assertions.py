"""The assertions that a verifier can make about one file."""

import json
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from keepcoding.domain.model import Model
from keepcoding.domain.text import decode, one_line
from keepcoding.evaluation.fields import Pattern, TreePath, compile_pattern

_MAX_BYTES = 16 * 1024 * 1024
_ABSENT = object()
_ONE_OR_MANY = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


class Assertion(Model):
    path: TreePath
    exists: bool = True
    contains: Annotated[list[str], _ONE_OR_MANY] = Field(default_factory=list)
    not_contains: Annotated[list[str], _ONE_OR_MANY] = Field(default_factory=list)
    matches: Annotated[list[Pattern], _ONE_OR_MANY] = Field(default_factory=list)  # Regular expressions.
    # True asks for any valid JSON; an object asks for those keys, which may be dotted paths.
    json_values: bool | dict[str, Any] = Field(default=False, alias="json")

    def problems(self, root: Path) -> list[str]:
        try:
            found = self._problems_with(root / self.path)
        except OSError as error:
            found = [f"cannot be read: {error.strerror}"]
        return [one_line(f"{self.path} {problem}", 300) for problem in found]

    def _problems_with(self, file: Path) -> list[str]:
        if not self.exists:
            return ["should not exist"] if file.exists() or file.is_symlink() else []
        if not file.exists():
            return ["is missing"]
        if not (self.contains or self.not_contains or self.matches) and self.json_values is False:
            return []
        if not file.is_file() or file.stat().st_size > _MAX_BYTES:
            return [f"is not a file of at most {_MAX_BYTES:,} bytes"]
        text = decode(file.read_bytes())
        return [
            *(f"should contain `{part}`" for part in self.contains if part not in text),
            *(f"should not contain `{part}`" for part in self.not_contains if part in text),
            *(f"should match /{each}/" for each in self.matches if not compile_pattern(each).search(text)),
            *self._json_problems(text),
        ]

    def _json_problems(self, text: str) -> list[str]:
        if self.json_values is False:
            return []
        try:
            document = json.loads(text)
        except (ValueError, RecursionError):
            return ["is not valid JSON"]
        wanted = {} if self.json_values is True else self.json_values
        return [
            f"should have {key} = {json.dumps(value)}"
            for key, value in wanted.items()
            if not _matches(_look_up(document, key), value)
        ]


def _look_up(document: object, key: str) -> object:
    if isinstance(document, list):
        document = {str(index): item for index, item in enumerate(document)}
    if not isinstance(document, dict):
        return _ABSENT
    first, dot, rest = key.partition(".")
    if key in document or not dot:
        return document.get(key, _ABSENT)
    return _look_up(document.get(first), rest)


def _matches(actual: object, wanted: object) -> bool:
    """Compare JSON values. An object may have extra keys, and `true` does not equal 1."""
    if isinstance(wanted, dict):
        return isinstance(actual, dict) and all(
            _matches(_look_up(actual, key), wanted[key]) for key in wanted
        )
    return actual == wanted and isinstance(actual, bool) == isinstance(wanted, bool)
