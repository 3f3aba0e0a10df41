"""Resolve JavaScript and TypeScript imports: relative paths, `tsconfig.json` aliases and workspace packages."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from keepcoding.domain.paths import folder_of, folders_above, is_inside, join, name_of, resolve
from keepcoding.ecosystems.parsing.facts import PATTERN, PROGRAM, Import
from keepcoding.ecosystems.parsing.resolver import Layout, Link, Resolver
from keepcoding.ecosystems.paths import family_of
from keepcoding.ecosystems.settings import parse_settings, strings_in, table

_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".d.ts", ".json")
_COMPILED = re.compile(r"(\.d\.[cm]?ts|\.[cm]?jsx?)$")
_BUILT = re.compile(r"^(dist|build|lib|out|esm|cjs)(/(esm?|cjs|commonjs|types|src))?/")
_ENTRY_KEYS = ("source", "main", "module", "browser", "types")
_DEPENDENCY_KEYS = ("dependencies", "devDependencies", "peerDependencies")
_MAX_EXTENDS = 20


class JavaScriptResolver(Resolver):
    settings_files = (".json",)  # A tsconfig may extend a file of any name.
    process_modules = ("child_process", "execa")
    unparsed_importers = (".vue", ".svelte", ".astro")
    reflection = ("eval", "exec")
    is_compiled = False

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self._found: dict[tuple[str, str], list[str]] = {}
        self._aliases: dict[str, dict[str, list[str]]] = {}

    def links(self, path: str, imports: Sequence[Import]) -> Iterator[Link]:
        folder = folder_of(path)
        yield from (link for each in imports if each.name == PROGRAM for link in self.programs(each))
        for start in (each.module for each in imports if each.name == PATTERN):
            yield from map(Link, self._starting_with(folder, start))
        for module, name, alias, reexported in (
            each for each in imports if each.name not in (PROGRAM, PATTERN)
        ):
            if (folder, module) not in self._found:
                self._found[folder, module] = self._resolve(folder, module.partition("?")[0])
            yield from (
                Link(file, "imports", name, alias, reexported) for file in self._found[folder, module]
            )

    def _starting_with(self, folder: str, start: str) -> list[str]:
        """Return the sources that a pattern may match. Behind an unknown alias, that is its whole package."""
        above = folders_above(join(folder, "_"))
        package = next((each for each in above if each in self._packages), "")
        marked = f"{start}_"  # Normalising a path would drop a slash at its end.
        name = "/".join(start.split("/")[: 2 if start.startswith("@") else 1])
        manifest = self._packages.get(package, {})
        if start.startswith("."):
            starts = [resolve(folder, marked)]
        elif name in self._named:
            starts = [join(each, "_") for each in self._named[name]]
        elif any(name in table(manifest.get(key)) for key in _DEPENDENCY_KEYS):
            return []
        else:
            starts = [
                resolve("", target) for each in above for target in _mapped(self._aliases_in(each), marked)
            ]
            starts += [resolve(package, f".{marked}")] if start.startswith("/") else []
        prefixes = tuple(each.removesuffix("_") for each in starts)
        found = [path for path in self.layout.paths if path.startswith(prefixes) and family_of(path)]
        if found or start.startswith("."):
            return found
        return [path for path in self.layout.paths if is_inside(path, package) and family_of(path)]

    def _resolve(self, folder: str, module: str) -> list[str]:
        if module.startswith("."):
            base = resolve(folder, module)
            return self._files_at(base) or self._entry(base, "") or self._built_from(base)
        above = folders_above(join(folder, "_"))
        package = next((each for each in above if each in self._packages), "")
        if module.startswith("#"):
            return self._sources(
                package, _mapped(table(self._packages.get(package, {}).get("imports")), module)
            )
        for each in above:
            targets = _mapped(self._aliases_in(each), module)
            if files := [file for target in targets for file in self._files_at(resolve("", target))]:
                return files
        if module.startswith(("@/", "~/")):  # a bundler's alias, by convention
            return self._files_at(resolve(package, f"src/{module[2:]}")) or self._files_at(
                join(package, module[2:])
            )
        name = "/".join(module.split("/")[: 2 if module.startswith("@") else 1])
        return [file for each in self._named.get(name, ()) for file in self._entry(each, module[len(name) :])]

    def _files_at(self, base: str) -> list[str]:
        stem = _COMPILED.sub("", base)  # `./a.js` may mean `a.ts`
        candidates = [base, *(stem + suffix for suffix in _SUFFIXES[: None if stem == base else -1])]
        files = [path for path in dict.fromkeys(candidates) if path in self.layout.paths]
        if any(map(family_of, files)):
            return files
        indexes = (join(base, "index" + suffix) for suffix in _SUFFIXES)
        return files + [path for path in indexes if path in self.layout.paths]

    def _entry(self, package: str, subpath: str) -> list[str]:
        """Return the files that `name` or `name/subpath` refers to, for the package in that folder."""
        if package not in self._packages:
            return []
        manifest = self._packages[package]
        exports = manifest.get("exports")
        if not any(key.startswith(".") for key in table(exports)):
            exports = {".": exports}
        targets = _mapped(table(exports), "." + subpath)
        if not subpath:
            targets += strings_in([manifest.get(key) for key in _ENTRY_KEYS])
        return self._sources(package, targets) or self._sources(package, ["." + subpath, "src" + subpath])

    def _sources(self, package: str, targets: list[str]) -> list[str]:
        """Build output is seldom in Git, so `dist/a.js` also stands for `src/a.ts`."""
        relative = [resolve("", target) for target in targets]
        bases = [*relative, *(_BUILT.sub(source, each) for source in ("src/", "") for each in relative)]
        return list(dict.fromkeys(file for base in bases for file in self._files_at(resolve(package, base))))

    def _built_from(self, base: str) -> list[str]:
        package = next((each for each in folders_above(base) if each in self._packages), "")
        inside = base.removeprefix(package).lstrip("/")
        return self._sources(package, [inside, f"{inside}/index"])

    def _aliases_in(self, folder: str) -> dict[str, list[str]]:
        """Return the `paths` and `baseUrl` of every configuration in one folder, as patterns from the root."""
        if folder not in self._aliases:
            aliases = self._aliases[folder] = {}
            for path in (each for each in self._configurations if folder_of(each) == folder):
                base_url, holder, paths = self._options(path)
                for pattern, targets in paths.items():
                    base = holder if base_url is None else base_url
                    aliases.setdefault(pattern, []).extend(join(base, each) for each in strings_in(targets))
                if base_url is not None:
                    aliases.setdefault("*", []).append(join(base_url, "*"))
        return self._aliases[folder]

    def _options(self, path: str) -> tuple[str | None, str, dict[str, Any]]:
        """Return `baseUrl`, the folder that set `paths`, and `paths`, following `extends`."""
        base_url: str | None = None
        holder, paths, chain = "", dict[str, Any](), [path]
        for each in chain:
            folder, configuration = folder_of(each), self._configuration(each)
            options = table(configuration.get("compilerOptions"))
            if base_url is None and isinstance(options.get("baseUrl"), str):
                base_url = resolve(folder, options["baseUrl"])
            if not paths:
                holder, paths = folder, table(options.get("paths"))
            for parent in reversed(strings_in(configuration.get("extends"))):
                found = [resolve(folder, parent), resolve(folder, parent + ".json")]
                found += [join(at, parent[len(name) + 1 :]) for name, at in self._packages_leading(parent)]
                chain += [file for file in found if file in self.layout.paths][: _MAX_EXTENDS - len(chain)]
        return base_url, holder, paths

    def _packages_leading(self, module: str) -> list[tuple[str, str]]:
        return [
            (name, at)
            for name, all_at in self._named.items()
            if module.startswith(name + "/")
            for at in all_at
        ]

    def _configuration(self, path: str) -> dict[str, Any]:
        known = self._configurations
        return (
            known[path] if path in known else parse_settings(self.layout.read([path]).get(path, ""), ".json")
        )

    @cached_property
    def _configurations(self) -> dict[str, dict[str, Any]]:
        names = [name for name in self.layout.by_name if re.fullmatch(r"[jt]sconfig.*\.json", name)]
        texts = self.layout.read([path for name in names for path in self.layout.by_name[name]])
        return {path: parse_settings(text, ".json") for path, text in texts.items()}

    @cached_property
    def _packages(self) -> dict[str, dict[str, Any]]:
        paths = [path for path in self.layout.by_name.get("package.json", ()) if "node_modules/" not in path]
        return {
            folder_of(path): parse_settings(text, ".json") for path, text in self.layout.read(paths).items()
        }

    @cached_property
    def _named(self) -> dict[str, list[str]]:
        named: dict[str, list[str]] = {}
        for folder, manifest in self._packages.items():
            named.setdefault(str(manifest.get("name", name_of(folder))), []).append(folder)
        return named


def _mapped(patterns: dict[str, Any], module: str) -> list[str]:
    """Return the targets of every pattern that matches. A pattern holds at most one `*`."""
    targets = []
    for pattern, value in patterns.items():
        before, star, after = pattern.partition("*")
        if module == pattern or (star and module.startswith(before) and module.endswith(after)):
            middle = module[len(before) : len(module) - len(after)]
            targets += [target.replace("*", middle) for target in strings_in(value)]
    return targets
