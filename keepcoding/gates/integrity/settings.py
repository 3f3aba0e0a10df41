"""Some files hold test settings, or tests, beside much else. Put back that part alone."""

import json
import re
import tomllib
from collections.abc import Collection, Sequence
from typing import Any

from keepcoding.domain.errors import RefusedError
from keepcoding.ecosystems.javascript.packages import parse_package
from keepcoding.system.documents.limits import LimitExceededError, check_toml

_TOML_KEYS = {
    "pyproject.toml": ("tool.pytest", "tool.tox", "project.entry-points.pytest11"),
    "Cargo.toml": ("test", "package.autotests", "lib.test", "lib.doctest", "lib.harness", "profile.test"),
}
_PACKAGE_KEYS = ("jest", "vitest", "mocha", "ava")
_PYTEST_SECTION = re.compile(r"^\[tool:pytest\].*\n?(?:(?!\[).*\n?)*", re.MULTILINE)
_RUST_TEST = re.compile(
    r"#\[cfg\(test\)\]\s*(?:pub(?:\(\w+\))? +)?mod +\w+\s*[{;]|^#\[test\][^{]{0,2000}\{", re.MULTILINE
)
# What is never closed runs to the end, or each later opening would search for its end again.
_RUST_TOKEN = re.compile(
    r"""//.*|/\*(?s:.*?)(?:\*/|\Z)|r(#*)"(?s:.*?)(?:"\1|\Z)|"(?:[^"\\]|\\(?s:.))*+"?|'(?:[^'\\]|\\.)'|[{}]"""
)


def is_mixed(name: str) -> bool:
    return name in (*_TOML_KEYS, "package.json", "setup.cfg") or name.endswith(".rs")


def with_old_test_part(name: str, old: str, new: str, test_scripts: Collection[str]) -> str | None:
    """`new`, with what concerns tests as `old` had it. None where the two agree on that."""
    if name == "package.json":
        package = parse_package(new)
        keys = [*([key] for key in _PACKAGE_KEYS), *(["scripts", script] for script in test_scripts)]
        return json.dumps(package, indent=2) if _put_back(parse_package(old), package, keys) else None
    if name in _TOML_KEYS:
        document = _toml(new)
        if not _put_back(_toml(old), document, [key.split(".") for key in _TOML_KEYS[name]]):
            return None
        import tomlkit  # slow to import, and seldom needed

        return tomlkit.dumps(document)
    parts_of = _PYTEST_SECTION.findall if name == "setup.cfg" else _rust_tests
    old_parts, new_parts = parts_of(old), parts_of(new)
    if [part.split() for part in old_parts] == [part.split() for part in new_parts]:
        return None
    for part in new_parts:
        new = new.replace(part, "")
    return "\n".join([new, *old_parts])


def _put_back(old: dict[str, Any], new: dict[str, Any], keys: Sequence[Sequence[str]]) -> bool:
    differing = [key for key in keys if _at(old, key) != _at(new, key)]
    for *tables, last in differing:
        holder = new
        for table in tables:
            if not isinstance(holder.get(table), dict):
                holder[table] = {}
            holder = holder[table]
        holder.pop(last, None)
        if (value := _at(old, [*tables, last])) is not None:
            holder[last] = value
    return bool(differing)


def _at(document: Any, key: Sequence[str]) -> Any:
    for step in key:
        document = document.get(step) if isinstance(document, dict) else None
    return document


def _toml(text: str) -> dict[str, Any]:
    try:
        check_toml(text)
        return tomllib.loads(text)
    except LimitExceededError as error:
        message = f"A TOML file of this change is past a limit: {error}."
        raise RefusedError("too-large", message, "Shorten or flatten it, and try again.") from None
    except (tomllib.TOMLDecodeError, RecursionError):
        return {}


def _rust_tests(source: str) -> list[str]:
    modules, end = [], 0
    while opening := _RUST_TEST.search(source, end):  # a test within a module comes with the module
        end, depth = opening.end(), opening[0].count("{")
        for token in _RUST_TOKEN.finditer(source, end) if depth else ():
            end, depth = token.end(), depth + {"{": 1, "}": -1}.get(token[0], 0)
            if not depth:
                break
        modules.append(source[opening.start() : end])
    return modules
