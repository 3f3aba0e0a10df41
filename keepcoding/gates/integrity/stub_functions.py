"""Changes that do nothing. Interfaces and formatters make those too, so this only warns the reviewer."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.ecosystems.definitions import Function, parse_python
from keepcoding.ecosystems.paths import family_of
from keepcoding.gates.suites.suite_runs import SuiteRuns

_COMMENT_OR_STRING = re.compile(
    r"""//[^\r\n]*|/\*(?s:.*?)\*/|(?P<string>(["'`])(?:\\.|(?!\2)[^\\\n])*\2|/\*(?s:.*))"""
)
_UNWRITTEN = (
    r"(?:throw|panic)\b[^;{}]{0,80}(?i:implemented|todo)[^;{}]{0,80};?|(?:todo|unimplemented)!\([^;{}]*\);?"
)
_HOLLOW = re.compile(
    r"\b(?P<name>[A-Za-z_]\w*)(?: *= *(?:async *)?(?:function *)?)?\([^(){};]{0,200}\)[^(){};\n]{0,60}"
    rf"\s{{0,9}}\{{\s*(?:{_UNWRITTEN})?\s*\}}"
)
_NOT_FUNCTIONS = ("if", "for", "while", "switch", "catch", "function", "func", "constructor")


def check(runs: SuiteRuns) -> list[Finding]:
    findings = []
    for path in filter(family_of, runs.context.candidate.changed_files):
        hollow = set(_hollow_in(path, runs.new.text(path)))
        if hollow and (names := sorted(hollow - set(_hollow_in(path, runs.old.text(path))))):
            message = (
                f"These do nothing, or only say that they are not implemented: {one_line(', '.join(names))}."
            )
            findings.append(
                Finding(code=FindingCode.HOLLOW_FUNCTION, message=message, path=path, severity="warning")
            )
    if _only_comments_changed(runs):
        message = "Only comments or layout changed, in a code phase."
        findings.append(Finding(code=FindingCode.NO_CODE_CHANGED, message=message, severity="warning"))
    return findings


def _only_comments_changed(runs: SuiteRuns) -> bool:
    """Not a refusal: a phase that formats, documents or quiets a linter is honest."""
    changes = runs.context.candidate.changes
    if runs.context.phase.verification_kind != "code" or runs.context.history.reverifying or not changes:
        return False
    return all(
        family_of(path)
        and old
        and new
        and _gist(path, runs.old.text(path)) == _gist(path, runs.new.text(path))
        for path, old, new in changes
    )


def _gist(path: str, text: str) -> str:
    if family_of(path) == "python":
        try:
            return ast.dump(module) if (module := parse_python(text)) else text
        except RecursionError:  # generated code may nest that deep
            return text
    return "".join(_without_comments(text).split())


def _without_comments(text: str) -> str:
    """The `//` of an address in a string begins none, and nor does a `/*` that is never closed."""
    return _COMMENT_OR_STRING.sub(lambda found: found["string"] or "", text)


def _hollow_in(path: str, text: str) -> Iterator[str]:
    if family_of(path) != "python":
        names = (found["name"] for found in _HOLLOW.finditer(_without_comments(text)))
        yield from (name for name in names if name not in _NOT_FUNCTIONS)
    elif not path.endswith(".pyi") and (module := parse_python(text)):
        with suppress(RecursionError):
            yield from _hollow_python(module, "")


def _hollow_python(scope: ast.Module | ast.ClassDef, prefix: str) -> Iterator[str]:
    for statement in scope.body:
        if isinstance(statement, ast.ClassDef) and "Protocol" not in _written(statement.bases):
            yield from _hollow_python(statement, f"{prefix}{statement.name}.")
        elif isinstance(statement, Function) and _is_hollow(statement):
            yield prefix + statement.name


def _is_hollow(function: Function) -> bool:
    is_declaration = re.search("abstract|overload", _written(function.decorator_list))
    return not is_declaration and all(map(_does_nothing, function.body))


def _written(expressions: list[ast.expr]) -> str:
    return " ".join(map(ast.unparse, expressions))


def _does_nothing(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Raise):
        return ast.unparse(statement).startswith("raise NotImplemented")
    return isinstance(statement, ast.Pass) or (
        isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    )
