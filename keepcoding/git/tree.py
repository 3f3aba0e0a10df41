"""The files of one Git tree, read on demand."""

import copy
import hashlib
import os
import stat
from collections.abc import Iterable, Mapping
from functools import cached_property

from keepcoding.domain.paths import folders_above, is_inside, name_of, resolve
from keepcoding.domain.text import decode
from keepcoding.git.repository import FILE_MODE, FOLDER_MODE, Entry, Repository
from keepcoding.git.stored_files import StoredFiles

_MAX_BYTES = 2_000_000

# One level of a tree, in Git's order. The name of a subfolder ends in a slash.
Folder = dict[str, Entry]


class Tree:
    def __init__(self, repo: Repository, tree: str) -> None:
        self.repo = repo
        self.tree = tree
        self.folder = ""  # where this tree lies in the repository
        self.whole = self  # the tree of the whole repository
        self._texts: dict[str, str] = {}
        self._reported_from = ""
        self._subtrees: dict[str, Tree] = {}

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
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
        """Return a file's text, or "" if it is missing or too large to be a test or a settings file."""
        return self.texts([path])[path]

    def texts(self, paths: Iterable[str]) -> dict[str, str]:
        """Read several files with one Git process."""
        wanted = list(paths)
        unread = {
            path: self.entries[path].oid
            for path in wanted
            if path in self.entries and path not in self._texts
        }
        stored = StoredFiles(self.repo, unread, _MAX_BYTES)
        self._texts |= {path: decode(stored.get(path, b"")) for path in unread}
        return {path: self._texts.get(path, "") for path in wanted}

    def under(self, folder: str) -> "Tree":
        """Return the files in a folder, with their paths relative to it."""
        if folder and folder not in self._subtrees:
            part = self._subtrees[folder] = Tree(self.repo, f"{self.tree}:{folder}")
            part.folder, prefix = resolve(self.folder, folder), f"{folder}/"
            part.whole = self.whole
            inside = (path for path in self.entries if path.startswith(prefix))
            part.entries = {path.removeprefix(prefix): self.entries[path] for path in inside}
        return self._subtrees.get(folder, self)

    def holds_here_or_above(self, name: str) -> bool:
        folders = (self.folder, *folders_above(self.folder))
        return any(self.whole.holds(resolve(folder, name)) for folder in folders)

    def seen_from(self, folder: str) -> "Tree":
        """Return the same tree, in which `ending_in` looks first where a runner in `folder` would."""
        view = copy.copy(self)
        view.by_name = self.by_name
        view._reported_from = folder
        return view

    def ending_in(self, tail: str) -> str | None:
        """Find the file whose path ends in `tail`. Test runners report paths relative to varying folders."""
        folder = self._reported_from
        exact = [resolve(base, tail) for base in (folder, *folders_above(folder))]
        similar = [path for path in self.by_name.get(name_of(tail), ()) if path.endswith(f"/{tail}")]
        found = [path for path in (*exact, *similar) if path in self.entries]
        return min(found, key=lambda path: not is_inside(path, folder), default=None)

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in self.entries:
            by_name.setdefault(path.rpartition("/")[2], []).append(path)
        return by_name


def read_folders(repo: Repository, trees: Iterable[str]) -> dict[str, Folder]:
    """Return the top level of each tree or commit, with one Git process. Missing objects are left out."""
    id_bytes = hashlib.new(repo.hash_name).digest_size
    folders: dict[str, Folder] = {}
    for name, content in repo.blobs(f"{tree}^{{tree}}" for tree in trees).items():
        folder = folders[name.removesuffix("^{tree}")] = {}
        position = 0
        while position < len(content):
            end = content.index(b"\0", position)
            stored_mode, _, child = os.fsdecode(content[position:end]).partition(" ")
            mode, position = _canonical_mode(int(stored_mode, 8)), end + 1 + id_bytes
            folder[f"{child}/" if mode == FOLDER_MODE else child] = Entry(
                mode, content[end + 1 : position].hex()
            )
    return folders


def hash_folder(repo: Repository, folder: Folder, write: bool) -> str:
    """Return the id of the tree that holds `folder`. With `write`, also store that tree."""
    content = tree_object(folder)
    if write:
        repo.run("hash-object", "-t", "tree", "-w", "--literally", "--stdin", stdin=content)
    return hashlib.new(repo.hash_name, b"tree %d\0%s" % (len(content), content)).hexdigest()


def tree_object(folder: Folder) -> bytes:
    return b"".join(
        os.fsencode(f"{mode.lstrip('0')} {name.rstrip('/')}\0") + bytes.fromhex(oid)
        for name, (mode, oid) in folder.items()
    )


def _canonical_mode(mode: int) -> str:
    """Return the mode that Git lists. Old repositories store others, such as 100664."""
    if stat.S_ISREG(mode):
        return "100755" if mode & stat.S_IXUSR else FILE_MODE
    return f"{stat.S_IFMT(mode):06o}"
