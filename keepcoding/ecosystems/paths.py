"""Classify a path by the rules of the ecosystems. `domain.paths` has the rules that need no language."""

import re
from collections.abc import Iterable

from keepcoding.domain.paths import is_dependency
from keepcoding.ecosystems.registry import ECOSYSTEMS, UNKNOWN, ecosystem_of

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
    """Whether a test runner would collect this file. Helpers and fixtures are not tests."""
    return bool(ecosystem_of(path).paths.is_test(path))


def is_test_of_another_language(path: str) -> bool:
    """Whether this is a test, or a test's helper, that the semantic graph does not parse."""
    return family_of(path) is None and _matches(path, (each.paths.test_code for each in ECOSYSTEMS))


def is_configuration_as_code(path: str) -> bool:
    """Whether a build tool or a test runner loads this source file, though nothing imports it."""
    return _matches(path, [ecosystem_of(path).paths.configuration])


def is_parsed(path: str) -> bool:
    """Whether the file is parsed. Installed dependencies are not, even where Git does not ignore them."""
    return language_of(path) is not None and not is_dependency(path)


def _matches(path: str, patterns: Iterable[str]) -> bool:
    return any(pattern and re.search(pattern, path) for pattern in patterns)
