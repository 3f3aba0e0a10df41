"""The code tree ids of many commits at once.

`own_files.code_tree` takes two processes for each, and writes to the repository; this takes two in all, and only reads.
"""

import hashlib
import os
import stat
from collections.abc import Sequence
from functools import partial

from keepcoding.gates.own_files import FOLDER_MODE, GRAPH_FOLDER, Folder, without_own_files
from keepcoding.git.repository import FILE_MODE, Entry, Repository


def code_tree_ids(repo: Repository, commits: Sequence[str]) -> dict[str, str]:
    algorithm = "sha256" if commits and len(commits[0]) == 64 else "sha1"
    width = hashlib.new(algorithm).digest_size
    found = repo.blobs(f"{commit}^{{tree}}" for commit in commits)
    roots = {name.partition("^")[0]: _parse(content, width) for name, content in found.items()}
    graph_ids = {commit: root[GRAPH_FOLDER].oid for commit, root in roots.items() if GRAPH_FOLDER in root}
    contents = repo.blobs(graph_ids.values())
    graphs = {commit: _parse(contents.get(oid, b""), width) for commit, oid in graph_ids.items()}
    id_of = partial(_hash, algorithm)
    return {commit: without_own_files(root, graphs.get(commit, {}), id_of) for commit, root in roots.items()}


def _parse(content: bytes, width: int) -> Folder:
    folder, position = {}, 0
    while position < len(content):
        end = content.index(b"\0", position)
        written_mode, _, name = os.fsdecode(content[position:end]).partition(" ")
        mode, position = _as_git_lists(int(written_mode, 8)), end + 1 + width
        folder[f"{name}/" if mode == FOLDER_MODE else name] = Entry(mode, content[end + 1 : position].hex())
    return folder


def _as_git_lists(mode: int) -> str:
    """Old repositories hold modes such as 100664."""
    if stat.S_ISREG(mode):
        return "100755" if mode & stat.S_IXUSR else FILE_MODE
    return f"{stat.S_IFMT(mode):06o}"


def _hash(algorithm: str, folder: Folder) -> str:
    content = b"".join(
        os.fsencode(f"{mode.lstrip('0')} {name.rstrip('/')}\0") + bytes.fromhex(oid)
        for name, (mode, oid) in folder.items()
    )
    return hashlib.new(algorithm, b"tree %d\0%s" % (len(content), content)).hexdigest()
