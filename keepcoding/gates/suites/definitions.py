"""The tests that a file defines, found by reading it. Tests made at run time are not seen."""

import ast
import re
import warnings
from collections.abc import Iterator

from keepcoding.gates.suites.reports import Result
from keepcoding.semantic.paths import family_of

Function = ast.FunctionDef | ast.AsyncFunctionDef

_TITLE = r"""\(\s*(?P<quote>['"`])(?P<name>(?:(?!(?P=quote))[^\\\n$])+)(?P=quote)"""
_CALLBACK = (
    r"\s*,\s*(?:\{[^{}]*\}\s*,\s*)?(?:async\s*)?(?:function\s*\w*\s*\([^()]*\)|(?:\([^()]*\)|\w+)\s*=>)\s*\{"
)
# Each ends at the brace that opens the test's body.
OPENINGS = {
    "javascript": re.compile(
        rf"^[ \t]*(?:test|it)(?:\.(?:only|skip|todo|concurrent))?{_TITLE}{_CALLBACK}", re.M
    ),
    "go": re.compile(r"^func (?P<name>Test\w*)\(\w+ \*testing\.T\) *\{", re.M),
    "rust": re.compile(r"#\[(?:\w+::)?test\]\s*(?:#\[ignore[^\]]*\]\s*)?(?:async )?fn (?P<name>\w+)\(\) *\{"),
}
_ANY_JAVASCRIPT_TEST = re.compile(rf"(?<![\w.])x?(?:test|it)(?:\.\w+)*{_TITLE}")


def defined_tests(path: str, text: str) -> list[str]:
    """Each test's own name, without its classes or groups."""
    family = family_of(path)
    if family == "python":
        module = parse_python(text)
        return [function.name for function in python_tests(module)] if module else []
    opening = _ANY_JAVASCRIPT_TEST if family == "javascript" else OPENINGS.get(family or "")
    return [found["name"] for found in opening.finditer(text)] if opening else []


def own_name(result: Result) -> str:
    """The name under which a reported test was defined."""
    return re.split("::| > ", result.family)[-1]


def parse_python(text: str) -> ast.Module | None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def python_tests(scope: ast.Module | ast.ClassDef) -> Iterator[Function]:
    for statement in scope.body:
        if isinstance(statement, ast.ClassDef):
            yield from python_tests(statement)
        elif isinstance(statement, Function) and statement.name.startswith("test"):
            yield statement
