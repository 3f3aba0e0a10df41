"""Doctests lie in the very file that they test. Put back its examples alone."""

import ast
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from keepcoding.domain.paths import is_prose
from keepcoding.ecosystems.definitions import Function, parse_python
from keepcoding.git.repository import Change
from keepcoding.git.tree import Tree

_Definition = ast.Module | ast.ClassDef | Function

_RUST_ITEM = re.compile(
    r"""\s*(?:(?:pub(?:\([^)]{1,200}\))?|const|async|unsafe|default|extern(?: "\w+")?) +){0,5}"""
    r"((?:fn|struct|enum|union|trait|type|mod|static|const|macro_rules!) +\w+|impl\b[^{]*)"
)
_RUST_MARK = re.compile(r"^[ \t]*//[/!]", re.MULTILINE)
_RUST_FENCE = "```"
_RUN_BY_RUSTDOC = re.compile(r"(?:rust|should_panic|no_run|compile_fail|edition\d+|E\d+|[, `])*+\n")
_DEEPEST_INDENTATION = 40


class _Place(NamedTuple):
    """The bytes that document one definition. Where there are none, the place for them."""

    start: int
    end: int
    after: bytes = b""  # what must follow the documentation, when it is put where there was none


def held_at_start(changes: Iterable[Change], old: Tree) -> Iterator[tuple[Change, str]]:
    """The changed files that seem to have held examples, with their texts then."""
    wanted = [each for each in changes if each.path.endswith((".py", ".rs", ".txt")) or is_prose(each.path)]
    texts = old.texts(each.path for each in wanted)
    for change in wanted:
        if (_RUST_FENCE if change.path.endswith(".rs") else ">>>") in texts[change.path]:
            yield change, texts[change.path]


def with_old_examples(path: str, old: str, new: str) -> str | None:
    """None where every example stands as it did. Those of a definition that is gone have gone with it."""
    if path.endswith(".rs"):
        return _rust(old, new)
    if path.endswith(".py"):
        return _python(old, new)
    return None if _begins_with(_doctests(new), _doctests(old)) else old


def _python(old: str, new: str) -> str | None:
    old_module, new_module = parse_python(old), parse_python(new)
    if old_module is None or new_module is None:
        return None
    old_lines, new_lines = _Lines(old), _Lines(new)
    now, restored = _definitions(new_module), {}
    for name, was in _definitions(old_module).items():
        if name in now and not _begins_with(_doctests_of(now[name]), _doctests_of(was)):
            restored[_docstring(now[name], new_lines)] = old_lines.at(_docstring(was, old_lines))
    return new_lines.with_replaced(restored)


def _rust(old: str, new: str) -> str | None:
    """Each example is a program of its own, so one that only moved within the file still stands."""
    old_lines, new_lines = _Lines(old), _Lines(new)
    now, restored = _rust_documentation(new_lines), {}
    history = {each for place in now.values() for each in _rust_examples(new_lines.at(place))}
    for name, place in _rust_documentation(old_lines).items():
        if name in now and not history.issuperset(_rust_examples(old_lines.at(place))):
            restored[now[name]] = old_lines.at(place)
    return new_lines.with_replaced(restored)


class _Lines:
    """In bytes, as Python counts columns."""

    def __init__(self, text: str) -> None:
        self._data = text.encode()
        self.lines = self._data.splitlines(keepends=True)
        self.starts = [0]
        for line in self.lines:
            self.starts.append(self.starts[-1] + len(line))

    def at(self, place: _Place) -> bytes:
        return self._data[place.start : place.end]

    def with_replaced(self, texts: dict[_Place, bytes]) -> str | None:
        parts, done = [], 0
        for place in sorted(texts):
            parts += [self._data[done : place.start], texts[place], place.after]
            done = place.end
        return b"".join([*parts, self._data[done:]]).decode() if texts else None


def _definitions(module: ast.Module) -> dict[str, _Definition]:
    """By qualified name. Of overloads, and of a property and its setter, the one with examples stands."""
    found: dict[str, _Definition] = {"": module}
    pending: list[tuple[str, ast.AST]] = [("", module)]
    for prefix, scope in pending:
        for node in ast.iter_child_nodes(scope):
            if isinstance(node, ast.ClassDef | Function):
                name = f"{prefix}.{node.name}"
                if name not in found or not _doctests_of(found[name]):
                    found[name] = node
                pending += [(name, node)] if isinstance(node, ast.ClassDef) else []
            elif isinstance(node, ast.stmt | ast.ExceptHandler):
                pending.append((prefix, node))
    return found


def _docstring(definition: _Definition, text: _Lines) -> _Place:
    if not definition.body:
        return _Place(0, 0, b"\n")
    first = definition.body[0]
    if ast.get_docstring(definition, clean=False) is not None:
        end = text.starts[(first.end_lineno or 1) - 1] + (first.end_col_offset or 0)
        return _Place(text.starts[first.lineno - 1] + first.col_offset, end)
    line = min(each.lineno for each in [first, *getattr(first, "decorator_list", ())]) - 1
    before = text.lines[line][: first.col_offset]
    start = text.starts[line] + first.col_offset
    return _Place(start, start, b"; " if before.strip() else b"\n" + before)


def _doctests_of(definition: _Definition) -> list[object]:
    return _doctests(ast.get_docstring(definition, clean=False) or "")


def _doctests(text: str) -> list[object]:
    import doctest  # slow to import, and seldom needed

    try:
        examples = doctest.DocTestParser().get_examples(text)
    except ValueError:
        return []
    return [(each.source, each.want) for each in examples]


def _begins_with(now: list[object], was: list[object]) -> bool:
    """The examples of one text share their variables, so only one that is added last leaves the rest alone."""
    return now[: len(was)] == was


def _rust_documentation(text: _Lines) -> dict[str, _Place]:
    """By the kind and name of the item, and of those around it. The file's own has no name."""
    lines = [line.decode() for line in text.lines]
    own = [number for number, line in enumerate(lines) if line.lstrip().startswith("//!")]
    places = {"": _Place(text.starts[own[0]], text.starts[_end_of(own)]) if own else _Place(0, 0)}
    around: dict[int, str] = {}  # by indentation
    comment: list[int] = []
    open_brackets = 0
    for number, line in enumerate(lines):
        code = line.lstrip()
        if code.startswith("#[") or open_brackets > 0:
            open_brackets += code.count("[") - code.count("]")
        elif code.startswith("///"):
            comment.append(number)
        elif item := _RUST_ITEM.match(code):
            indentation = min(len(line) - len(code), _DEEPEST_INDENTATION)
            around = {depth: name for depth, name in around.items() if depth < indentation}
            around[indentation] = item[1].strip()[:200]
            first, end = (comment[0], comment[-1] + 1) if comment else (number, number)
            name = " ".join(around.values())
            if comment or name not in places:  # of one item under several `cfg`s, the documented one
                places[name] = _Place(text.starts[first], text.starts[end])
            comment = []
        elif code and not code.startswith("//"):
            comment = []
    return places


def _end_of(numbers: list[int]) -> int:
    """Of the first run of consecutive lines. A later one documents a module within the file."""
    return next((at for at, number in enumerate(numbers, numbers[0]) if at != number), numbers[-1] + 1)


def _rust_examples(comment: bytes) -> list[str]:
    blocks = _RUST_MARK.sub("", comment.decode()).split(_RUST_FENCE)[1::2]
    return ["".join(block.split()) for block in blocks if _RUN_BY_RUSTDOC.match(block)]
