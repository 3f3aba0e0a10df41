"""The files of one Git tree, read on demand."""

from collections.abc import Iterable
from functools import cached_property

from keepcoding.domain.text import decode
from keepcoding.git.repository import Entry, Repository
from keepcoding.git.stored_files import StoredFiles

_MAX_BYTES = 2_000_000


class Tree:
    def __init__(self, repo: Repository, tree: str) -> None:
        self.repo = repo
        self.tree = tree
        self._texts: dict[str, str] = {}

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return self.repo.entries(self.tree)

    @cached_property
    def folders(self) -> set[str]:
        folders = {""}
        for path in self.entries:
            while (path := path.rpartition("/")[0]) not in folders:
                folders.add(path)
        return folders

    def holds(self, path: str) -> bool:
        return path in self.entries or path in self.folders

    def text(self, path: str) -> str:
        """Empty for a file that is missing, or too large to be a test or a setting."""
        return self.texts([path])[path]

    def texts(self, paths: Iterable[str]) -> dict[str, str]:
        """Read many files in one go."""
        wanted = list(paths)
        unread = {
            path: self.entries[path].oid
            for path in wanted
            if path in self.entries and path not in self._texts
        }
        stored = StoredFiles(self.repo, unread, _MAX_BYTES)
        self._texts |= {path: decode(stored.get(path, b"")) for path in unread}
        return {path: self._texts.get(path, "") for path in wanted}

    def ending_in(self, tail: str) -> str | None:
        """A runner may name files from a folder of its own choosing."""
        if tail in self.entries:
            return tail
        return next((path for path in self._by_name.get(_name(tail), ()) if path.endswith(f"/{tail}")), None)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in self.entries:
            by_name.setdefault(_name(path), []).append(path)
        return by_name


def _name(path: str) -> str:
    return path.rpartition("/")[2]
