"""What every resolver is given, and what it answers."""

import posixpath
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from keepcoding.domain.paths import folder_of, name_of
from keepcoding.ecosystems.paths import is_test_file
from keepcoding.semantic.facts import Import
from keepcoding.semantic.resolution import pytest_settings

LONGEST_PATH = 4096  # a longer import names no file, and walking its parts would take minutes


class Link(NamedTuple):
    """An import with its file found. The last three fields are as in `Import`."""

    target: str
    kind: str = "imports"
    name: str = ""
    alias: str = ""
    passed_on: bool = True


class Layout:
    """The files of one tree."""

    def __init__(
        self, paths: Collection[str], read: Callable[[list[str]], dict[str, str]], root: Path
    ) -> None:
        self.paths = paths
        self.read = read
        self.root = root

    @cached_property
    def by_folder(self) -> dict[str, list[str]]:
        return self._grouped(folder_of)

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        return self._grouped(name_of)

    def is_named_as_test(self, path: str) -> bool:
        return is_test_file(path) or (
            path.endswith(".py") and pytest_settings.is_collected(path, self._pytest_patterns)
        )

    @cached_property
    def _pytest_patterns(self) -> list[str]:
        return pytest_settings.patterns_in(
            self.read([path for path in pytest_settings.FILES if path in self.paths])
        )

    def _grouped(self, key: Callable[[str], str]) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for path in self.paths:
            groups.setdefault(key(path), []).append(path)
        return groups


class Resolver:
    """Where an import could mean several files it links them all: a missed link is a missed test."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout

    def links(self, path: str, imports: Sequence[Import]) -> Iterator[Link]:
        raise NotImplementedError

    def programs(self, imported: Import) -> list[Link]:
        """The files that a PROGRAM import may mean. Only its last name can be trusted."""
        return [Link(file, "runs") for file in self.layout.by_name.get(imported.module, ())]


def within(folder: str, relative: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, relative))
    return "" if joined == "." else joined


def settings(text: str, suffix: str) -> dict[str, Any]:
    """A configuration file's keys. A broken one has none: its own tool will complain."""
    from keepcoding.domain.errors import RefusedError
    from keepcoding.system.documents.reader import parse_document

    try:
        return table(parse_document(text, "configuration", suffix))
    except RefusedError:
        return {}


def table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def strings_in(value: object) -> list[str]:
    """Every string at any depth of a configuration value."""
    if isinstance(value, dict | list):
        members = value.values() if isinstance(value, dict) else value
        return [string for member in members for string in strings_in(member)]
    return [value] if isinstance(value, str) else []
