"""Edit a user's file as text, keeping its encoding and line endings."""

import codecs
import json
from collections.abc import Callable, Iterable

from keepcoding.domain.errors import KeepCodingError, RefusedError
from keepcoding.domain.text import one_line


def edited(name: str, data: bytes | None, edits: Iterable[Callable[[str], str]]) -> bytes:
    """Apply the edits, which see `\\n` line endings. The byte-order mark and the original endings are kept."""
    data = data or b""
    encoding = json.detect_encoding(data).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if data.startswith(codecs.BOM_UTF16_LE) else "-be"
    # Bytes that we cannot read, as in Shift JIS, pass through untouched.
    errors = "surrogateescape" if encoding == "utf-8" else "strict"
    try:
        text = data.decode(encoding, errors)
        if "\0" in text:  # such as UTF-16 that we did not recognise, which an addition would ruin
            raise ValueError("it is not a text file; save it as UTF-8")
        mark = "\ufeff" if text.startswith("\ufeff") else ""
        newline = _line_ending(text)
        text = text.removeprefix(mark).replace(newline, "\n")
        for edit in edits:
            text = edit(text)
        return (mark + text.replace("\n", newline)).encode(encoding, errors)
    except KeepCodingError as error:
        raise unusable(name, error.message.replace("The file", "it")) from None
    except ValueError as error:
        raise unusable(name, str(error)) from None
    except RecursionError:
        raise unusable(name, "it nests too deeply") from None


def _line_ending(text: str) -> str:
    """Return the file's line ending. For mixed endings return `\\n`, which leaves each line as it is."""
    for ending in ("\r\n", "\r"):
        if ending in text and {"\r", "\n"}.isdisjoint(text.replace(ending, "")):
            return ending
    return "\n"


def unusable(name: str, cause: str) -> RefusedError:
    return RefusedError(
        "unreadable-settings",
        f"Cannot merge into {name}: {one_line(cause, 400).rstrip('.')}. No file was changed.",
        "Fix that file or move it aside, then try again.",
    )
