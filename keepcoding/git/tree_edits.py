"""Edit a tree by rewriting only the folders on the way to the edited paths, so that its size does not matter."""

import os
import re
from collections.abc import Mapping

from keepcoding.domain.paths import folders_above, join
from keepcoding.git.repository import FOLDER_MODE, Entry, Repository
from keepcoding.git.tree import Folder, hash_folder, tree_object

_MAX_FOLDERS_NAMED = 50
# Git's index passes over these too.
_INVALID_PATH = re.compile(r"(^|/)(\.{0,2}|\.git[. ]*|git~1)(/|\Z)", re.IGNORECASE)


class TreeEdit:
    """An entry of None removes its path. A file replaces a folder of the same name, and the other way round."""

    def __init__(self, repo: Repository, tree: str, entries: Mapping[str, Entry | None]) -> None:
        self._repo = repo
        edits = {path: entry for path, entry in entries.items() if not _INVALID_PATH.search(path)}
        self._folders: dict[str, Folder] = {"": {}}
        self._folders |= {folder: {} for path in edits for folder in folders_above(path)}
        self._read(tree)
        self._files = {path for path, entry in edits.items() if entry}
        for path, entry in edits.items():
            folder, _, name = path.rpartition("/")
            self._folders[folder].pop(name, None)
            if entry:
                self._folders[folder].pop(f"{name}/", None)
                self._folders[folder][name] = entry

    def write(self) -> str:
        objects = {}
        for path in sorted(self._folders, key=len, reverse=True):
            folder = dict(sorted(self._folders[path].items(), key=lambda item: os.fsencode(item[0])))
            objects[path] = tree_object(folder)
            if path and path not in self._files:
                parent, _, name = path.rpartition("/")
                self._folders[parent].pop(f"{name}/", None)
                if folder:
                    self._folders[parent].pop(name, None)
                    oid = hash_folder(self._repo, folder, write=False)
                    self._folders[parent][f"{name}/"] = Entry(FOLDER_MODE, oid)
        return self._repo.write_blobs(objects, kind="tree")[""]

    def _read(self, tree: str) -> None:
        # With a final slash, Git lists what a folder holds.
        named = [join(".", folder) + "/" for folder in self._folders]
        which = ("--", *named) if len(named) <= _MAX_FOLDERS_NAMED else ("-r",)
        for record in self._repo.fields("ls-tree", "-t", "-z", tree, *which):
            summary, _, path = record.partition("\t")
            folder, _, name = path.rpartition("/")
            if folder in self._folders:
                mode, _, oid = summary.split()
                self._folders[folder][f"{name}/" if mode == FOLDER_MODE else name] = Entry(mode, oid)
