"""Resolve Rust paths. `mod` builds a tree of files, and a path is followed down that tree as far as it goes."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from keepcoding.domain.paths import folder_of, folders_above, join, name_of, resolve
from keepcoding.ecosystems.parsing.facts import EVERYTHING, Import
from keepcoding.ecosystems.parsing.resolver import Link, Resolver
from keepcoding.ecosystems.settings import parse_settings, table

_ROOT_NAMES = ("lib.rs", "main.rs")
_ONE_FILE_CRATE = re.compile(r"(^|/)((tests|examples|benches|src/bin)/[^/]*|build)\.rs$")


class RustResolver(Resolver):
    settings_files = ("Cargo.toml",)
    process_modules = ("process::Command", "assert_cmd")
    has_extension_methods = True

    def links(self, path: str, imports: Sequence[Import]) -> Iterator[Link]:
        for module, kind, alias, _ in imports:
            if kind == "file":
                if (file := resolve(folder_of(path), module)) in self.layout.paths:
                    yield Link(file, "imports", EVERYTHING)
            elif kind == "impl":
                yield from (Link(file, "extends") for file in self._files_defining(path, module, imports))
            else:
                files = self._follow(path, f"self::{module}" if kind == "mod" else module)
                yield from (Link(file, "imports", EVERYTHING) for file in files)
                if alias:
                    yield from (Link(file, "imports", module.rpartition("::")[2], alias) for file in files)

    def _files_defining(self, path: str, type_name: str, imports: Sequence[Import]) -> list[str]:
        """Return the files that a type may come from. Their users also use this file's `impl`, without naming it."""
        if "::" in type_name:
            return self._follow(path, type_name)
        used = [each.module for each in imports if each.name == EVERYTHING]
        named = [module for module in used if module.endswith(f"::{type_name}")]
        wildcards = [module for module in used if module in ("super", "crate")]
        files = [file for module in named or wildcards for file in self._follow(path, module)]
        return [file for file in files if self._crate_roots(file) == self._crate_roots(path)]

    def _follow(self, path: str, spelled: str) -> list[str]:
        first, *rest = spelled.removeprefix("::").split("::")
        if first == "crate":
            files = self._crate_roots(path)
        elif first in ("self", "super"):
            files, rest = [path], [first, *rest]
        else:
            files = self._children(path, first) or self._libraries.get(first, [])
        return [self._descend(file, rest) for file in files]

    def _descend(self, file: str, names: list[str]) -> str:
        folder = self._module_folder(file)
        for name in names:
            if name != "self":
                folder = folder_of(folder) if name == "super" else join(folder, name)
                file = next(iter(self._files_of(folder)), file)
        return file

    def _children(self, path: str, name: str) -> list[str]:
        return self._files_of(join(self._module_folder(path), name))

    def _files_of(self, folder: str) -> list[str]:
        candidates = (f"{folder}.rs", *(join(folder, name) for name in ("mod.rs", *_ROOT_NAMES)))
        return [path for path in candidates if path in self.layout.paths]

    def _module_folder(self, path: str) -> str:
        """Return the folder that holds the files of this module's children."""
        is_root = name_of(path) in _ROOT_NAMES or _ONE_FILE_CRATE.search(path) or path in self._library_roots
        return folder_of(path) if is_root or name_of(path) == "mod.rs" else path.removesuffix(".rs")

    def _crate_roots(self, path: str) -> list[str]:
        if name_of(path) in _ROOT_NAMES or _ONE_FILE_CRATE.search(path):
            return [path]
        for folder in folders_above(path):
            roots = [join(folder, name) for name in _ROOT_NAMES if join(folder, name) in self.layout.paths]
            roots += [root for root in self._library_roots if folder_of(root) == folder and root not in roots]
            if roots:
                return roots
        return []

    @cached_property
    def _library_roots(self) -> set[str]:
        return {root for roots in self._libraries.values() for root in roots}

    @cached_property
    def _libraries(self) -> dict[str, list[str]]:
        """Map every name of each crate in the repository to the crate's root file."""
        texts = self.layout.read(self.layout.by_name.get("Cargo.toml", []))
        libraries: dict[str, list[str]] = {}
        renamed: dict[str, object] = {}
        for path, text in texts.items():
            manifest = parse_settings(text, ".toml")
            library, package = table(manifest.get("lib")), table(manifest.get("package"))
            root = resolve(folder_of(path), str(library.get("path", "src/lib.rs")))
            for name in {str(each["name"]) for each in (library, package) if "name" in each}:
                libraries.setdefault(name.replace("-", "_"), []).extend(
                    {root}.intersection(self.layout.paths)
                )
            for holder in (manifest, table(manifest.get("workspace"))):
                dependencies = {**table(holder.get("dependencies")), **table(holder.get("dev-dependencies"))}
                renamed |= {name: table(each).get("package") for name, each in dependencies.items()}
        for name, original in renamed.items():
            libraries.setdefault(name.replace("-", "_"), libraries.get(str(original).replace("-", "_"), []))
        return libraries
