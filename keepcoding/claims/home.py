"""Locate the graph, which is under `.keep-coding/` or at the root. The fast path imports this."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from keepcoding.git.repository import Repository

KINDS = ("entities", "claims", "runs")
FILES = {kind: f"graph/{kind}.json" for kind in KINDS}
EVIDENCE = "evidence/"
SIDE = "graph/side/"
PARTS = "graph/claim-parts/"  # only under `.keep-coding/`; many a .gitignore lists a plain `parts/`
SCHEMA_PAGE = "graph/SCHEMA.md"
ATTRIBUTES = "graph/.gitattributes"
IGNORE = "graph/.gitignore"
LOCKS = (FILES["claims"] + ".lock", FILES["runs"] + ".lock")

_MARKER_FILES = (*FILES.values(), SCHEMA_PAGE)
_OWN_FILES = frozenset((*_MARKER_FILES, ATTRIBUTES, IGNORE, *LOCKS))


class Home:
    """The folder that holds `graph/` and `evidence/`. Paths in records are relative to it."""

    __slots__ = ("prefix",)

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix

    def owns(self, path: str) -> bool:
        """Return whether a path belongs to the graph. Source code beside the graph's files does not."""
        inner = path[len(self.prefix) :]
        folders = (EVIDENCE, SIDE, PARTS) if self.prefix else (EVIDENCE, SIDE)
        return path.startswith(self.prefix) and (inner in _OWN_FILES or inner.startswith(folders))

    @property
    def folders(self) -> tuple[str, str]:
        return f"{self.prefix}graph", f"{self.prefix}evidence"

    def on_disk(self, root: str, inner: str) -> str:
        return os.path.join(root, self.prefix + inner)

    def exists(self, root: str) -> bool:
        names = (*FILES.values(), PARTS) if self.prefix else FILES.values()
        return any(os.path.lexists(self.on_disk(root, name)) for name in names)


AT_ROOT = Home("")
NESTED = Home(".keep-coding/")
EVERY_FOLDER = (*AT_ROOT.folders, *NESTED.folders)


def find_home(root: str) -> Home:
    return home_among(lambda path: os.path.isfile(os.path.join(root, path)))


def home_in_tree(repo: Repository, tree: str) -> Home:
    """Return the home within a Git tree or commit."""
    return home_among(repo.entries(tree, *_MARKER_FILES).__contains__)


def home_among(has_file: Callable[[str], bool]) -> Home:
    """Return the root if it has at least two of the graph's files. One such name could be a coincidence."""
    return AT_ROOT if sum(map(has_file, _MARKER_FILES)) >= 2 else NESTED
