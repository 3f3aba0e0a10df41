"""The small wrong changes that can be made to a file. They touch decisions, not the wording of messages."""

import ast
import copy
import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

_OTHER_COMPARISON: dict[type[ast.cmpop], type[ast.cmpop]] = {
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
}
_OTHER_OPERATOR: dict[type[ast.operator], type[ast.operator]] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.FloorDiv,
    ast.FloorDiv: ast.Mult,
    ast.BitOr: ast.BitAnd,
    ast.BitAnd: ast.BitOr,
}
_OTHER_FUNCTION = {"any": "all", "all": "any", "min": "max", "max": "min", "sorted": "list"}
_TIDYING_METHODS = {"strip", "lstrip", "rstrip", "lower", "casefold", "removeprefix", "removesuffix"}
_LARGEST_NUMBER = 10  # a larger one is a width or a size, where one more is as right
_TYPE_FIELDS = {"annotation", "returns"}


@dataclass(frozen=True)
class Mutant:
    id: str  # stays the same while the text of its line does, so results outlive edits nearby
    path: Path
    line: int
    function: str  # empty outside a function
    places: tuple[str, str]  # of its own line, and of its statement's first
    node: ast.expr | ast.stmt
    replacement: str

    def applied_to(self, source: bytes) -> bytes:
        """Every other line keeps its number."""
        assert self.node.end_lineno is not None
        lines = source.splitlines(keepends=True)
        first, last = self.node.lineno - 1, self.node.end_lineno - 1
        text = self.replacement + "\n" * (last - first)
        text = f"({text})" if isinstance(self.node, ast.expr) else text
        before, after = lines[first][: self.node.col_offset], lines[last][self.node.end_col_offset :]
        return b"".join([*lines[:first], before, text.encode(), after, *lines[last + 1 :]])

    def __str__(self) -> str:
        heading = f"{self.path}:{self.line} {self.function} [{self.id}]"
        return f"{heading}\n  - {ast.unparse(self.node)[:200]}\n  + {self.replacement[:200]}"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]


def places_in(path: Path) -> dict[int, tuple[str, str]]:
    """For each line, its outermost function and a name for the line that does not depend on its number."""
    source = path.read_text(encoding="utf-8")
    functions: dict[int, str] = {}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef):
            for number in range(node.body[0].lineno, (node.end_lineno or 0) + 1):
                functions.setdefault(number, node.name)
    return {
        number: (functions.get(number, ""), f"{path}:{functions.get(number, '')}:{digest(text.strip())}")
        for number, text in enumerate(source.split("\n"), start=1)
    }


def mutants_of(path: Path) -> Iterator[Mutant]:
    places = places_in(path)
    seen: Counter[str] = Counter()
    for node, replacement, statement in _changes(ast.parse(path.read_bytes()), 1):
        function, place = places[node.lineno]
        text = ast.unparse(replacement)
        name = digest(place, ast.unparse(node), text)
        seen[name] += 1
        where = (place, places[statement][1])
        yield Mutant(digest(name, seen[name]), path, node.lineno, function, where, node, text)


def _changes(node: ast.AST, statement: int) -> Iterator[tuple[ast.expr | ast.stmt, ast.AST, int]]:
    if isinstance(node, ast.JoinedStr) or _is_for_the_type_checker(node):
        return
    if isinstance(node, ast.stmt):
        statement = node.lineno
        yield from ((node, other, statement) for other in _other_statements(node))
    elif isinstance(node, ast.expr):
        yield from ((node, other, statement) for other in _other_expressions(node))
    for condition in _conditions(node):
        yield condition, ast.Constant(True), statement
        if not isinstance(node, ast.comprehension):
            yield condition, ast.Constant(False), statement
    for name, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and (name not in _TYPE_FIELDS or _is_annotated(child)):
                yield from _changes(child, statement)


def _is_for_the_type_checker(node: ast.AST) -> bool:
    return isinstance(node, ast.Assert) or (
        isinstance(node, ast.If) and "TYPE_CHECKING" in ast.unparse(node.test)
    )


def _is_annotated(annotation: ast.AST) -> bool:
    """pydantic reads limits from `Annotated`."""
    return ast.unparse(annotation).startswith("Annotated[")


def _conditions(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.If | ast.IfExp):
        # Names that `:=` binds would go missing, which any test notices.
        return [] if any(isinstance(part, ast.NamedExpr) for part in ast.walk(node.test)) else [node.test]
    return node.ifs if isinstance(node, ast.comprehension) else []


def _other_statements(node: ast.stmt) -> Iterator[ast.stmt]:
    match node:
        case ast.Expr(value=ast.Call() | ast.YieldFrom()) | ast.AugAssign() | ast.Raise() | ast.Break():
            yield ast.Pass()
        case ast.Assign(targets=[ast.Attribute() | ast.Subscript()]):
            yield ast.Pass()
        case ast.Continue():
            yield ast.Break()
        case ast.Return(
            value=ast.Compare() | ast.BoolOp() | ast.Call(func=ast.Name(id="any" | "all" | "bool"))
        ):
            yield ast.Return(ast.Constant(True))
            yield ast.Return(ast.Constant(False))


def _other_expressions(node: ast.expr) -> Iterator[ast.expr]:
    match node:
        case ast.Compare(left, operators, operands):
            for index, operator in enumerate(operators):
                swapped = [*operators[:index], _OTHER_COMPARISON[type(operator)](), *operators[index + 1 :]]
                yield ast.Compare(left, swapped, operands)
        case ast.BoolOp(operator, operands):
            for rest in _each_but_one(operands):
                yield ast.BoolOp(operator, rest)
        case ast.UnaryOp(ast.Not(), operand):
            yield operand
        case ast.BinOp(left, operator, right) if type(operator) in _OTHER_OPERATOR:
            yield ast.BinOp(left, _OTHER_OPERATOR[type(operator)](), right)
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value) | float(value)) if value <= _LARGEST_NUMBER:
            yield ast.Constant(value + 1)
        case ast.List(items) | ast.Tuple(items) if any(isinstance(item, ast.Starred) for item in items):
            if isinstance(node.ctx, ast.Load):
                yield from (type(node)(rest, node.ctx) for rest in _each_but_one(items))
        case ast.Call():
            yield from _other_calls(node)


def _other_calls(node: ast.Call) -> Iterator[ast.expr]:
    match node.func:
        case ast.Name(name) if name in _OTHER_FUNCTION and not (name == "sorted" and node.keywords):
            other = copy.copy(node)
            other.func = ast.Name(_OTHER_FUNCTION[name])
            yield other
        case ast.Attribute(subject, method) if method in _TIDYING_METHODS:
            yield subject


def _each_but_one(items: list[ast.expr]) -> Iterator[list[ast.expr]]:
    return ([*items[:index], *items[index + 1 :]] for index in range(len(items)))
