"""Write JSON in few lines, for the files that appear in a pull request. The claims fast path imports this."""

import json

_WIDTH = 120


def compact_json(document: object, depth: int) -> bytes:
    """Return the document as a file. Values that are nested deeper than `depth` are never split across lines."""
    return (_layout(document, depth, "") + "\n").encode(errors="backslashreplace")


def _layout(value: object, depth: int, indent: str) -> str:
    inline = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    if depth == 0 or len(inline) <= _WIDTH or not isinstance(value, dict | list):
        return inline
    inner = indent + " "
    if isinstance(value, dict):
        members = [f"{_layout(key, 0, '')}: {_layout(each, depth - 1, inner)}" for key, each in value.items()]
    else:
        members = [_layout(each, 0, inner) for each in value]
    lines = members[:1]
    for member in members[1:]:
        if len(lines[-1]) + len(member) <= _WIDTH:
            lines[-1] += f", {member}"
        else:
            lines.append(member)
    return f"{inline[0]}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{inline[-1]}"
