"""The files of one tree and the links between them. Symbols are looked up file by file, when needed."""

import hashlib
import importlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from typing import NamedTuple

from keepcoding.domain.paths import is_in_test_folder, is_inert, name_of
from keepcoding.ecosystems.paths import family_of, is_parsed, language_of
from keepcoding.git.repository import Repository
from keepcoding.semantic.cache import Cache
from keepcoding.semantic.facts import Header, Outline
from keepcoding.semantic.index import Blob, Index, Progress
from keepcoding.semantic.parsing import Worker
from keepcoding.semantic.readers import readers_of
from keepcoding.semantic.resolution import pytest_settings
from keepcoding.semantic.resolution.c import compilation_databases
from keepcoding.semantic.resolution.python import words_leading_to
from keepcoding.semantic.resolution.resolver import LONGEST_PATH, Layout, Link, Resolver
from keepcoding.semantic.sources import Sources

_RESOLVERS = {
    "python": "PythonResolver",
    "javascript": "JavaScriptResolver",
    "c": "CResolver",
    "go": "GoResolver",
    "rust": "RustResolver",
}
_READ_BY_RESOLVERS = (".json", "go.mod", "Cargo.toml")  # a tsconfig may extend a file of any name
_STARTS_PROGRAMS = re.compile(r"subprocess|pexpect|child_process|execa|os/exec|process::Command|assert_cmd")
_MAX_WORDS_SOUGHT = 50


class File(NamedTuple):
    """What is kept of each source file between commands, so that an edit links only that file again."""

    blob_id: str
    links: dict[str, list[str]]  # kind -> targets
    symbol_count: int
    degraded: str
    cut_off: bool
    is_test: bool
    computes_imports: bool
    starts_programs: bool


class Graph:
    def __init__(self, index: Index, deleted: frozenset[str]) -> None:
        """Deleted files are still linked to, since their importers are just who must be found."""
        self.index = index
        self.repo = index.sources.repo
        self.deleted = deleted
        self.ids = index.sources.ids
        self.files: dict[str, File] = {}
        self._layout = Layout(self.ids, index.sources.texts, self.repo.root)
        self._resolvers: dict[str, Resolver] = {}
        self._outlines: dict[str, Outline] = {}
        self._links: dict[str, list[Link]] = {}
        self._searched_for: set[str] = set()
        self._link_files()

    @property
    def paths(self) -> list[str]:
        return [path for path in self.ids if path not in self.deleted]

    @cached_property
    def dependants(self) -> dict[str, dict[str, str]]:
        """For each file, the files that depend on it directly, and how."""
        dependants: dict[str, dict[str, str]] = {}
        for path, file in self.files.items():
            for kind, targets in file.links.items():
                for target in targets:
                    used, user = (path, target) if kind == "extends" else (target, path)
                    dependants.setdefault(used, {}).setdefault(user, kind)
        return dependants

    def link_readers(self, paths: Iterable[str]) -> None:
        """Add to `dependants` the code that names any prose among these. It takes a search, so it is asked for."""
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
        """A file's links with the names that they bind."""
        if path not in self._links:
            self._links[path] = self._resolve(path, self.header(path)) if path in self.files else []
        return self._links[path]

    def _resolve(self, path: str, header: Header) -> list[Link]:
        family = family_of(path) or ""
        if family not in self._resolvers:
            module = importlib.import_module(f"keepcoding.semantic.resolution.{family}")
            self._resolvers[family] = getattr(module, _RESOLVERS[family])(self._layout)
        imports = [each for each in header.imports if len(each.module) <= LONGEST_PATH]
        return [link for link in self._resolvers[family].links(path, imports) if link.target != path]

    def _link_files(self) -> None:
        layout = self._layout_digest()
        pytest = [self.ids.get(path) for path in pytest_settings.FILES]
        stored = self.index.cache.get("links", [self._links_key]).get(self._links_key)
        stored_layout, stored_pytest, known = json.loads(stored) if stored else (None, None, {})
        if stored_pytest == pytest:
            self.files = {path: File(*row) for path, row in known.items() if row[0] == self.ids.get(path)}
        if self.files and stored_layout != layout:
            self.files = self._undisturbed(known)
        stale = {
            path: self.blob(path)
            for path in self.ids
            if path not in self.files and is_parsed(path) and path not in self.index.sources.links
        }
        if not stale and stored_layout == layout:
            return
        headers = self.index.headers(list(stale.values()))
        for path, blob in stale.items():
            self.files[path] = self._linked(path, headers[blob])
        self.files = dict(sorted(self.files.items()))  # the same tree always gives the same chains
        lasting = {
            path: file for path, file in self.files.items() if stale.get(path) not in self.index.provisional
        }
        self.index.cache.put({"links": {self._links_key: json.dumps([layout, pytest, lasting]).encode()}})
        self.index.cache.trim(len(self.files), lambda: {self.blob(path).key for path in self.files})

    def _undisturbed(self, known: Iterable[str]) -> dict[str, File]:
        """After files came or went, the links that still hold. Only Python's can be told cheaply."""
        before, now = (
            {path for path in paths if language_of(path) == "python"} for paths in (known, self.ids)
        )
        words = words_leading_to(before ^ now)
        if words is None or len(words) > _MAX_WORDS_SOUGHT:
            return {}
        keys = {path: self.blob(path).key for path in self.files if path in now}
        headers = self.index.cache.get("headers", set(keys.values()))
        sought = re.compile(b"|".join(re.escape(json.dumps(word)[1:-1].encode()) for word in words))
        return {
            path: self.files[path]
            for path, key in keys.items()
            if key in headers and not sought.search(headers[key])
        }

    @property
    def _links_key(self) -> str:
        """Work trees share the facts, but each has links of its own."""
        return os.fsencode(self.repo.root).hex()

    def _linked(self, path: str, header: Header) -> File:
        links: dict[str, list[str]] = {}
        for kind, target in dict.fromkeys((link.kind, link.target) for link in self._resolve(path, header)):
            links.setdefault(kind, []).append(target)
        modules = " ".join(each.module for each in header.imports)
        is_test = header.has_tests or self._layout.is_named_as_test(path)
        if name_of(path) == "tests.py" and not is_in_test_folder(path):  # it may well be library code
            is_test = "test" in modules
        return File(
            self.ids[path],
            links,
            header.symbol_count,
            header.degraded,
            header.cut_off,
            is_test,
            header.computes_imports,
            bool(_STARTS_PROGRAMS.search(modules)),
        )

    def _layout_digest(self) -> str:
        """All that can change where an unchanged file's imports lead."""
        configuration = [path + self.ids[path] for path in self.ids if path.endswith(_READ_BY_RESOLVERS)]
        databases = [f"{path} {path.stat().st_mtime_ns}" for path in compilation_databases(self.repo.root)]
        text = "\0".join([*sorted(self.ids), *sorted(configuration), *databases])
        return hashlib.sha256(os.fsencode(text)).hexdigest()


@contextmanager
def open_graph(
    repo: Repository,
    tree: str | None = None,
    progress: Progress | None = None,
    deleted: dict[str, str] | None = None,
) -> Iterator[Graph]:
    """The graph of a Git tree, or of the work tree for None. `deleted` maps paths to their last blob ids."""
    with closing(Cache(repo.state_dir)) as cache, closing(Worker()) as worker:
        if tree:
            worker.warm_up()  # a snapshot nearly always holds something new
        sources = Sources.of(repo, tree)
        gone = {**sources.deleted, **(deleted or {})}
        sources.ids.update(gone)
        yield Graph(Index(sources, cache, worker, progress or (lambda message: None)), frozenset(gone))
