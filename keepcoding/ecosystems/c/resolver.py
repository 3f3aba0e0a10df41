"""Find an included file: next to the includer, then by `compile_commands.json`, then by the end of its path."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from keepcoding.domain.paths import folder_of, name_of, resolve
from keepcoding.domain.text import decode
from keepcoding.ecosystems.parsing.facts import EVERYTHING, Import
from keepcoding.ecosystems.parsing.resolver import Layout, Link, Resolver
from keepcoding.ecosystems.settings import strings_in, table

_INCLUDE_OPTION = re.compile(r'(?:^|[\s\0])(?:-I|/I|-isystem|-iquote|-idirafter)[\s\0]*("[^"]+"|[^\s\0]+)')
_MAX_DATABASE_BYTES = 64 * 1024 * 1024


def _compilation_databases(root: Path) -> list[Path]:
    """Find the databases in the work tree, since a build folder is seldom in Git."""
    found = [root / folder / "compile_commands.json" for folder in ("", *sorted(os.listdir(root)))]
    return [path for path in found if os.path.isfile(path) and path.stat().st_size <= _MAX_DATABASE_BYTES]


class CResolver(Resolver):
    has_linker = True

    @classmethod
    def settings_versions(cls, layout: Layout) -> list[str]:
        return [f"{path} {path.stat().st_mtime_ns}" for path in _compilation_databases(layout.root)]

    def is_header(self, path: str) -> bool:
        return not path.rpartition(".")[2].lower().startswith("c")

    def links(self, path: str, imports: Sequence[Import]) -> Iterator[Link]:
        for each in imports:
            yield from (Link(file, "imports", EVERYTHING) for file in self._resolve(path, each.module))

    def _resolve(self, path: str, spelled: str) -> list[str]:
        included = spelled[1:-1].replace("\\", "/")
        beside = resolve(folder_of(path), included)
        if spelled.startswith('"') and beside in self.layout.paths:
            return [beside]
        # A header has no command of its own, and may be compiled with any file's include path.
        on_path = [resolve(folder, included) for folder in self._include_paths.get(path, ())]
        if found := [each for each in on_path if each in self.layout.paths]:
            return found
        ending = "/" + re.sub(r"^(\.\./)+", "", resolve("", included))
        return [each for each in self.layout.by_name.get(name_of(ending), ()) if f"/{each}".endswith(ending)]

    @cached_property
    def _include_paths(self) -> dict[str, list[str]]:
        include_paths: dict[str, list[str]] = {}
        for database in _compilation_databases(self.layout.root):
            try:
                commands = json.loads(decode(database.read_bytes()))
            except (OSError, ValueError, RecursionError):
                continue
            for command in map(table, commands if isinstance(commands, list) else ()):
                directory = database.parent / str(command.get("directory", ""))
                line = "\0".join(strings_in([command.get("command"), command.get("arguments")]))
                folders = include_paths.setdefault(self._from_root(directory, str(command.get("file"))), [])
                for folder in _INCLUDE_OPTION.findall(line):
                    folders.append(self._from_root(directory, folder.strip('"')))
        return include_paths

    def _from_root(self, directory: Path, path: str) -> str:
        absolute = Path(os.path.normpath(directory / path))
        inside = absolute.is_relative_to(self.layout.root)
        return (absolute.relative_to(self.layout.root) if inside else absolute).as_posix()
