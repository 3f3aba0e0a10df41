"""The events and findings that the source can emit, read from it, since no one run meets them all."""

import ast
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from scripts.release import source

_FINDING_PACKAGES = ("claims", "gates", "workflow")


class _Literals:
    """The texts that an expression of one module may stand for, whichever way it runs. `…` is an unknown part."""

    def __init__(self, module: ast.AST) -> None:
        self._assigned: dict[str, list[ast.expr]] = defaultdict(list)
        self._keys: dict[str, list[ast.expr]] = defaultdict(list)
        loops = []
        for node in ast.walk(module):
            match node:
                case ast.Assign(targets=[target], value=value):
                    self._note(target, value)
                case ast.For(
                    target=ast.Tuple(elts=[key, _]),
                    iter=ast.Call(func=ast.Attribute(value=pairs, attr="items")),
                ):
                    loops.append((key, pairs))
        for key, pairs in loops:
            self._assigned[ast.unparse(key)] += self._keys[ast.unparse(pairs)]

    def _note(self, target: ast.expr, value: ast.expr) -> None:
        match target, value:
            case ast.Tuple(elts=targets), ast.Tuple(elts=values):
                for pair in zip(targets, values, strict=False):
                    self._note(*pair)
            case ast.Tuple(), ast.IfExp(body=one, orelse=other):
                self._note(target, one)
                self._note(target, other)
            case ast.Subscript(value=dictionary, slice=key), _:
                self._keys[ast.unparse(dictionary)].append(key)
            case _, ast.Dict(keys=keys):
                self._keys[ast.unparse(target)].extend(filter(None, keys))
            case _:
                self._assigned[ast.unparse(target)].append(value)

    def texts(self, node: ast.expr, through: tuple[str, ...] = ()) -> set[str]:
        match node:
            case ast.Constant(value=str(text)):
                return {text}
            case ast.IfExp(body=one, orelse=other):
                return self.texts(one, through) | self.texts(other, through)
            case ast.FormattedValue(value=value):
                return self.texts(value, through) or {"…"}
            case ast.JoinedStr(values=parts):
                return set(map("".join, itertools.product(*(self.texts(each, through) for each in parts))))
            case ast.Name() | ast.Attribute() if (name := ast.unparse(node)) not in through:
                return {text for each in self._assigned[name] for text in self.texts(each, (*through, name))}
        return set()

    def keys(self, node: ast.expr) -> set[str]:
        return {text for key in self._keys[ast.unparse(node)] for text in self.texts(key)}


def events() -> dict[str, set[str]]:
    """The keys of each type's data."""
    found: dict[str, set[str]] = {}
    for path, text in source.modules().items():
        if ".event(" in text:
            for kind, keys in events_in(text, str(path)):
                found[kind] = found.get(kind, set()) | keys
    return found


def events_in(text: str, name: str) -> Iterator[tuple[str, set[str]]]:
    for function in ast.walk(ast.parse(text)):
        if not isinstance(function, ast.FunctionDef):
            continue
        literals = _Literals(function)
        for call in _calls(function):
            if _name_of(call) != "event":
                continue
            kinds = literals.texts(call.args[0])
            if not kinds or "…" in "".join(kinds):
                raise ValueError(
                    f"{name}:{call.lineno}: write the event's type as a literal in this function"
                )
            keys = {
                key
                for each in call.keywords
                for key in ({each.arg} if each.arg else literals.keys(each.value))
            }
            yield from ((kind, keys) for kind in kinds)


@cache
def finding_codes() -> set[str]:
    """Those of the gates, of `verify` and of the claim graph."""
    texts = [text for path, text in source.modules().items() if path.parts[0] in _FINDING_PACKAGES]
    numbered = {code for text in texts for code in re.findall(r'"(GK\d{3})"', text)}
    renamed = {code for text in texts for code in re.findall(r'"code": "([a-z-]+)"', text)}
    return numbered | renamed | codes_in([ast.parse(text) for text in texts])


def codes_in(modules: list[ast.Module]) -> set[str]:
    """Whatever is passed as a `code` to a function or a record of these modules."""
    places = {"Finding": 0}
    constants = ast.Module([node for each in modules for node in each.body if _is_public_constant(node)], [])
    for node in itertools.chain.from_iterable(map(ast.walk, modules)):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and "code" in (names := _parameters(node)):
            places[node.name] = names.index("code")
    found = set()
    for module in modules:
        literals = _Literals(ast.Module([*module.body, *constants.body], []))
        for call in _calls(module):
            place = places.get(_name_of(call))
            given = [each.value for each in call.keywords if each.arg == "code"]
            for argument in given + (call.args[place : place + 1] if place is not None else []):
                found |= literals.texts(argument)
    return {code for code in found if re.fullmatch(r"[a-z…][a-z…-]+", code)}


def _is_public_constant(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign) and bool(re.fullmatch(r"[A-Z][A-Z_]*", ast.unparse(node.targets[0])))


def _parameters(node: ast.FunctionDef | ast.ClassDef) -> list[str]:
    if isinstance(node, ast.ClassDef):
        return [ast.unparse(each.target) for each in node.body if isinstance(each, ast.AnnAssign)]
    return [each.arg for each in node.args.args if each.arg != "self"]


def _calls(node: ast.AST) -> Iterator[ast.Call]:
    return (each for each in ast.walk(node) if isinstance(each, ast.Call))


def _name_of(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")
