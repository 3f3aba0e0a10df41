"""Merge one tree's changes into another, touching no work tree."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from keepcoding.git.repository import Entry, Repository
from keepcoding.git.snapshots import edit_tree
from keepcoding.system.scratch import scratch_folder

# Merges the files (base, ours, theirs) into `ours`, and says whether that went cleanly.
Driver = Callable[[str, str, str], bool]


class Merged(NamedTuple):
    tree: str
    conflicts: list[str]


def merge_trees(
    repo: Repository, base: str, ours: str, theirs: str, driver_for: Callable[[str], Driver | None]
) -> Merged:
    """`driver_for` may name a better way than line by line to merge a path."""
    our_changes = {change.path: change.new for change in repo.changes(base, ours)}
    entries: dict[str, Entry | None] = {}
    conflicts = []
    for path, old, new in repo.changes(base, theirs):
        mine = our_changes.get(path, old)
        if mine in (old, new):
            entries[path] = new
        elif mine and new and (merged := merge_file(repo, old, mine, new, driver_for(path))):
            entries[path] = merged
        else:
            conflicts.append(path)
    tree = edit_tree(repo, ours, entries)
    # A file on one side where the other has a folder pushes that side out.
    conflicts += [change.path for change in repo.changes(ours, tree) if change.path not in entries]
    return Merged(tree, conflicts)


def merge_file(
    repo: Repository, old: Entry | None, ours: Entry, theirs: Entry, driver: Driver | None = None
) -> Entry | None:
    if not (ours.mode.startswith("100") and theirs.mode.startswith("100")):
        return None
    contents = repo.blobs(entry.oid for entry in (old, ours, theirs) if entry)
    with scratch_folder("merge") as folder:
        files = [str(folder / name) for name in ("base", "ours", "theirs")]
        base_file, our_file, their_file = files
        for file, entry in zip(files, (old, ours, theirs), strict=True):
            Path(file).write_bytes(contents.get(entry.oid, b"") if entry else b"")
        if driver:
            clean = driver(base_file, our_file, their_file)
        else:
            clean = repo.attempt("merge-file", our_file, base_file, their_file).returncode == 0
        mode = theirs.mode if old and old.mode == ours.mode else ours.mode
        return Entry(mode, repo.write_blob(Path(our_file).read_bytes())) if clean else None
