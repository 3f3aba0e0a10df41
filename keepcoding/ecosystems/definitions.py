"""The tests that a file defines, found by reading it. Tests made at run time are not seen."""

import ast
import re
import warnings
from collections.abc import Iterator

from keepcoding.ecosystems.paths import family_of, is_test_file
from keepcoding.ecosystems.reports import Result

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
_JAVASCRIPT_TEST_CALL = re.compile(r"^[ \t]*(?:await )?x?(?:test|it|describe|suite)(?:\.\w+)*[(`<]", re.M)
_JAVASCRIPT_TEST_NAME = re.compile(r"\.(test|spec)\.\w+$")
_JAVASCRIPT_EXPORT = re.compile(r"^export\b|\bmodule\.exports\b|^exports\.", re.M)
_PYTHON_TEST_CLASS = re.compile(r"^class Test\w*\(\w", re.M)


def defined_tests(path: str, text: str) -> list[str]:
    """Each test's own name, without its classes or groups."""
    family = family_of(path)
    if family == "python":
        module = parse_python(text)
        return [function.name for function in python_tests(module)] if module else []
    opening = _ANY_JAVASCRIPT_TEST if family == "javascript" else OPENINGS.get(family or "")
    return [found["name"] for found in opening.finditer(text)] if opening else []


def holds_tests(path: str, text: str) -> bool:
    """Also tests that have no name to read: those of a table, a loop, a shared helper or a base class."""
    family = family_of(path)
    if family == "javascript":
        # Product code that is named like a test, as `openapi.spec.ts` is, has something to export.
        runs_for_itself = text and _JAVASCRIPT_TEST_NAME.search(path) and not _JAVASCRIPT_EXPORT.search(text)
        if runs_for_itself or _JAVASCRIPT_TEST_CALL.search(text):
            return True
    elif family == "python" and is_test_file(path) and _PYTHON_TEST_CLASS.search(text):
        return True
    return bool(defined_tests(path, text))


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
