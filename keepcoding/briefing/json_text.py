"""Write JSON without importing `json`, whose regular expressions would take most of the fast path's time."""

from _json import encode_basestring_ascii


def dumps(value: object) -> str:
    """Serialise strings, integers, booleans, None, lists, tuples and dictionaries as compact JSON."""
    if isinstance(value, str):
        return encode_basestring_ascii(value)
    if isinstance(value, dict):
        return "{" + ",".join(f"{dumps(key)}:{dumps(item)}" for key, item in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ",".join(map(dumps, value)) + "]"
    return "null" if value is None else str(value).lower()
