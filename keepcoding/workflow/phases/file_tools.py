"""Read the work tree for an agent that has no file tools of its own, and nothing but the work tree."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath, PureWindowsPath

from keepcoding.domain.errors import PrerequisiteError, RefusedError
from keepcoding.domain.text import decode, one_line
from keepcoding.git.repository import Repository
from keepcoding.git.snapshots import edit_tree, ignore_rules, snapshot

MAX_FILE_BYTES = 1024 * 1024
_OWN_FOLDER = ".keep-coding"


def is_hidden(path: str) -> bool:
    parts = path.lower().split("/")
    return ".git" in parts or parts[0] == _OWN_FOLDER


def list_paths(repo: Repository) -> list[str]:
    """Return every file that Git does not ignore."""
    paths = set(repo.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard"))
    return sorted(path for path in paths if not is_hidden(path) and os.path.lexists(repo.root / path))


def read_lines(repo: Repository, name: str) -> tuple[str, list[str]]:
    """Return the file's path from the root, and its lines."""
    path = PurePosixPath(name.replace("\\", "/"))
    if PureWindowsPath(name).anchor or ".." in path.parts or "\0" in name or is_hidden(path.as_posix()):
        raise _out_of_bounds(name, "is not a path within the work tree")
    real = Path(os.path.realpath(repo.root / path))
    if not real.is_relative_to(repo.root) or is_hidden(target := real.relative_to(repo.root).as_posix()):
        raise _out_of_bounds(name, "is a link that leaves the work tree")
    if not real.is_file():
        raise PrerequisiteError("no-such-file", f"`{one_line(name)}` is not a file.", "See `list_files`.")
    _, rule = ignore_rules(repo, [target]).get(target, ("", "!"))
    if not rule.startswith("!"):
        raise _out_of_bounds(name, "is ignored by Git, and such files often hold secrets")
    if real.stat().st_size > MAX_FILE_BYTES:
        message = f"`{one_line(name)}` is larger than the limit of {MAX_FILE_BYTES:,} bytes."
        raise RefusedError("too-large", message, "Read a smaller file.")
    lines = _lines_of(real)
    if lines is None:
        raise RefusedError("not-text", f"`{one_line(name)}` is not a text file.", "Read another file.")
    return path.as_posix(), lines


def search(repo: Repository, query: str, report: Callable[[str], None]) -> Iterator[tuple[str, int, str]]:
    """Yield the path, number and text of each line that holds `query`, in any letter case."""
    wanted = query.casefold()
    for count, name in enumerate(list_paths(repo), 1):
        if count % 2000 == 0:
            report(f"Searching · {count:,} files")
        path = repo.root / name
        try:
            is_plain = Path(os.path.realpath(path)) == path and path.is_file()
            lines = _lines_of(path) if is_plain and path.stat().st_size <= MAX_FILE_BYTES else None
        except OSError:
            continue
        for number, line in enumerate(lines or (), 1):
            if wanted in line.casefold():
                yield name, number, line


def uncommitted(repo: Repository) -> tuple[str, list[str]]:
    """Return the diff from the last commit, new files included, and the names of the untracked files."""
    base, tree = repo.tree_of(repo.head()), snapshot(repo)
    hidden = {change.path: change.old for change in repo.changes(base, tree) if is_hidden(change.path)}
    untracked = repo.fields("ls-files", "-z", "--others", "--exclude-standard")
    return repo.patch(base, edit_tree(repo, tree, hidden)), [
        path for path in untracked if not is_hidden(path)
    ]


def _lines_of(path: Path) -> list[str] | None:
    text = decode(path.read_bytes())
    if "\0" in text:
        return None
    return text.removesuffix("\n").split("\n") if text else []


def _out_of_bounds(name: str, cause: str) -> RefusedError:
    hint = "Give a path from the root, as `list_files` does: no `..`, `.git` or `.keep-coding`."
    return RefusedError("path-not-allowed", f"`{one_line(name)}` {cause}.", hint)
