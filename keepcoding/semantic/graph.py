"""The files of one tree and the links between them. Symbols are looked up file by file, when needed."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache, cached_property
from typing import NamedTuple

from keepcoding.domain.paths import is_inert
from keepcoding.ecosystems.base import Ecosystem
from keepcoding.ecosystems.parsing.facts import Header, Outline
from keepcoding.ecosystems.parsing.resolver import MAX_IMPORT_LENGTH, Layout, Link, Resolver
from keepcoding.ecosystems.paths import is_parsed
from keepcoding.ecosystems.registry import ecosystem_of
from keepcoding.git.repository import Repository
from keepcoding.semantic.cache import Cache
from keepcoding.semantic.index import Blob, Index, Progress
from keepcoding.semantic.parsing import FileParser
from keepcoding.semantic.readers import readers_of
from keepcoding.semantic.sources import Sources

_MAX_WORDS_SOUGHT = 50
_FILES_STORED_FOR_ONE_LINKED = 200  # Linking one file takes about as long as storing this many.


class File(NamedTuple):
    """What is stored about each source file between commands, so that only edited files are linked again."""

    blob_id: str
    links: dict[str, list[str]]  # kind -> targets
    symbol_count: int
    degraded: str
    cut_off: bool
    is_test: bool
    computes_imports: bool
    starts_programs: bool
    imports: str  # the words of all its imports


class CodeGraph:
    def __init__(self, index: Index, deleted: frozenset[str]) -> None:
        """Deleted files keep their links, because their importers are the files that we must find."""
        self.index = index
        self.repo = index.sources.repo
        self.deleted = deleted
        self.ids = index.sources.ids
        self.files: dict[str, File] = {}
        self._layout = Layout(self.ids, index.sources.texts, self.repo.root)
        self._resolvers: dict[Ecosystem, Resolver] = {}
        self._outlines: dict[str, Outline] = {}
        self._links: dict[str, list[Link]] = {}
        self._searched_for: set[str] = set()
        self._link_files()

    @property
    def paths(self) -> list[str]:
        return [path for path in self.ids if path not in self.deleted]

    @cached_property
    def dependants(self) -> dict[str, dict[str, str]]:
        """Map each file to the files that depend on it directly, each with the kind of its link."""
        dependants: dict[str, dict[str, str]] = {}
        for path, file in self.files.items():
            for kind, targets in file.links.items():
                for target in targets:
                    used, user = (path, target) if kind == "extends" else (target, path)
                    dependants.setdefault(used, {}).setdefault(user, kind)
        return dependants

    def link_readers(self, paths: Iterable[str]) -> None:
        """Add to `dependants` the code that names these prose files. It needs a search, so it is done on request."""
        prose = {path for path in paths if path not in self.files and is_inert(path)} - self._searched_for
        self._searched_for |= prose
        for path, readers in readers_of(self.repo, self.index.sources.tree, prose).items():
            for reader in (each for each in readers if each in self.ids):
                self.dependants.setdefault(path, {}).setdefault(reader, "may_use")

    def is_test(self, path: str) -> bool:
        return path in self.files and self.files[path].is_test and path not in self.deleted

    def blob(self, path: str) -> Blob:
        return Blob.at(path, self.ids[path])

    def outline(self, path: str) -> Outline:
        if path not in self._outlines:
            self._outlines[path] = self.index.outline(self.blob(path)) if path in self.files else Outline([])
        return self._outlines[path]

    def header(self, path: str) -> Header:
        return self.index.headers([self.blob(path)])[self.blob(path)] if path in self.files else Header([])

    def links(self, path: str) -> list[Link]:
        """Return a file's links, with the names that they bind."""
        if path not in self._links:
            self._links[path] = self._resolve(path, self.header(path)) if path in self.files else []
        return self._links[path]

    def resolver(self, path: str) -> Resolver:
        ecosystem = ecosystem_of(path)
        if ecosystem not in self._resolvers:
            self._resolvers[ecosystem] = _resolver_class(ecosystem)(self._layout)
        return self._resolvers[ecosystem]

    def _resolve(self, path: str, header: Header) -> list[Link]:
        imports = [each for each in header.imports if len(each.module) <= MAX_IMPORT_LENGTH]
        return [link for link in self.resolver(path).links(path, imports) if link.target != path]

    def _link_files(self) -> None:
        """Fill `files`, reusing the stored links of each file whose imports still lead to the same places."""
        stored = self.index.cache.get("links", [self._links_key]).get(self._links_key)
        stored_paths, stored_settings, known = json.loads(stored or "[null, {}, {}]")
        new = [path for path in self.ids if path not in known and is_parsed(path)]
        gone = [path for path in known if path not in self.ids]
        by_ecosystem = _by_ecosystem([*(path for path in known if path in self.ids), *new])
        added_or_gone = _by_ecosystem([*new, *gone])
        paths = _digest(self.ids)
        settings = {
            each.name: _digest(_resolver_class(each).settings_versions(self._layout)) for each in by_ecosystem
        }
        for ecosystem, own in by_ecosystem.items():
            if stored_settings.get(ecosystem.name) == settings[ecosystem.name]:
                unchanged = [path for path in own if path in known and known[path][0] == self.ids[path]]
                files = {path: File._make(known[path]) for path in unchanged}
                if stored_paths != paths:
                    words = _resolver_class(ecosystem).words_leading_to(added_or_gone.get(ecosystem, []))
                    files = _importing_none_of(words, files)
                self.files |= files
        stale = {
            path: self.blob(path)
            for own in by_ecosystem.values()
            for path in own
            if path not in self.files and path not in self.index.sources.links
        }
        headers = self.index.headers(list(stale.values()))
        self.files |= {path: self._linked(path, headers[blob]) for path, blob in stale.items()}
        self.files = dict(sorted(self.files.items()))  # The same tree must always give the same explanations.
        is_current = not stale and stored_paths == paths
        if is_current or (
            stored and (len(stale) + len(gone) + 1) * _FILES_STORED_FOR_ONE_LINKED < len(known)
        ):
            return
        kept = {
            path: file for path, file in self.files.items() if stale.get(path) not in self.index.provisional
        }
        self.index.cache.put({"links": {self._links_key: json.dumps([paths, settings, kept]).encode()}})
        self.index.cache.trim(len(self.files), lambda: {self.blob(path).key for path in self.files})

    @property
    def _links_key(self) -> str:
        """Work trees share the parsed facts, but each has its own links."""
        return os.fsencode(self.repo.root).hex()

    def _linked(self, path: str, header: Header) -> File:
        links: dict[str, list[str]] = {}
        for kind, target in dict.fromkeys((link.kind, link.target) for link in self._resolve(path, header)):
            links.setdefault(kind, []).append(target)
        modules = " ".join(each.module for each in header.imports)
        return File(
            self.ids[path],
            links,
            header.symbol_count,
            header.degraded,
            header.cut_off,
            self.resolver(path).is_test(path, header),
            header.computes_imports,
            any(name in modules for name in rules_for(path).process_modules),
            " ".join(str(part) for each in header.imports for part in each),
        )


def _by_ecosystem(paths: list[str]) -> dict[Ecosystem, list[str]]:
    by_suffix: dict[str, list[str]] = {}
    for path in paths:
        by_suffix.setdefault(path.rpartition(".")[2], []).append(path)
    groups: dict[Ecosystem, list[str]] = {}
    for alike in by_suffix.values():
        groups.setdefault(ecosystem_of(alike[0]), []).extend(alike)
    return groups


def _importing_none_of(words: set[str] | None, files: dict[str, File]) -> dict[str, File]:
    """Return the files whose imports are known to hold none of these words."""
    if words is None or len(words) > _MAX_WORDS_SOUGHT or not words:
        return {}
    sought = re.compile("|".join(map(re.escape, words)))
    return {path: file for path, file in files.items() if not sought.search(file.imports)}


def rules_for(path: str) -> type[Resolver]:
    """Return the resolver class of a file's language. Its attributes say how a change spreads."""
    return _resolver_class(ecosystem_of(path))


@cache
def _resolver_class(ecosystem: Ecosystem) -> type[Resolver]:
    return ecosystem.load_class(ecosystem.resolver) if ecosystem.resolver else Resolver


def _digest(words: Iterable[str]) -> str:
    return hashlib.sha256(os.fsencode("\0".join(sorted(words)))).hexdigest()


@contextmanager
def open_graph(
    repo: Repository,
    tree: str | None = None,
    progress: Progress | None = None,
    deleted: dict[str, str] | None = None,
) -> Iterator[CodeGraph]:
    """Open the graph of a Git tree, or of the work tree for None. `deleted` maps paths to their last blob ids."""
    with closing(Cache(repo.state_dir)) as cache:
        parser = FileParser()
        if tree:
            parser.worker.warm_up()  # A snapshot nearly always holds something new to parse.
        sources = Sources.of(repo, tree)
        gone = {**sources.deleted, **(deleted or {})}
        sources.ids.update(gone)
        yield CodeGraph(Index(sources, cache, parser, progress or (lambda message: None)), frozenset(gone))
