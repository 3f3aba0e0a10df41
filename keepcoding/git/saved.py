"""Keep the user's uncommitted files in Git's object store, where no push can send the private ones.

`git push --mirror` sends every ref. So a ref of ours holds only tracked files. A second commit holds everything:
no ref points to it, and a pack that is marked `.keep` protects it from garbage collection.
"""

import os
import shlex
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from keepcoding.git.raw_files import filtered_paths, raw_entries
from keepcoding.git.repository import Entry, Repository
from keepcoding.git.snapshots import edit_tree, wrap_in_commit
from keepcoding.system.files import write_atomically

OUR_REFS = "refs/keep-coding/"
SAVED = f"{OUR_REFS}saved/"
_TRAILER = "Private-Commit"


class Saved(NamedTuple):
    ref: str  # deleting it lets Git drop all that was saved
    revision: str  # the ref, or else the private commit

    def __str__(self) -> str:
        return self.ref if self.ref == self.revision else f"commit {self.revision[:12]} (kept by {self.ref})"

    def recover_command(self, *paths: str) -> str:
        pathspecs = [f":(top,literal){path}" for path in paths]
        return shlex.join(["git", "restore", f"--source={self.revision}", "--", *pathspecs])


def save_files(
    repo: Repository, name: str, paths: Iterable[str], message: str, secret: Collection[str] = ()
) -> Saved:
    """Save these files and folders exactly as they are in the work tree."""
    return save_entries(repo, name, raw_entries(repo, paths), message, secret)


def save_entries(
    repo: Repository,
    name: str,
    entries: Mapping[str, Entry | None],
    message: str,
    secret: Collection[str] = (),
) -> Saved:
    """Save HEAD with these entries on top, under a ref that only the user deletes."""
    head = repo.head()
    head_tree = repo.tree_of(head)
    tree = edit_tree(repo, head_tree, entries)
    ref = f"{SAVED}{name}-{tree[:8]}"
    if repo.resolve(ref):
        return Saved(ref, full_revision(repo, ref))
    # A filter may be there to keep content out of Git, by encrypting it or by stripping it.
    shareable = (entries.keys() & repo.entries(head_tree).keys()) - {*secret, *filtered_paths(repo)}
    public = edit_tree(repo, head_tree, {path: entries[path] for path in shareable})
    return Saved(ref, set_ref(repo, ref, head, public, tree, message))


def set_ref(
    repo: Repository,
    ref: str,
    parent: str | None,
    public_tree: str,
    private_tree: str,
    message: str,
    more_objects: Collection[str] = (),
) -> str:
    """Point a ref at `public_tree`, keep the rest for as long, and return a revision of `private_tree`."""
    private = wrap_in_commit(repo, private_tree, parent, message)
    if public_tree == private_tree and not more_objects:
        repo.run("update-ref", ref, private)
        return ref
    public = wrap_in_commit(repo, public_tree, parent, f"{message}\n\n{_TRAILER}: {private}")
    repo.run("update-ref", ref, public)
    packs = repo.common_dir / "objects" / "pack"
    wanted = "".join(f"{line}\n" for line in (private, *more_objects, *([f"^{parent}"] if parent else [])))
    pack = repo.text("pack-objects", "--revs", "-q", "--window=0", str(packs / "pack"), stdin=wanted.encode())
    write_atomically(packs / f"pack-{pack}.keep", os.fsencode(f"{ref} {public}"))
    release_unused_packs(repo)
    return private


def full_revision(repo: Repository, ref: str) -> str:
    """Return the revision that holds all of what a ref of ours keeps."""
    trailer = f"--format=%(trailers:key={_TRAILER},valueonly)"
    return repo.text("log", "-1", "--no-show-signature", trailer, ref, "--").strip() or ref


def release_unused_packs(repo: Repository) -> None:
    """Let garbage collection have each pack of ours whose ref is gone."""
    for mark in (repo.common_dir / "objects" / "pack").glob("*.keep"):
        ref, _, commit = os.fsdecode(mark.read_bytes()).partition(" ")
        if ref.startswith(OUR_REFS) and repo.resolve(ref) != commit:
            mark.unlink(missing_ok=True)
