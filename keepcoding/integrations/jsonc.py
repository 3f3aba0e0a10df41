"""Edit JSON with comments as text, so that everything we do not touch keeps its bytes.

The text must be valid already. A path is a sequence of keys and indexes.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from keepcoding.system.documents.limits import JSON_COMMENT

Path = Sequence[str | int]

_TOKEN = re.compile(JSON_COMMENT + r'|("(?:[^"\\]|\\.)*+"|[{}\[\],:]|[^\s{}\[\],:/"]+)', re.DOTALL)


@dataclass
class _Node:
    """A value in the text. A member of an object starts at its key."""

    start: int
    value_start: int
    end: int
    key: str | None = None
    comma: int | None = None  # the offset of the comma that follows it
    children: list["_Node"] = field(default_factory=list)


def put(text: str, path: Path, value: Any) -> str:
    """Set a value, making the objects above it. An index past the end appends."""
    node = _parse(text)
    for depth, step in enumerate(path):
        child = _child(node, step)
        if child is None:
            for missing in reversed(path[depth + 1 :]):
                value = {missing: value} if isinstance(missing, str) else [value]
            return _add(text, node, step, value)
        node = child
    return text[: node.value_start] + _render(text, value, _indent_at(text, node.start)) + text[node.end :]


def remove(text: str, path: Path) -> str:
    """Remove a value that exists. Comments around it stay."""
    *_, parent, node = _nodes_along(text, path)
    spans = [(len(text[: node.start].rstrip(" \t")), node.end)]
    if text[spans[0][0] - 1] == "\n" and re.match(r",?[ \t]*\r?\n", text[node.end :]):
        spans = [(spans[0][0] - 1, node.end)]
    if node.comma is not None:
        spans.append((node.comma, node.comma + 1))
    elif len(parent.children) > 1 and (comma := parent.children[-2].comma) is not None:
        spans.append((comma, comma + 1))
    closing = parent.end - 1
    for start, end in sorted(spans, reverse=True):
        text, closing = text[:start] + text[end:], closing - (end - start)
    inside = parent.value_start + 1
    return text if text[inside:closing].strip() else text[:inside] + text[closing:]


def has_value(text: str) -> bool:
    """Return whether the text has anything but comments and white space."""
    return any(token[1] for token in _TOKEN.finditer(text))


def has_comment(text: str, path: Path) -> bool:
    node = _nodes_along(text, path)[-1]
    return any(not token[1] for token in _TOKEN.finditer(text, node.start, node.end))


def _nodes_along(text: str, path: Path) -> list[_Node]:
    nodes = [_parse(text)]
    for step in path:
        child = _child(nodes[-1], step)
        if child is None:
            raise KeyError(step)
        nodes.append(child)
    return nodes


def _add(text: str, parent: _Node, step: str | int, value: Any) -> str:
    label = f"{json.dumps(step)}: " if isinstance(step, str) else ""
    last = parent.children[-1] if parent.children else None
    closing = parent.end - 1
    # Insert after any trailing comment. Strip only JSON's white space: any other kind belongs to a comment.
    offset = len(text[:closing].rstrip(" \t\r\n"))
    on_one_line = "\n" not in text[parent.value_start : closing]
    if last and on_one_line:
        addition = f" {label}{json.dumps(value, ensure_ascii=False)}"
    else:
        outer = _indent_at(text, parent.value_start)
        indent = _indent_at(text, last.start) if last else outer + _indent_unit(text)
        addition = f"\n{indent}{label}{_render(text, value, indent)}" + (f"\n{outer}" if on_one_line else "")
    if last is None:
        return text[:offset] + addition + text[offset:]
    if last.comma is not None:  # this file ends its lists with a comma
        return f"{text[:offset]}{addition},{text[offset:]}"
    return f"{text[: last.end]},{text[last.end : offset]}{addition}{text[offset:]}"


def _render(text: str, value: Any, indent: str) -> str:
    return json.dumps(value, indent=_indent_unit(text), ensure_ascii=False).replace("\n", "\n" + indent)


def _indent_unit(text: str) -> str:
    found = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    return found[1] if found else "  "


def _indent_at(text: str, offset: int) -> str:
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _child(node: _Node, step: str | int) -> _Node | None:
    if isinstance(step, int):
        return node.children[step] if step < len(node.children) else None
    return next((child for child in node.children if child.key == step), None)


def _parse(text: str) -> _Node:
    tokens = (token for token in _TOKEN.finditer(text) if token[1])
    return _read_value(next(tokens), tokens)


def _read_value(first: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Node:
    node = _Node(first.start(), first.start(), first.end())
    if first[0] not in ("{", "["):
        return node
    while (token := next(tokens))[0] not in ("}", "]"):
        if token[0] == ",":
            node.children[-1].comma = token.start()
        elif first[0] == "[":
            node.children.append(_read_value(token, tokens))
        else:
            next(tokens)  # the colon
            member = _read_value(next(tokens), tokens)
            member.start, member.key = token.start(), json.loads(token[0])
            node.children.append(member)
    node.end = token.end()
    return node
