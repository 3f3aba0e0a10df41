"""The graph as a Git tree holds it."""

from __future__ import annotations

from keepcoding.claims.evidence import UnusableEvidenceError
from keepcoding.claims.home import EVERY_FOLDER, FILES, home_among

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from keepcoding.system.git import Repository


class GraphInTree:
    """`entries` has every file that the home owns, by its path from the home."""

    def __init__(self, repo: Repository, tree: str) -> None:
        self._repo = repo
        everything = repo.entries(tree, *EVERY_FOLDER)
        self.home = home_among(everything.__contains__)
        start = len(self.home.prefix)
        self.entries = {path[start:]: entry for path, entry in everything.items() if self.home.owns(path)}

    def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        """The regular files among `paths`."""
        oids = {path: self.entries[path].oid for path in paths if self._is_regular(path)}
        blobs = self._repo.blobs(oids.values())
        return {path: blobs[oid] for path, oid in oids.items() if oid in blobs}

    def files(self) -> dict[str, bytes]:
        found = self.read(FILES.values())
        return {kind: found[path] for kind, path in FILES.items() if path in found}

    def evidence_reader(self, paths: Iterable[str]) -> Callable[[str], bytes]:
        """Reads any of `paths`, all fetched by one process."""
        found = self.read(paths)

        def read(path: str) -> bytes:
            if path in found:
                return found[path]
            if path in self.entries:
                raise UnusableEvidenceError("GK313", "is not a regular file")
            raise UnusableEvidenceError(
                "GK311", "is not among the files to commit: missing, unstaged or ignored"
            )

        return read

    def _is_regular(self, path: str) -> bool:
        return path in self.entries and self.entries[path].mode.startswith("100")
