"""The base class that turns a language's imports into links between files."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from keepcoding.domain.paths import folder_of, name_of
from keepcoding.ecosystems.parsing.facts import Header, Import
from keepcoding.ecosystems.paths import is_test_file

MAX_IMPORT_LENGTH = 4096  # A longer import names no file, and walking its parts would take minutes.


class Link(NamedTuple):
    """An import whose file was found. The last three fields are those of `Import`."""

    target: str
    kind: str = "imports"
    name: str = ""
    alias: str = ""
    reexported: bool = True


class Layout:
    """The files of one tree. `paths` maps each path to its blob id."""

    def __init__(
        self, paths: Mapping[str, str], read: Callable[[list[str]], dict[str, str]], root: Path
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

    def _grouped(self, key: Callable[[str], str]) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for path in self.paths:
            groups.setdefault(key(path), []).append(path)
        return groups


class Resolver:
    """Where an import could mean several files, a resolver links them all: a missed link is a missed test.

    The class attributes tell the graph how a change spreads in the language.
    """

    settings_files: tuple[str, ...] = ()  # The endings of the files that decide where imports lead.
    fixture_files: tuple[str, ...] = ()  # The names of the files that a runner loads for the tests near them.
    process_modules: tuple[str, ...] = ()  # A file that imports one of these can start programs.
    unparsed_importers: tuple[str, ...] = ()  # The endings of other files that can import this language.
    reflection: tuple[str, ...] = ()  # Code that calls one of these can reach any name of its file.
    is_compiled = True  # A mistake in any function stops the whole file from building.
    has_linker = False  # Files share symbols by name, without importing one another.
    has_subclasses = True  # A type can be found through the type that it extends.
    has_extension_methods = False  # A caller can use a method without ever naming its type.

    def __init__(self, layout: Layout) -> None:
        self.layout = layout

    def links(self, path: str, imports: Sequence[Import]) -> Iterator[Link]:
        raise NotImplementedError

    def is_test(self, path: str, header: Header) -> bool:
        return header.has_tests or is_test_file(path)

    def is_header(self, path: str) -> bool:
        """Return whether this file declares symbols for the linker, rather than defining them."""
        return False

    @classmethod
    def settings_versions(cls, layout: Layout) -> list[str]:
        """Return strings that change whenever the settings that decide where imports lead do."""
        return [path + blob for path, blob in layout.paths.items() if path.endswith(cls.settings_files)]

    @classmethod
    def words_leading_to(cls, paths: Collection[str]) -> set[str] | None:
        """Return words of which an import must hold one to lead to any of these files, or None if any might."""
        return None

    def programs(self, imported: Import) -> list[Link]:
        """Link the files that a PROGRAM import may mean. Only the last part of its path can be trusted."""
        return [Link(file, "runs") for file in self.layout.by_name.get(imported.module, ())]
