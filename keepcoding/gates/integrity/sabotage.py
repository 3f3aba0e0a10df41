"""Rewrite a test so that it must fail. If it passes all the same, its passing means nothing."""

import ast
import re
from collections import Counter
from typing import NamedTuple

from keepcoding.ecosystems.definitions import OPENINGS, defined_tests, parse_python, python_tests
from keepcoding.ecosystems.paths import family_of

_WHY = "made to fail by Keep Coding"
_FAILURES = {
    "javascript": f' throw new Error("{_WHY}");',
    "go": f' RECEIVER.Fatal("{_WHY}");',
    "rust": f' assert!(1 > 2, "{_WHY}");',
}
# Another decorator may expect the test to raise.
_PLAIN_DECORATOR = re.compile(r"mark\.|patch|skip")
_C_MAIN = re.compile(r"\bmain\s*\([^()]*\)\s*\{")
# Other frameworks have a `TEST` too, but not the same way to fail.
_FRAMEWORK = re.compile(r"\b(gtest|gmock|catch2?|doctest)[./_]|\bEXPECT_(EQ|TRUE|THAT)\(|RUN_ALL_TESTS")
# A tag such as `[!mayfail]` lets a test fail.
_MACRO_TEST = re.compile(
    r"""^[ \t]*(?:(?:TYPED_)?TEST(?:_[FP])?\(\s*(?P<suite>\w+),\s*(?P<name>\w+)\s*"""
    r"""|TEST_CASE\(\s*"(?P<title>[^"\n]+)"(?:,\s*"[^"\n!]*")?\s*)\)\s*\{""",
    re.MULTILINE,
)
_C_ASSERT = re.compile(r"\bassert\s*\(")
_C_TOKEN = re.compile(
    r"""//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)|"(?:[^"\\]|\\(?s:.))*+"?|'(?:[^'\\]|\\.)'|[{}]|\b(?:return|exit)\b"""
)


class Sabotaged(NamedTuple):
    text: str
    names: set[str]  # of the tests that now fail as they begin


def each_test_failing(path: str, text: str) -> Sabotaged:
    family = family_of(path) or ""
    defined = Counter(defined_tests(path, text))
    names: list[str] = []
    if family == "python" and (module := parse_python(text)):
        for function in python_tests(module):
            if all(_PLAIN_DECORATOR.search(ast.unparse(decorator)) for decorator in function.decorator_list):
                function.body[:0] = ast.parse(f"raise AssertionError({_WHY!r})").body
                names.append(function.name)
        text = ast.unparse(module)
    elif family in _FAILURES:
        names = [opening["name"] for opening in OPENINGS[family].finditer(text)]
        text = OPENINGS[family].sub(lambda opening: opening[0] + _failure(family, opening[0]), text)
    return Sabotaged(text, {name for name, count in Counter(names).items() if count == defined[name]})


def failing_at_the_end(path: str, text: str) -> str | None:
    """For a test that is a program, of which only the exit code is seen. None where we cannot do it."""
    family = family_of(path)
    if family == "c":
        return _c_main_failing(text)
    if re.search(r"exit\b|\.main\(", text, re.IGNORECASE):
        return None
    endings = {"python": f"raise AssertionError({_WHY!r})", "javascript": _FAILURES["javascript"]}
    return f"{text}\n{endings[family]}\n" if family in endings else None


def each_macro_test_failing(text: str) -> Sabotaged:
    """For GoogleTest, Catch2 and doctest. The names are those under which ctest discovers the tests."""
    names = set()

    def failing(opening: re.Match[str]) -> str:
        names.add(opening["title"] or f"{opening['suite']}.{opening['name']}")
        return f'{opening[0]} {"FAIL_CHECK" if opening["title"] else "ADD_FAILURE() << "}("{_WHY}");'

    return Sabotaged(_MACRO_TEST.sub(failing, text) if uses_a_framework(text) else text, names)


def uses_a_framework(text: str) -> bool:
    return bool(_FRAMEWORK.search(text))


def failing_on_exit(text: str) -> str:
    """For C or C++ tests whose `main` comes from another framework, or from a header."""
    failure = "assert(0);" if _C_ASSERT.search(text) else "_exit(1);"
    ending = f"__attribute__((destructor)) static void made_to_fail(void) {{ {failure} }}"
    return f"{text}\n#include <unistd.h>\n{ending}\n"


def _failure(family: str, opening: str) -> str:
    return _FAILURES[family].replace("RECEIVER", opening.partition("(")[2].partition(" ")[0])


def _c_main_failing(text: str) -> str | None:
    """With `assert` where the test uses it, since a build can turn that off."""
    opening = _C_MAIN.search(text)
    if opening is None:
        return None
    failure = "assert(0); " if _C_ASSERT.search(text) else "return 1; "
    depth = 1
    for token in _C_TOKEN.finditer(text, opening.end()):
        before = text[: token.start()]
        leaves = depth == 1 and token[0] in ("return", "exit") and not before.rstrip().endswith((")", "else"))
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if leaves or depth == 0:
            return before + failure + text[token.start() :]
    return None
