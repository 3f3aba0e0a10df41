"""Resolve the names of Java and Kotlin. A package may have a folder in every module and source set."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from keepcoding.domain.paths import folder_of, name_of
from keepcoding.ecosystems.jvm import is_test_source
from keepcoding.ecosystems.jvm.syntax import DEFINED, MENTIONED
from keepcoding.ecosystems.parsing.facts import EVERYTHING, Import
from keepcoding.ecosystems.parsing.resolver import Link, Resolver

_SUFFIXES = (".java", ".kt")
_SOURCE_ROOT = re.compile(r"(?:^|/)src/\w+/(?:java|kotlin)(?:/|$)(.*)")
# A test that uses one of these starts the application, which finds its classes by scanning for them.
_SCANNING_FRAMEWORKS = (
    *("org.springframework.boot.test", "org.springframework.test.context", "io.quarkus.test"),
    *("io.micronaut.test", "org.jboss.arquillian", "com.tngtech.archunit", "io.cucumber"),
)


class JvmResolver(Resolver):
    def links(self, path: str, imports: Sequence[Import]) -> Iterator[Link]:
        package = [*self._sources_in(folder_of(path)), *self._by_package.get(_package_of(path), ())]
        imported = (each.module for each in imports if each.name == EVERYTHING)
        kinds = {file: "imports" for name in imported for file in self._files_named(name)}
        mentioned = {f"{each.module}.java" for each in imports if each.name == MENTIONED}
        is_product = _SOURCE_ROOT.search(path) and not is_test_source(path)
        for file, kind in (kinds | dict.fromkeys(package, "same_package")).items():
            may_be_used = file.endswith(".kt") or name_of(file) in mentioned or not name_of(file)[0].isupper()
            if may_be_used and not (is_product and is_test_source(file)):
                yield Link(file, kind, EVERYTHING, reexported=False)
        defined = {f"{each.module}.java" for each in imports if each.name == DEFINED}
        if path.endswith(".java") and defined - {name_of(path)}:
            # No file is named after its other classes, so the whole package depends on this one.
            users = (file for file in package if is_product or is_test_source(file))
            yield from (Link(file, "extends") for file in users)
        if any(each.module.startswith(_SCANNING_FRAMEWORKS) for each in imports):
            yield from (Link(file, "runs") for file in self._sources if not is_test_source(file))

    def _files_named(self, name: str) -> list[str]:
        """Return the file of a class, or else its whole package, since a file may define several names."""
        parts = name.split(".")
        first_class = next((index for index, part in enumerate(parts) if part[:1].isupper()), len(parts))
        package, members = parts[:first_class], parts[first_class:]
        files = self._package(package)
        if not members:
            return files + self._package(package[:-1], only_kotlin=True)  # It may be a top-level function.
        named = [file for end in _SUFFIXES for file in self.layout.by_name.get(members[0] + end, ())]
        return [file for file in named if file in files] or files or named

    def _package(self, parts: list[str], only_kotlin: bool = False) -> list[str]:
        """Kotlin's folders may leave out the first parts of the package's name."""
        return [
            file
            for start in range(len(parts) + 1)
            for file in self._by_package.get("/".join(parts[start:]), ())
            if file.endswith(".kt") or not (start or only_kotlin)
        ]

    def _sources_in(self, folder: str) -> list[str]:
        return [file for file in self.layout.by_folder.get(folder, ()) if file.endswith(_SUFFIXES)]

    @cached_property
    def _sources(self) -> list[str]:
        return [path for path in self.layout.paths if path.endswith(_SUFFIXES)]

    @cached_property
    def _by_package(self) -> dict[str, list[str]]:
        """Outside the usual source folders, any tail of a file's folder may be its package."""
        packages: dict[str, list[str]] = {}
        for path in self._sources:
            parts = _package_of(path).split("/")
            for start in range(1 if _SOURCE_ROOT.search(path) else len(parts)):
                packages.setdefault("/".join(parts[start:]), []).append(path)
        return packages


def _package_of(path: str) -> str:
    found = _SOURCE_ROOT.search(folder_of(path))
    return found[1] if found else folder_of(path)
