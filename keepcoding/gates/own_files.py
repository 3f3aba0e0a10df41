"""The files that Keep Coding itself writes, and the code tree that leaves them out."""

import os

from keepcoding.claims.home import AT_ROOT, Home, home_in_tree
from keepcoding.domain.file_kinds import OWN_FOLDER
from keepcoding.system.git import Repository
from keepcoding.system.snapshots import edit_tree


def is_own(path: str, home: Home) -> bool:
    return path.startswith(OWN_FOLDER) or home.owns(path)


def code_tree(repo: Repository, tree: str) -> str:
    """The id that receipts and claims cite. It survives a rebase or a squash, which a commit id would not."""
    top = {record.partition("\t")[2]: record for record in repo.fields("ls-tree", "-z", tree)}
    if "graph" in top and home_in_tree(repo, tree) is AT_ROOT:
        own = repo.entries(tree, OWN_FOLDER, *AT_ROOT.folders)
        return edit_tree(repo, tree, {path: None for path in own if is_own(path, AT_ROOT)})
    top.pop(OWN_FOLDER.rstrip("/"), None)
    return repo.text(
        "mktree", "-z", "--missing", stdin=os.fsencode("".join(f"{record}\0" for record in top.values()))
    )
