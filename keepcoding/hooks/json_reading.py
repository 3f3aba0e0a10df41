"""Read JSON without importing `json`, which with `re` takes nearly as long as Python's own start."""

import _json


class _Settings:
    strict = False
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


def loads(text: str) -> object:
    """Raises ValueError. Anything but one clean value is left to `json`, which can word the error."""
    text = text.strip()
    try:
        value, end = _json.make_scanner(_Settings)(text, 0)  # type: ignore[arg-type]
        if end == len(text):
            return value
    except Exception:  # bad text, or a Python whose private scanner has changed: `json` copes with both
        pass
    import json

    return json.loads(text, strict=False)
