"""Find the JSON object with which an agent ends its last message."""

import json
import re
from contextlib import suppress
from typing import Any

_OPENING = re.compile(r"^(?:```\w{0,20}[ \t]*)?(?=\{)", re.MULTILINE)
_MAX_CHARACTERS = 2_000_000
_MAX_TRIES = 200


def answer_in(message: str, keys: set[str], prompt: str = "") -> dict[str, Any] | None:
    """Return the last object that starts a line and has one of these keys. One from the prompt is only an echo."""
    text, found, end = message[-_MAX_CHARACTERS:].lstrip("\ufeff \t"), None, 0
    for start in [each.end() for each in _OPENING.finditer(text)][-_MAX_TRIES:]:
        if start >= end:
            with suppress(ValueError, RecursionError):
                value, end = json.JSONDecoder().raw_decode(text, start)
                if keys & value.keys() and text[start:end] not in prompt:
                    found = value
    return found
