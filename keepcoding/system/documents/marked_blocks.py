"""Insert and remove a block between two marker comments in a user's Markdown file.

Pass the text with its original line endings. Nothing outside the block is changed.
"""

from keepcoding.domain.errors import OperationalError


def markers(name: str) -> tuple[str, str]:
    return f"<!-- {name}:start -->", f"<!-- {name}:end -->"


def put_block(text: str, name: str, body: str, file: str = "The file") -> str:
    """Replace the block in place, or append it after a blank line. `file` names the file in errors."""
    newline = _newline(text)
    start, end = markers(name)
    block = newline.join([start, *body.strip("\r\n").splitlines(), end])
    if span := _span(text, name, file):
        return text[: span[0]] + block + text[span[1] :]
    if not text.lstrip("\ufeff"):
        return text + block + newline
    # A file with no final newline still has none, so that cutting the block restores it exactly.
    return text + newline + block + newline if text.endswith("\n") else text + newline * 2 + block


def cut_block(text: str, name: str, file: str = "The file") -> str:
    """Undo `put_block` exactly. Text with no such block is returned as it is."""
    span = _span(text, name, file)
    if span is None:
        return text
    newline = _newline(text)
    before, after = text[: span[0]], text[span[1] :]
    if not after:
        return before.removesuffix(newline).removesuffix(newline)
    after = after.removeprefix(newline)
    if not before.lstrip("\ufeff"):
        return before + after.removeprefix(newline)
    if before.removesuffix(newline).endswith("\n") and (not after or after.startswith(newline)):
        return before.removesuffix(newline) + after
    return before + after


def _newline(text: str) -> str:
    """Return the line ending that most lines have."""
    return "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"


def _span(text: str, name: str, file: str) -> tuple[int, int] | None:
    start, end = markers(name)
    counts = text.count(start), text.count(end)
    if counts == (0, 0):
        return None
    if counts == (1, 1) and text.index(start) < text.index(end):
        return text.index(start), text.index(end) + len(end)
    problem = "reversed" if counts == (1, 1) else "repeated" if max(counts) > 1 else "unpaired"
    raise OperationalError(
        "broken-markers",
        f"{file} has {problem} markers for the block `{name}`.",
        f"Leave one `{start}` followed by one `{end}`, or delete them all; then try again.",
    )
