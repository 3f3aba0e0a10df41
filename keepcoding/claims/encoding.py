"""Read and write a graph file's bytes exactly as GraphKeeper does. The fast path imports this."""

from __future__ import annotations

import json
import re
from json.encoder import encode_basestring

from keepcoding.domain.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Record = dict[str, Any]

EMPTY = b"[]\n"
_CLOSING = b"\n  }\n]\n"


def parse(data: bytes, object_pairs_hook: Callable[[list[tuple[str, Any]]], Any] | None = None) -> Any:
    """Parse the JSON. A ValueError's message completes a sentence that begins with the file's name."""
    try:
        text = decode(data, "strict")  # a replaced byte would be lost at the next write
    except UnicodeDecodeError:
        raise ValueError("is not UTF-8 text; save it as UTF-8") from None
    try:
        return json.loads(text, parse_constant=_refuse_constant, object_pairs_hook=object_pairs_hook)
    except RecursionError:
        raise ValueError("is not valid JSON: it nests too deeply") from None
    except ValueError as error:
        if re.search(r"^(<{7}|>{7})", text, re.MULTILINE):
            raise ValueError("holds merge conflict markers; run `keep-coding claims resolve`") from None
        raise ValueError(f"is not valid JSON: {error}") from None


def conflict_sides(data: bytes) -> tuple[bytes, bytes] | None:
    """Split a file with Git's conflict markers into our version and theirs."""
    if b"<<<<<<<" not in data:
        return None
    ours: list[bytes] = []
    theirs: list[bytes] = []
    opened_by = {b"<" * 7: [ours], b"|" * 7: [], b"=" * 7: [theirs], b">" * 7: [ours, theirs]}
    sides = [ours, theirs]
    for line in data.splitlines(keepends=True):
        if line[:7] in opened_by:
            sides = opened_by[line[:7]]
        else:
            for side in sides:
                side.append(line)
    return None if ours == theirs else (b"".join(ours), b"".join(theirs))


def is_plain(data: bytes) -> bool:
    """Return whether this is UTF-8 with no byte-order mark, which is all that GraphKeeper reads."""
    return json.detect_encoding(data) == "utf-8"


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON value")


def serialise(value: object) -> bytes:
    # A lone surrogate comes out as its JSON escape.
    return (_text(value, "\n") + "\n").encode("utf-8", "backslashreplace")


def appended(data: bytes, records: list[Record]) -> bytes | None:
    """Append records without serialising the others again. Return None if the file has another layout."""
    if not (data.startswith(b"[\n  {") and data.endswith(_CLOSING) and is_plain(data)):
        return None
    return b"".join([memoryview(data)[:-3], b",", serialise(records)[1:]])


def only_gained_records(old: bytes, new: bytes) -> bool:
    """Check quickly whether `new`, which must be a valid array, starts with every record of `old`."""
    return old == new or (old.endswith(_CLOSING) and new.startswith(old[:-3] + b",\n  {"))


def _text(value: Any, newline: str) -> str:
    if type(value) is str:
        return encode_basestring(value)
    inner = newline + "  "
    if value and type(value) is list:
        return f"[{inner}{(',' + inner).join([_text(item, inner) for item in value])}{newline}]"
    if value and type(value) is dict:
        members = [f"{encode_basestring(key)}: {_text(item, inner)}" for key, item in value.items()]
        return f"{{{inner}{(',' + inner).join(members)}{newline}}}"
    return _number(value) if type(value) is float else json.dumps(value)


def _number(value: float) -> str:
    """Format a number as JavaScript does: `1`, `0.00001`, `1e-7`."""
    if value.is_integer():
        return str(int(value))
    digits, _, exponent = repr(value).partition("e-")
    if not exponent:
        return digits
    places = int(exponent)
    return f"{digits}e-{places}" if places > 6 else f"0.{'0' * (places - 1)}{digits.replace('.', '')}"
