"""Read work tree files exactly as they are. A snapshot holds only what the user's clean filters let through."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from keepcoding.git.repository import FILE_MODE, SYMLINK_MODE, Entry, Repository

_EXECUTABLE_MODE = "100755"
_PATHS_PER_CALL = 100


def raw_entries(repo: Repository, paths: Iterable[str]) -> dict[str, Entry | None]:
    """Store the files at or below these paths as blobs. A path that is absent gets None."""
    entries: dict[str, Entry | None] = {}
    files = []
    for path in (each for top in paths for each in _files_at(repo.root, top.rstrip("/"))):
        if (repo.root / path).is_symlink():
            entries[path] = Entry(SYMLINK_MODE, repo.write_blob(os.fsencode(os.readlink(repo.root / path))))
        elif (repo.root / path).is_file():
            files.append(path)
        else:
            entries[path] = None
    for start in range(0, len(files), _PATHS_PER_CALL):
        batch = files[start : start + _PATHS_PER_CALL]
        oids = repo.text("hash-object", "-w", "--no-filters", "--", *batch).split()
        for path, oid in zip(batch, oids, strict=True):
            is_executable = (repo.root / path).stat().st_mode & 0o100
            entries[path] = Entry(_EXECUTABLE_MODE if is_executable else FILE_MODE, oid)
    return entries


def filtered_paths(repo: Repository) -> list[str]:
    """Return the files that have a clean filter, except those of Git LFS, which keeps their content itself."""
    keys = repo.attempt(
        "config", "-z", "--name-only", "--get-regexp", r"^filter\..*\.(clean|process)$"
    ).stdout
    names = {key.partition(".")[2].rpartition(".")[0] for key in os.fsdecode(keys).split("\0")} - {"", "lfs"}
    if not names:
        return []
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    pathspecs = [f":(attr:filter={name})" for name in names]
    return repo.fields(*listing, "--", *pathspecs, env={"GIT_LITERAL_PATHSPECS": "0"})


def hidden_by_filters(repo: Repository, among: Collection[str] | None = None) -> dict[str, Entry]:
    """Store and return each file of which a clean filter hides some part, such as a notebook's output."""
    paths = [path for path in filtered_paths(repo) if among is None or path in among]
    return {
        path: entry
        for path, entry in raw_entries(repo, paths).items()
        if entry and entry.mode != SYMLINK_MODE and entry.oid != repo.text("hash-object", "--", path)
    }


def _files_at(root: Path, path: str) -> Iterator[str]:
    if (root / path).is_symlink() or not (root / path).is_dir():
        yield path
        return
    for name in os.listdir(root / path):
        if name != ".git":
            yield from _files_at(root, f"{path}/{name}")
