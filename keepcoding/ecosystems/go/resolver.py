"""Resolve Go imports. An import names a folder of a module, and the files of one folder see one another."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from keepcoding.domain.paths import folder_of, folders_above, join, resolve
from keepcoding.ecosystems.parsing.facts import EVERYTHING, Import
from keepcoding.ecosystems.parsing.resolver import Link, Resolver
from keepcoding.ecosystems.paths import language_of

_MODULE = re.compile(r'^[ \t]*module\s+"?([^\s"]+)', re.MULTILINE)
_LOCAL_REPLACEMENT = re.compile(r"^[ \t]*+(?:replace[ \t]++)?(\S+)(?: +v\S+)? *=> *(\.\S*)", re.MULTILINE)


class GoResolver(Resolver):
    settings_files = ("go.mod",)
    process_modules = ("os/exec",)
    has_subclasses = False

    def links(self, path: str, imports: Sequence[Import]) -> Iterator[Link]:
        for file in self._package(folder_of(path), with_tests=path.endswith("_test.go")):
            yield Link(file, "same_package", EVERYTHING, reexported=False)
        for each in imports:
            for folder in self._folders(path, each.module):
                yield from (
                    Link(file, "imports", EVERYTHING, reexported=False) for file in self._package(folder)
                )

    def _package(self, folder: str, with_tests: bool = False) -> list[str]:
        """With cgo, C files belong to the package too."""
        files = self.layout.by_folder.get(folder, ())
        sources = [path for path in files if language_of(path) in ("go", "c", "cpp")]
        return [path for path in sources if with_tests or not path.endswith("_test.go")]

    def _folders(self, path: str, imported: str) -> list[str]:
        if imported.startswith("."):
            return [resolve(folder_of(path), imported)]
        folders = [
            resolve(folder, "." + imported.removeprefix(module))
            for module, folder in self._modules
            if f"{imported}/".startswith(f"{module}/")
        ]
        return folders or [join(folder, f"vendor/{imported}") for folder in folders_above(path)]

    @cached_property
    def _modules(self) -> list[tuple[str, str]]:
        modules = []
        for path, text in self.layout.read(self.layout.by_name.get("go.mod", [])).items():
            folder = folder_of(path)
            modules += [(name, folder) for name in _MODULE.findall(text)]
            modules += [(name, resolve(folder, place)) for name, place in _LOCAL_REPLACEMENT.findall(text)]
        return modules
