"""Text from users, agents and repositories stays text. Imported on the fast path."""

# C0 and C1 controls, and the overrides that reorder text on screen.
_UNSAFE = (
    *range(0x09),
    *range(0x0B, 0x20),
    *range(0x7F, 0xA0),
    *range(0x202A, 0x202F),
    *range(0x2066, 0x206A),
)
_VISIBLE = {point: f"\\x{point:02x}" if point < 0x100 else f"\\u{point:04x}" for point in _UNSAFE}

_BYTE_ORDER_MARKS = (
    (b"\xff\xfe\x00\x00", "utf-32"),
    (b"\x00\x00\xfe\xff", "utf-32"),
    (b"\xef\xbb\xbf", "utf-8-sig"),
    (b"\xff\xfe", "utf-16"),
    (b"\xfe\xff", "utf-16"),
)


def printable(text: str) -> str:
    """Show control characters as escapes, so that they cannot drive a terminal. Tabs and newlines stay."""
    return storable(text).translate(_VISIBLE)


def storable(text: str) -> str:
    """Spell out lone surrogates (undecodable file names and arguments), which UTF-8 cannot hold."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def one_line(text: str, limit: int = 200) -> str:
    """Fold text onto one printable line of at most `limit` characters."""
    line = printable(" ".join(text[: limit * 20].split()))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def encoding_of(data: bytes) -> str:
    """The encoding that an editor most likely saved these bytes in."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    if len(data) >= 4 and len(data) % 2 == 0:
        if data[0] and not data[1] and not data[3]:
            return "utf-16-le"
        if data[1] and not data[0] and not data[2]:
            return "utf-16-be"
    try:
        data.decode()
    except UnicodeDecodeError:
        # A few stray bytes, from a paste or a cut, must not garble all the rest.
        valid = data.decode(errors="ignore")
        stray_bytes = len(data) - len(valid.encode())
        return "utf-8" if len(valid) - len(valid.encode("ascii", "ignore")) > stray_bytes else "cp1252"
    return "utf-8"


def is_in_another_code_page(data: bytes) -> bool:
    """Whether `decode` would garble it. Western accents stand alone, but Cyrillic or CJK bytes come in runs."""
    if encoding_of(data) != "cp1252":
        return False
    runs = data.translate(bytes.maketrans(bytes(range(0x80)), b" " * 0x80)).split()
    in_words = sum(len(run) for run in runs if len(set(run)) > 3)
    return 3 * in_words > sum(map(len, runs))


def decode(data: bytes) -> str:
    """Read a file as people really save it: any byte-order mark, UTF-16, Windows-1252, any line ending."""
    text = data.decode(encoding_of(data), "replace").lstrip("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n")
