"""Classify a path by the rules of the ecosystems. `domain.paths` has the rules that need no language."""

import re
from typing import Literal

from keepcoding.domain.paths import is_dependency
from keepcoding.ecosystems.registry import ECOSYSTEMS, UNKNOWN, ecosystem_of

_Rule = Literal[
    "test_code", "test_support", "runner_settings", "build_settings", "shadowing", "configuration"
]

_LANGUAGES = {
    suffix: language
    for ecosystem in ECOSYSTEMS
    for language, suffixes in ecosystem.paths.languages.items()
    for suffix in suffixes.split()
}


def language_of(path: str) -> str | None:
    """Return the grammar with which the semantic graph parses a file, if it does."""
    stem, _, suffix = path.rpartition(".")
    return _LANGUAGES.get(suffix.lower()) if stem else None


def family_of(path: str) -> str | None:
    """Return the name of a file's ecosystem, if the semantic graph parses the file."""
    return language_of(path) and ecosystem_of(path).name


def is_source(path: str) -> bool:
    return ecosystem_of(path) is not UNKNOWN


def is_test_file(path: str) -> bool:
    """Return whether a test runner would collect this file. Helpers and fixtures are not tests."""
    return bool(ecosystem_of(path).paths.is_test(path))


def is_unparsed_test(path: str) -> bool:
    """Return whether this is a test, or a test's helper, that the semantic graph does not parse."""
    return family_of(path) is None and matches_rule("test_code", path)


def is_configuration_as_code(path: str) -> bool:
    """Return whether a build tool or a test runner loads this source file, though nothing imports it."""
    return matches_rule("configuration", path)


def is_parsed(path: str) -> bool:
    """Return whether the semantic graph parses this file. It skips installed dependencies, even if they are tracked."""
    return language_of(path) is not None and not is_dependency(path)


def matches_rule(rule: _Rule, path: str) -> bool:
    """Return whether a path matches this pattern in the `PathRules` of any ecosystem."""
    patterns = filter(None, (getattr(ecosystem.paths, rule) for ecosystem in ECOSYSTEMS))
    return any(re.search(pattern, path) for pattern in patterns)
