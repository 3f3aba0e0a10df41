"""Helpers that decode untrusted text and make it safe to show or store. Imported on the fast path."""

# C0 and C1 controls, and the overrides that reorder text on screen.
_UNSAFE = (
    *range(0x09),
    *range(0x0B, 0x20),
    *range(0x7F, 0xA0),
    *range(0x202A, 0x202F),
    *range(0x2066, 0x206A),
)
_VISIBLE = {point: f"\\x{point:02x}" if point < 0x100 else f"\\u{point:04x}" for point in _UNSAFE}


def printable(text: str) -> str:
    """Escape control characters, except tabs and newlines, so that they cannot drive a terminal."""
    return storable(text).translate(_VISIBLE)


def storable(text: str) -> str:
    """Escape lone surrogates (from undecodable file names and arguments), which UTF-8 cannot hold."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def one_line(text: str, limit: int = 200) -> str:
    """Fold text onto one printable line of at most `limit` characters."""
    line = printable(" ".join(text[: limit * 20].split()))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def decode(data: bytes, errors: str = "replace") -> str:
    """Decode UTF-8, UTF-16 or UTF-32, without the byte-order mark and with `\\n` line endings."""
    from json import detect_encoding  # too slow to import on the fast path

    text = data.decode(detect_encoding(data), errors).lstrip("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n")
