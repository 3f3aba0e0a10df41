"""The code tree ids of many commits at once, as `own_files.code_tree` would give them one by one.

That takes two processes for each commit, and writes to the repository; this takes two in all, and only reads.
"""

import hashlib
import os
from collections.abc import Sequence

from keepcoding.claims.home import AT_ROOT, home_among
from keepcoding.domain.receipt import OWN_FOLDER
from keepcoding.system.git import Repository

# Name -> mode and binary id, in Git's order. A folder's name ends in a slash.
Tree = dict[str, tuple[int, bytes]]

_FOLDER_MODE = 0o40000


def code_tree_ids(repo: Repository, commits: Sequence[str]) -> dict[str, str]:
    algorithm = "sha256" if commits and len(commits[0]) == 64 else "sha1"
    width = hashlib.new(algorithm).digest_size
    found = repo.blobs(f"{commit}^{{tree}}" for commit in commits)
    roots = {name.partition("^")[0]: _parse(content, width) for name, content in found.items()}
    graphs = repo.blobs(root["graph/"][1].hex() for root in roots.values() if "graph/" in root)
    ids = {}
    for commit, root in roots.items():
        graph = _parse(graphs.get(root["graph/"][1].hex(), b""), width) if "graph/" in root else {}
        ids[commit] = _hash(_without_own_files(root, graph, algorithm), algorithm).hex()
    return ids


def _without_own_files(root: Tree, graph: Tree, algorithm: str) -> Tree:
    code = {name: entry for name, entry in root.items() if name.rstrip("/") != OWN_FOLDER.rstrip("/")}
    if home_among({f"graph/{name}" for name in graph}.__contains__) is not AT_ROOT:
        return code
    code = {name: entry for name, entry in code.items() if not AT_ROOT.owns(name)}
    if source := {name: entry for name, entry in graph.items() if not AT_ROOT.owns(f"graph/{name}")}:
        code["graph/"] = (_FOLDER_MODE, _hash(source, algorithm))
    else:
        del code["graph/"]
    return code


def _parse(content: bytes, width: int) -> Tree:
    tree, position = {}, 0
    while position < len(content):
        end = content.index(b"\0", position)
        mode, _, name = os.fsdecode(content[position:end]).partition(" ")
        position = end + 1 + width
        tree[name + "/" * (int(mode, 8) == _FOLDER_MODE)] = (int(mode, 8), content[end + 1 : position])
    return tree


def _hash(tree: Tree, algorithm: str) -> bytes:
    content = b"".join(
        os.fsencode(f"{mode:o} {name.rstrip('/')}\0") + oid for name, (mode, oid) in tree.items()
    )
    return hashlib.new(algorithm, b"tree %d\0%s" % (len(content), content)).digest()
