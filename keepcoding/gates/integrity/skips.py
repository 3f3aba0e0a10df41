"""Why a test is skipped, as far as reading it can tell."""

import ast
import re

from keepcoding.ecosystems.definitions import Function, own_name, parse_python, python_tests
from keepcoding.ecosystems.paths import family_of
from keepcoding.ecosystems.reports import Result

_ABOUT_THE_MACHINE = re.compile(
    r"platform|os\.name|version|environ|getenv|process\.env|importorskip|find_spec|which\(|euid|ImportError"
    r"|GOOS|GOARCH|Getenv|testing\.Short|cfg_attr|\b(HAS|HAVE|IS|ON)_[A-Z]|\bWINDOWS\b"
)
_RUN_BY_HAND = re.compile(
    r"(?i)\b(network|internet|online|live|credentials?|api.key|manual(ly)?|by hand|slow|hardware|gpu|docker"
    r"|server|database)\b"
)
_PYTHON_SKIP = re.compile(r"(pytest\.(mark\.)?|unittest\.|mark\.)?skip(\(|$)|self\.skipTest\(")
_CHECKS_SOMETHING = re.compile(r"assert|expect|raises|\.(Error|Fatal)|require\.")


def is_about_the_machine(test: Result, text: str) -> bool:
    """Then it may well run on another. Other tests and quoted words have no say in that."""
    if test.file.endswith(".py") and (module := parse_python(text)):
        for function in python_tests(module):
            if function.name != own_name(test):
                function.body, function.decorator_list = [ast.Pass()], []
        text = ast.unparse(module)
    return bool(_ABOUT_THE_MACHINE.search(re.sub(r"""(["'`]).*?\1""", "", text)))


def is_switched_off(test: Result, text: str) -> bool:
    """Written out, and then skipped on every machine. A placeholder or a note of a known bug is not."""
    source = _unconditionally_skipped(test, text)
    return bool(_CHECKS_SOMETHING.search(source)) and not _RUN_BY_HAND.search(source)


def _unconditionally_skipped(test: Result, text: str) -> str:
    """The test's source, or nothing where it has no such mark of its own."""
    family, name = family_of(test.file), own_name(test)
    if family == "python":
        functions = python_tests(parse_python(text) or ast.Module([], []))
        return "".join(ast.unparse(each) for each in functions if each.name == name and _skips(each))
    marks = {
        "javascript": rf"""(?:(?:test|it)\.skip|xit|xtest)\(\s*["'`]{re.escape(name)}["'`]""",
        "go": rf"func {re.escape(name)}\(.*\{{\s*\w+\.Skip",
    }
    if family not in marks:
        return ""
    # It goes on for as long as the lines are indented further than its first.
    found = re.search(rf"^([ \t]*){marks[family]}.*(\n(\1[ \t].*|$))*", text, re.MULTILINE)
    return found[0] if found else ""


def _skips(function: Function) -> bool:
    return any(_PYTHON_SKIP.match(ast.unparse(part)) for part in [*function.decorator_list, *function.body])
