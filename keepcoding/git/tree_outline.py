"""A few lines that describe a tree well enough to say later where another tree differs from it.

After a rebase or a squash, and in a shallow clone, the tree that a receipt cites is no longer there to diff.
"""

from collections.abc import Iterable, Mapping

from keepcoding.domain.text import storable
from keepcoding.git.repository import FILE_MODE, Repository

MAX_ENTRIES = 100
_MAX_AT_ROOT = 1000
_ID_LENGTH = 12
_FOLDER_MODE = "040000"


def outline(repo: Repository, tree: str, changed_files: Iterable[str] = ()) -> dict[str, str]:
    """Path -> short id. A folder that there is no room to open is one entry, ending in a slash.

    The folders of `changed_files` are opened first: the others are likely to survive in the history.
    """
    folders = _folders(repo, tree)
    entries = dict(folders[""])
    if len(entries) > _MAX_AT_ROOT:
        return {}
    on_the_way = {path[: at + 1] for path in changed_files for at, letter in enumerate(path) if letter == "/"}
    waiting = [*sorted(on_the_way), *sorted(folders, key=lambda folder: folder.count("/"))]
    for folder in waiting:
        if folder in entries and len(entries) + len(folders[folder]) - 1 <= MAX_ENTRIES:
            del entries[folder]
            entries.update(folders[folder])
    return dict(sorted(entries.items()))


def differences(repo: Repository, outlined: Mapping[str, str], tree: str) -> list[str]:
    """Where `tree` differs from the outlined one: files, or a folder if its earlier content is not here."""
    folders = _folders(repo, tree)
    opened = {path[: at + 1] for path in outlined for at, letter in enumerate(path[:-1]) if letter == "/"}
    now = {path: short for folder in {"", *opened} for path, short in folders.get(folder, {}).items()}
    differing = []
    for path in sorted((outlined.keys() | now.keys()) - opened):
        if outlined.get(path) != now.get(path):
            differing += _within(repo, path, outlined.get(path), now.get(path))
    return differing


def _within(repo: Repository, path: str, before: str | None, after: str | None) -> list[str]:
    if not path.endswith("/"):
        return [path]
    old, new = (repo.resolve(f"{short}^{{tree}}") if short else repo.empty_tree for short in (before, after))
    return [path + storable(change.path) for change in repo.changes(old, new)] if old and new else [path]


def _folders(repo: Repository, tree: str) -> dict[str, dict[str, str]]:
    folders: dict[str, dict[str, str]] = {"": {}}
    for field in repo.fields("ls-tree", "-r", "-t", "-z", tree):
        summary, _, path = storable(field).partition("\t")
        mode, _, oid = summary.split()
        parent = path[: path.rfind("/") + 1]
        if mode == _FOLDER_MODE:
            path += "/"
            folders[path] = {}
        short = oid[:_ID_LENGTH]
        folders[parent][path] = short if mode in (FILE_MODE, _FOLDER_MODE) else f"{short} {mode}"
    return folders
