"""The files that Keep Coding itself writes, and the code tree, which is a tree without them."""

from collections.abc import Sequence

from keepcoding.claims.home import AT_ROOT, Home, home_among
from keepcoding.domain.paths import OWN_FOLDER
from keepcoding.git.repository import FOLDER_MODE, Entry, Repository
from keepcoding.git.tree import Folder, hash_folder, read_folders

_GRAPH_FOLDER = "graph/"


def is_own(path: str, home: Home) -> bool:
    return path.startswith(OWN_FOLDER) or home.owns(path)


def code_tree(repo: Repository, tree: str) -> str:
    """Store the code tree and return its id. Receipts cite it because it survives a rebase or a squash."""
    return code_tree_ids(repo, [tree], write=True)[tree]


def code_tree_ids(repo: Repository, trees: Sequence[str], *, write: bool = False) -> dict[str, str]:
    """Return the code tree id of each tree or commit. Missing objects are left out."""
    roots = read_folders(repo, trees)
    graphs = read_folders(repo, (root[_GRAPH_FOLDER].oid for root in roots.values() if _GRAPH_FOLDER in root))
    ids = {}
    for tree, root in roots.items():
        graph = graphs.get(root[_GRAPH_FOLDER].oid, {}) if _GRAPH_FOLDER in root else {}
        ids[tree] = hash_folder(repo, _without_own_files(repo, root, graph, write), write)
    return ids


def _without_own_files(repo: Repository, root: Folder, graph: Folder, write: bool) -> Folder:
    code = {name: entry for name, entry in root.items() if name.rstrip("/") != OWN_FOLDER.rstrip("/")}
    if home_among({_GRAPH_FOLDER + name for name in graph}.__contains__) is AT_ROOT:
        code = {name: entry for name, entry in code.items() if not AT_ROOT.owns(name)}
        if source := {name: entry for name, entry in graph.items() if not AT_ROOT.owns(_GRAPH_FOLDER + name)}:
            code[_GRAPH_FOLDER] = Entry(FOLDER_MODE, hash_folder(repo, source, write))
        else:
            del code[_GRAPH_FOLDER]
    return code
