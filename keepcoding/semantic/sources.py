"""The files of a Git tree or of the work tree, each known by its blob id."""

import hashlib
import os
import stat
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from keepcoding.domain.paths import ALWAYS_IGNORED, OWN_FOLDER
from keepcoding.domain.text import decode
from keepcoding.ecosystems.registry import ECOSYSTEMS
from keepcoding.git.repository import SUBMODULE_MODE, SYMLINK_MODE, Entry, Repository
from keepcoding.semantic.limits import MAX_BYTES_PARSED, MAX_BYTES_SCANNED

# Marks the id of something with no source to read: a link, a submodule, a huge or unreadable file.
_OPAQUE = "!"


@dataclass
class Sources:
    repo: Repository
    tree: str | None  # None for the work tree
    ids: dict[str, str]  # path -> blob id
    on_disk: dict[str, str] = field(default_factory=dict)  # blob id -> path, for content that Git lacks
    links: set[str] = field(default_factory=set)  # symbolic links and submodules, which are never followed
    deleted: dict[str, str] = field(default_factory=dict)  # in Git's index, but no longer on disk

    @classmethod
    def of(cls, repo: Repository, tree: str | None) -> "Sources":
        sources = cls(repo, tree, {})
        if tree is None:
            sources._list_work_tree()
        else:
            sources._add(repo.entries(tree).items())
        return sources

    def read(self, ids: Iterable[str]) -> dict[str, bytes]:
        """Return contents by blob id. A file that is missing, or has changed since it was listed, is left out."""
        wanted = [each for each in ids if not each.startswith(_OPAQUE)]
        contents = self.repo.blobs(each for each in wanted if each not in self.on_disk)
        for each in (each for each in wanted if each in self.on_disk):
            data = self._from_disk(self.on_disk[each])
            if data is not None and _blob_id(data, len(each)) == each:
                contents[each] = data
        return contents

    def sizes(self, ids: Sequence[str]) -> dict[str, int]:
        stored = (each for each in ids if each not in self.on_disk and not each.startswith(_OPAQUE))
        sizes = self.repo.sizes(stored)
        for each in (each for each in ids if each in self.on_disk):
            path = self.repo.root / self.on_disk[each]
            sizes[each] = os.path.getsize(path) if os.path.isfile(path) else 0
        return sizes

    def texts(self, paths: list[str]) -> dict[str, str]:
        """Return the texts of small files, such as settings, by path."""
        sizes = self.sizes([self.ids[path] for path in paths])
        contents = self.read(each for each, size in sizes.items() if size <= MAX_BYTES_PARSED)
        return {path: decode(contents[self.ids[path]]) for path in paths if self.ids[path] in contents}

    def _add(self, entries: Iterable[tuple[str, Sequence[str]]]) -> None:
        """Each entry has a path, with its mode and its id."""
        for path, (mode, oid) in entries:
            if path.startswith(OWN_FOLDER):
                continue
            if mode in (SYMLINK_MODE, SUBMODULE_MODE):
                oid = _OPAQUE + oid
                self.links.add(path)
            self.ids[path] = oid

    def _list_work_tree(self) -> None:
        rows = (row.partition("\t") for row in self.repo.fields("ls-files", "-z", "--stage"))
        self._add((path, summary.split(" ")[:2]) for summary, _, path in rows)
        id_length = len(next(iter(self.ids.values()), "").lstrip(_OPAQUE)) or len(self.repo.empty_tree)
        generated = (folder for each in ECOSYSTEMS for folder in each.source.generated_folders.split())
        unwanted = [f"--exclude={pattern}" for pattern in (*ALWAYS_IGNORED, *generated)]
        differing = self.repo.fields(
            "ls-files", "-z", "--modified", "--others", "--exclude-standard", *unwanted
        )
        for path in (each.rstrip("/") for each in differing if not each.startswith(OWN_FOLDER)):
            self.links.discard(path)
            try:
                self._add_from_disk(path, id_length)
            except OSError:
                if path in self.ids:
                    self.deleted[path] = self.ids.pop(path)

    def _add_from_disk(self, path: str, id_length: int) -> None:
        status = os.lstat(self.repo.root / path)
        is_file = stat.S_ISREG(status.st_mode)
        data = self._from_disk(path) if is_file and status.st_size <= MAX_BYTES_SCANNED else None
        if data is not None:
            self.ids[path] = _blob_id(data, id_length)
            self.on_disk[self.ids[path]] = path
            return
        self.ids[path] = f"{_OPAQUE}{status.st_size}-{status.st_mtime_ns}"
        if not is_file:
            self.links.add(path)

    def _from_disk(self, path: str) -> bytes | None:
        try:
            with open(self.repo.root / path, "rb") as file:
                return file.read(MAX_BYTES_SCANNED + 1)
        except OSError:
            return None


def id_of(entry: Entry | None) -> str | None:
    if entry is None:
        return None
    return _OPAQUE + entry.oid if entry.mode in (SYMLINK_MODE, SUBMODULE_MODE) else entry.oid


def is_opaque(blob_id: str) -> bool:
    return blob_id.startswith(_OPAQUE)


def _blob_id(data: bytes, length: int) -> str:
    algorithm = "sha1" if length == 40 else "sha256"
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()
