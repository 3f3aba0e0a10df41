"""Compare a tree with the short ids that a receipt has for its files.

After a rebase or a squash, and in a shallow clone, the tree that a receipt cites is no longer there to diff.
"""

import re
from collections.abc import Collection, Mapping

from keepcoding.domain.receipt import SHORT_ID_LENGTH
from keepcoding.domain.text import storable
from keepcoding.git.repository import FILE_MODE, FOLDER_MODE, Repository

_MAX_PATHS_NAMED = 100
_PLAIN_PATH = re.compile(r"\w[\w.-]*(/\w[\w.-]*)*", re.ASCII)


def short_blob_ids(repo: Repository, tree: str, paths: Collection[str]) -> dict[str, str]:
    """Return the short id of each of these files that the tree has."""
    are_few_and_plain = len(paths) <= _MAX_PATHS_NAMED and all(map(_PLAIN_PATH.fullmatch, paths))
    entries = repo.entries(tree, *(paths if are_few_and_plain else ())) if paths else {}
    found = {**entries, **{storable(path): entry for path, entry in entries.items() if not path.isascii()}}
    return {path: _short_id(*found[path]) for path in map(storable, paths) if path in found}


def differences(repo: Repository, outlined: Mapping[str, str], tree: str) -> list[str]:
    """List the paths where `tree` differs from the outline in a receipt of format 1.

    An outline maps files, and folders with a final slash, to short ids. A folder is listed if its old content is gone.
    """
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
        folders[parent][path] = _short_id(mode, oid)
    return folders


def _short_id(mode: str, oid: str) -> str:
    short = oid[:SHORT_ID_LENGTH]
    return short if mode in (FILE_MODE, FOLDER_MODE) else f"{short} {mode}"
