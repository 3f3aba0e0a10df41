"""What only the source can tell: the codes of errors, and the environment variables that it names."""

import ast
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from keepcoding.domain import errors

CHECKOUT = Path(__file__).resolve().parents[2]


class ErrorSite(NamedTuple):
    code: str
    exit_code: int
    message: str  # with `…` for what varies


@cache
def modules() -> dict[Path, str]:
    """The text of each, by its path inside the package."""
    package = CHECKOUT / "keepcoding"
    return {
        path.relative_to(package): path.read_text(encoding="utf-8") for path in sorted(package.rglob("*.py"))
    }


def variables() -> set[str]:
    return {name for text in modules().values() for name in re.findall(r"\bKEEP_CODING_[A-Z_]*[A-Z]\b", text)}


@cache
def error_sites() -> list[ErrorSite]:
    """Wherever an error is made with a literal code. The claim commands' GKnnn codes are not among them."""
    exit_codes = {name: kind.exit_code for name, kind in vars(errors).items() if name.endswith("Error")}
    for text in modules().values():
        for name, base in re.findall(r"^class (\w+)\((\w+Error)\)", text, re.MULTILINE):
            if base in exit_codes:
                exit_codes.setdefault(name, exit_codes[base])
    return sorted(
        {site for text in modules().values() if "Error" in text for site in _sites_in(text, exit_codes)}
    )


def _sites_in(text: str, exit_codes: dict[str, int]) -> Iterator[ErrorSite]:
    assigned: dict[str, ast.expr] = {}
    passed_kinds = re.findall(r"(\w+): type\[(\w+Error)\]", text)
    exit_codes = exit_codes | {name: exit_codes[kind] for name, kind in passed_kinds if kind in exit_codes}
    nodes = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Assign | ast.Call))
    for node in sorted(nodes, key=lambda node: node.lineno):
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                assigned[name] = value
            case ast.Call(func=ast.Name(id=kind), args=[code, message, _]) if kind in exit_codes:
                if isinstance(message, ast.Name):
                    message = assigned.pop(message.id, message)
                if re.fullmatch(r"[a-z…][a-z…-]+", _wording(code)):
                    yield ErrorSite(_wording(code), exit_codes[kind], _wording(message))


def _wording(node: ast.expr) -> str:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.JoinedStr(values=parts):
            return re.sub("…+", "…", "".join(map(_wording, parts)))
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return re.sub("…+", "…", _wording(left) + _wording(right))
        case ast.IfExp(body=usual):
            return _wording(usual)
    return "…"


def claim_codes() -> set[str]:
    """Return GraphKeeper's numbered codes, which the claims package writes as literals."""
    texts = (text for path, text in modules().items() if path.parts[0] == "claims")
    return {code for text in texts for code in re.findall(r'"(GK\d{3})"', text)}
