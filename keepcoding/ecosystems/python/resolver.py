"""Resolve Python imports. Any folder that is not a package may be on the import path, and the nearest wins."""

import sys
from collections.abc import Collection, Iterator, Sequence

from keepcoding.domain.paths import folder_of, folders_above, is_in_test_folder, join, name_of
from keepcoding.ecosystems.parsing.facts import EVERYTHING, PROGRAM, Header, Import
from keepcoding.ecosystems.parsing.resolver import Layout, Link, Resolver
from keepcoding.ecosystems.paths import is_test_file
from keepcoding.ecosystems.python.pytest_settings import FILES, PytestSettings

_SUFFIXES = ("py", "pyi", "pyw")


class PythonResolver(Resolver):
    """A module is known by its stem: its path without `.py` or `/__init__.py`."""

    settings_files = FILES
    fixture_files = ("conftest.py",)
    process_modules = ("subprocess", "pexpect")
    reflection = ("globals", "eval", "exec", "vars", "locals")
    is_compiled = False

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self._pytest = PytestSettings(layout.paths, layout.read)
        self._files: dict[str, list[str]] = {}
        self._packages: set[str] = set()
        self._folders: set[str] = set()
        for path in layout.paths:
            stem, _, suffix = path.rpartition(".")
            if suffix in _SUFFIXES:
                folder, _, name = stem.rpartition("/")
                if name == "__init__":
                    stem = folder
                    self._packages.add(folder)
                self._files.setdefault(stem, []).append(path)
                if folder not in self._folders:
                    self._folders.update(folders_above(path))
        self._stems_named: dict[str, list[str]] = {}
        for stem in (*self._files, *self._folders.difference(self._files)):
            folder, _, name = stem.rpartition("/")
            self._stems_named.setdefault(name, []).append(folder)
        self._roots: dict[tuple[str, str], list[list[str]]] = {}

    @classmethod
    def words_leading_to(cls, paths: Collection[str]) -> set[str] | None:
        stems = {name_of(path).rpartition(".")[0] for path in paths}
        return None if stems & {"__init__", "conftest"} else stems | {f".{EVERYTHING}"}

    def is_test(self, path: str, header: Header) -> bool:
        if name_of(path) == "tests.py" and not is_in_test_folder(path):  # It may well be library code.
            return any("test" in each.module for each in header.imports)
        return is_test_file(path) or self._pytest.collects(path)

    def links(self, path: str, imports: Sequence[Import]) -> Iterator[Link]:
        folder = folder_of(path)
        for each in imports:
            yield from self.programs(each) if each.name == PROGRAM else self._resolve(folder, each)
        above = folders_above(path)
        is_package = name_of(path).startswith("__init__.")
        if package := next((each for each in above[is_package:] if each in self._packages), None):
            yield from (Link(file, "package") for file in self._files[package])
        if is_test_file(path) or self._pytest.collects(path) or name_of(path) in self.fixture_files:
            conftests = (join(each, "conftest.py") for each in above)
            yield from (Link(each, "fixtures", EVERYTHING) for each in conftests if each in self.layout.paths)

    def _resolve(self, folder: str, imported: Import) -> list[Link]:
        dotted = imported.module.lstrip(".")
        parts = dotted.split(".") if dotted else []
        if levels := len(imported.module) - len(dotted):
            for _ in range(levels - 1):
                folder = folder_of(folder)
            return self._from_root(folder, parts, imported)
        for roots in self._roots_holding(folder, parts[0]):
            if links := [link for root in roots for link in self._from_root(root, parts, imported)]:
                return links
        return []

    def _from_root(self, root: str, parts: list[str], imported: Import) -> list[Link]:
        name, alias = imported.name, imported.alias
        stem = join(root, "/".join(parts))
        if parts[-1:] == [EVERYTHING]:
            package = folder_of(stem)
            stems = [each for each in self._files if folder_of(each) == package]
            return [Link(file) for each in stems for file in self._files[each]]
        links = [Link(file, "imports", name, alias) for file in self._files.get(stem, ())]
        if name:
            submodule = self._files.get(join(stem, name), ())
            links += [Link(file, "imports", "", alias) for file in submodule]
            if links or not parts:
                return links
        # `import a.b` binds `a`. And an absent module (compiled, generated) still loads its package.
        for length in range(len(parts) - 1, 0, -1):
            files = self._files.get(join(root, "/".join(parts[:length])), ())
            links += [Link(file, "imports", "", alias) for file in files]
        return links

    def _roots_holding(self, folder: str, top: str) -> list[list[str]]:
        """Return the folders from which `top` can be imported, in groups from most to least likely."""
        holders = self._stems_named.get(top)
        if holders is None:
            return []
        if (folder, top) not in self._roots:
            above = folders_above(join(folder, "_"))
            roots = sorted(filter(self._may_be_root, holders))
            near = [each for base in above for each in (base, join(base, "src")) if each in roots]
            if top in sys.stdlib_module_names:
                groups = [[each for each in near if each in (folder, "", "src")]]
            else:
                # The last resort is a package's own folder, which a script or `sys.path` edit makes a root.
                groups = [near, roots, [each for each in above if each in holders]]
            self._roots[folder, top] = groups
        return self._roots[folder, top]

    def _may_be_root(self, folder: str) -> bool:
        return folder not in self._packages or name_of(folder) in ("", "src")
