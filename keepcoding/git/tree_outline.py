"""Summarise a tree in a few entries, so that we can say later where another tree differs from it.

After a rebase or a squash, and in a shallow clone, the tree that a receipt cites is no longer there to diff.
"""

from collections.abc import Iterable, Mapping

from keepcoding.domain.text import storable
from keepcoding.git.repository import FILE_MODE, FOLDER_MODE, Repository

MAX_ENTRIES = 100
_MAX_AT_ROOT = 1000
_ID_LENGTH = 12


def outline(repo: Repository, tree: str, changed_files: Iterable[str] = ()) -> dict[str, str]:
    """Map paths to short object ids. A folder that does not fit is one entry, ending in a slash.

    The folders of `changed_files` are expanded first, because the others are likely to survive in the history.
    """
    folders = _folders(repo, tree)
    entries = dict(folders[""])
    if len(entries) > _MAX_AT_ROOT:
        return {}
    ancestors = {path[: at + 1] for path in changed_files for at, letter in enumerate(path) if letter == "/"}
    by_priority = [*sorted(ancestors), *sorted(folders, key=lambda folder: folder.count("/"))]
    for folder in by_priority:
        if folder in entries and len(entries) + len(folders[folder]) - 1 <= MAX_ENTRIES:
            del entries[folder]
            entries.update(folders[folder])
    return dict(sorted(entries.items()))


def differences(repo: Repository, outlined: Mapping[str, str], tree: str) -> list[str]:
    """List the paths where `tree` differs from the outline. A folder is listed if its old content is gone."""
    folders = _folders(repo, tree)
    expanded = {path[: at + 1] for path in outlined for at, letter in enumerate(path[:-1]) if letter == "/"}
    now = {path: short for folder in {"", *expanded} for path, short in folders.get(folder, {}).items()}
    differing = []
    for path in sorted((outlined.keys() | now.keys()) - expanded):
        if outlined.get(path) != now.get(path):
            differing += _changed_paths(repo, path, outlined.get(path), now.get(path))
    return differing


def _changed_paths(repo: Repository, path: str, before: str | None, after: str | None) -> list[str]:
    if not path.endswith("/"):
        return [path]
    old, new = (repo.resolve(f"{short}^{{tree}}") if short else repo.empty_tree for short in (before, after))
    return [path + storable(change.path) for change in repo.changes(old, new)] if old and new else [path]


def _folders(repo: Repository, tree: str) -> dict[str, dict[str, str]]:
    folders: dict[str, dict[str, str]] = {"": {}}
    for name, (mode, oid) in repo.entries(tree, folders=True).items():
        path = storable(name)
        parent = path[: path.rfind("/", 0, -1) + 1]
        if mode == FOLDER_MODE:
            folders[path] = {}
        short = oid[:_ID_LENGTH]
        folders[parent][path] = short if mode in (FILE_MODE, FOLDER_MODE) else f"{short} {mode}"
    return folders
