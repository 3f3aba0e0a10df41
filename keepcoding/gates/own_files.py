"""The files that Keep Coding itself writes, and the code tree that leaves them out."""

import os
from collections.abc import Callable
from functools import partial

from keepcoding.claims.home import AT_ROOT, Home, home_among
from keepcoding.domain.paths import OWN_FOLDER
from keepcoding.git.repository import SUBMODULE_MODE, Entry, Repository

# One level of a Git tree, in Git's order. The name of a folder in it ends in a slash.
Folder = dict[str, Entry]

FOLDER_MODE = "040000"
GRAPH_FOLDER = "graph/"


def is_own(path: str, home: Home) -> bool:
    return path.startswith(OWN_FOLDER) or home.owns(path)


def code_tree(repo: Repository, tree: str) -> str:
    """The id that receipts and claims cite. It survives a rebase or a squash, which a commit id would not."""
    root = _listed(repo, tree)
    graph = _listed(repo, root[GRAPH_FOLDER].oid) if GRAPH_FOLDER in root else {}
    return without_own_files(root, graph, partial(_stored, repo))


def without_own_files(root: Folder, graph: Folder, id_of: Callable[[Folder], str]) -> str:
    """The id of the code tree of `root`, whose folder `graph/` holds `graph`."""
    code = {name: entry for name, entry in root.items() if name.rstrip("/") != OWN_FOLDER.rstrip("/")}
    if home_among({GRAPH_FOLDER + name for name in graph}.__contains__) is AT_ROOT:
        code = {name: entry for name, entry in code.items() if not AT_ROOT.owns(name)}
        if source := {name: entry for name, entry in graph.items() if not AT_ROOT.owns(GRAPH_FOLDER + name)}:
            code[GRAPH_FOLDER] = Entry(FOLDER_MODE, id_of(source))
        else:
            del code[GRAPH_FOLDER]
    return id_of(code)


def _listed(repo: Repository, tree: str) -> Folder:
    folder = {}
    for record in repo.fields("ls-tree", "-z", tree):
        summary, _, name = record.partition("\t")
        mode, _, oid = summary.split()
        folder[f"{name}/" if mode == FOLDER_MODE else name] = Entry(mode, oid)
    return folder


def _stored(repo: Repository, folder: Folder) -> str:
    kinds = {FOLDER_MODE: "tree", SUBMODULE_MODE: "commit"}
    records = (
        f"{mode} {kinds.get(mode, 'blob')} {oid}\t{name.rstrip('/')}\0"
        for name, (mode, oid) in folder.items()
    )
    return repo.text("mktree", "-z", "--missing", stdin=os.fsencode("".join(records)))
