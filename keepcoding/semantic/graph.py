"""The files of one tree and the links between them. Symbols are looked up file by file, when needed."""

import marshal
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache, cached_property
from typing import Any, NamedTuple

from keepcoding.domain.paths import is_inert
from keepcoding.ecosystems.base import Ecosystem
from keepcoding.ecosystems.parsing.facts import Header, Outline
from keepcoding.ecosystems.parsing.resolver import MAX_IMPORT_LENGTH, Layout, Link, Resolver
from keepcoding.ecosystems.paths import is_parsed
from keepcoding.ecosystems.registry import ECOSYSTEMS, ecosystem_of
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

    links: tuple[tuple[str, str], ...]  # the kind and the target of each
    symbol_count: int
    degraded: str
    cut_off: bool
    is_test: bool
    computes_imports: bool
    starts_programs: bool
    imports: str  # the words of all its imports; `_importing` needs this to be the last field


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
            for kind, target in file.links:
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
        # `marshal` reads this three times as fast as `json`, and a large repository has many rows.
        old_ids, old_settings, rows = marshal.loads(stored or marshal.dumps(({}, {}, {})))
        gone = old_ids.keys() - self.ids.keys()
        edited = [path for path, blob_id in self.ids.items() if old_ids.get(path) != blob_id]
        added_or_gone = [*gone, *(path for path in edited if path not in old_ids)]
        for path in (*gone, *edited):
            rows.pop(path, None)
        stale = {path for path in edited if is_parsed(path) and path not in self.index.sources.links}
        in_use = {*map(ecosystem_of, stale), *(each for each in ECOSYSTEMS if each.name in old_settings)}
        settings = {
            each.name: sorted(_resolver_class(each).settings_versions(self._layout)) for each in in_use
        }
        for each in in_use:
            if settings[each.name] != old_settings.get(each.name):
                stale.update(_importing(None, each, rows))
            elif added_or_gone:
                own = [path for path in added_or_gone if is_parsed(path) and ecosystem_of(path) is each]
                stale.update(_importing(_resolver_class(each).words_leading_to(own), each, rows))
        blobs = {path: self.blob(path) for path in stale}
        headers = self.index.headers(list(blobs.values()))
        rows |= {path: tuple(self._linked(path, headers[blob])) for path, blob in blobs.items()}
        # They are sorted, so that the same tree always gives the same explanations.
        self.files = {path: File._make(rows[path]) for path in sorted(rows)}
        changes = len(stale) + len(added_or_gone)
        if changes and changes * _FILES_STORED_FOR_ONE_LINKED >= len(old_ids):
            unsure = {path for path, blob in blobs.items() if blob in self.index.provisional}
            ids = {path: blob_id for path, blob_id in self.ids.items() if path not in unsure}
            kept = {path: row for path, row in rows.items() if path not in unsure}
            self.index.cache.put({"links": {self._links_key: marshal.dumps((ids, settings, kept), 4)}})
            self.index.cache.trim(len(self.files), lambda: {self.blob(path).key for path in self.files})

    @property
    def _links_key(self) -> str:
        """Work trees share the parsed facts, but each has its own links."""
        return os.fsencode(self.repo.root).hex()

    def _linked(self, path: str, header: Header) -> File:
        links = dict.fromkeys((link.kind, link.target) for link in self._resolve(path, header))
        modules = " ".join(each.module for each in header.imports)
        return File(
            tuple(links),
            header.symbol_count,
            header.degraded,
            header.cut_off,
            self.resolver(path).is_test(path, header),
            header.computes_imports,
            any(name in modules for name in rules_for(path).process_modules),
            " ".join(str(part) for each in header.imports for part in each),
        )


def _importing(words: set[str] | None, ecosystem: Ecosystem, rows: dict[str, Any]) -> list[str]:
    """Return an ecosystem's files whose imports may hold one of these words. With no words, that is all of them."""
    paths: Collection[str] = rows
    if words and len(words) <= _MAX_WORDS_SOUGHT:
        paths = {path for word in words for path, row in rows.items() if word in row[-1]}
    return [path for path in paths if ecosystem_of(path) is ecosystem]


def rules_for(path: str) -> type[Resolver]:
    """Return the resolver class of a file's language. Its attributes say how a change spreads."""
    return _resolver_class(ecosystem_of(path))


@cache
def _resolver_class(ecosystem: Ecosystem) -> type[Resolver]:
    return ecosystem.load_class(ecosystem.resolver) if ecosystem.resolver else Resolver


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
