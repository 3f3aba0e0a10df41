"""Read JSON without importing `json`, which with `re` takes nearly as long as Python's own start."""

import _json


class _Settings:
    strict = False
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


def loads(text: str) -> object:
    """Parse JSON or raise ValueError. Invalid text goes to `json`, which gives a useful message."""
    text = text.strip()
    try:
        value, end = _json.make_scanner(_Settings)(text, 0)  # type: ignore[arg-type]
        if end == len(text):
            return value
    except Exception:  # bad text, or a Python whose private scanner has changed: `json` handles both
        pass
    import json

    return json.loads(text, strict=False)
