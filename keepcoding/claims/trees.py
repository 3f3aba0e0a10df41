"""Read the graph from a Git tree."""

from __future__ import annotations

import os

from keepcoding.claims import evidence, storage
from keepcoding.claims.evidence import UnusableEvidenceError
from keepcoding.claims.findings import ClaimsError
from keepcoding.claims.home import EVERY_FOLDER, FILES, PARTS, home_among
from keepcoding.claims.parts import is_part
from keepcoding.git.repository import Entry
from keepcoding.git.stored_files import StoredFiles

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping

    from keepcoding.git.repository import Repository


class GraphInTree:
    """`entries` has every file of the graph, by its path within the home."""

    def __init__(self, repo: Repository, everything: Mapping[str, Entry]) -> None:
        self._repo = repo
        self.home = home_among(everything.__contains__)
        start = len(self.home.prefix)
        self.entries = {path[start:]: entry for path, entry in everything.items() if self.home.owns(path)}

    @classmethod
    def at(cls, repo: Repository, tree: str) -> GraphInTree:
        return cls(repo, repo.entries(tree, *EVERY_FOLDER))

    @classmethod
    def committed(cls, repo: Repository) -> GraphInTree:
        """Return the graph at HEAD. It is empty only before the first commit, and never because Git failed."""
        unborn = repo.attempt("rev-parse", "--quiet", "--verify", "HEAD").returncode == 1
        return cls(repo, {}) if unborn else cls.at(repo, "HEAD")

    @classmethod
    def staged(cls, repo: Repository) -> GraphInTree:
        """Return the graph in the index that Git is about to commit."""
        entries = {}
        for field in repo.fields("ls-files", "--stage", "-z", "--", *EVERY_FOLDER, env=hook_index()):
            summary, _, path = field.partition("\t")
            mode, oid, stage = summary.split()
            if stage == "0":
                entries[path] = Entry(mode, oid)
        return cls(repo, entries)

    def read(self, paths: Iterable[str], max_bytes: int = storage.MAX_BYTES) -> StoredFiles:
        """Read the regular files among `paths`, except those that are too large."""
        oids = {path: self.entries[path].oid for path in paths if self._is_regular(path)}
        found = StoredFiles(self._repo, oids, max_bytes)
        if found.lost:
            message = f"Git cannot read its copy of {self.home.prefix}{found.lost[0]}."
            raise ClaimsError("GK004", message, "Run `git fsck`; a partial clone needs its remote.")
        return found

    def files(self) -> dict[str, bytes]:
        paths = FILES | {path: path for path in self.entries if is_part(path)}
        found = self.read(paths.values())
        in_parts = sum(size for path, size in found.sizes.items() if is_part(path))
        if found.too_large or in_parts > storage.MAX_BYTES:
            path = self.home.prefix + next(iter(found.too_large), PARTS)
            message = f"Git's copy of {path} is larger than the limit of {storage.MAX_BYTES:,} bytes."
            raise ClaimsError("GK004", message, "Restore an earlier version of it from Git.")
        return {key: found[path] for key, path in paths.items() if path in found}

    def evidence_reader(self, paths: Iterable[str]) -> Callable[[str], bytes]:
        """Return a function that reads any of `paths`."""
        found = self.read(paths, evidence.MAX_BYTES)

        def read(path: str) -> bytes:
            if path in found:
                return found[path]
            if path in found.too_large:
                raise UnusableEvidenceError("GK312", evidence.TOO_LARGE)
            if path in self.entries:
                raise UnusableEvidenceError("GK313", "is not a regular file")
            raise UnusableEvidenceError(
                "GK311", "is not among the files to commit: missing, unstaged or ignored"
            )

        return read

    def _is_regular(self, path: str) -> bool:
        return path in self.entries and self.entries[path].mode.startswith("100")


def hook_index() -> dict[str, str]:
    """Return the variable with which Git tells a hook which index it is about to commit."""
    index = os.environ.get("GIT_INDEX_FILE")
    return {"GIT_INDEX_FILE": os.path.abspath(index)} if index else {}


def blob_ids(repo: Repository, paths: Iterable[str]) -> dict[str, str]:
    """Return the ids that Git would give these files of the work tree. Missing files are left out."""
    ids, files = {}, []
    for path in paths:
        location = os.path.join(repo.root, path)
        if os.path.islink(location):
            target = os.fsencode(os.readlink(location))
            ids[path] = repo.text("hash-object", "--no-filters", "--stdin", stdin=target)
        elif os.path.isfile(location):
            files.append(path)
    for batch in in_batches(files):
        ids.update(zip(batch, repo.text("hash-object", "--", *batch).split(), strict=True))
    return ids


def in_batches(paths: list[str]) -> list[list[str]]:
    """Split the paths into batches that fit on one command line."""
    return [paths[start : start + 200] for start in range(0, len(paths), 200)]
