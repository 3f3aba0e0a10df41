"""Read and write the graph in the work tree, so that a crash cannot leave a write half done.

A writer first stores the records that it is about to add. Whoever finds them there finishes the write.
"""

from __future__ import annotations

import os
import stat

from keepcoding.claims import encoding
from keepcoding.claims.evidence import EvidenceFolder
from keepcoding.claims.findings import ClaimsError, refusal
from keepcoding.claims.graph import Graph
from keepcoding.claims.home import FILES, KINDS, NESTED, PARTS, find_home
from keepcoding.claims.parts import is_part
from keepcoding.claims.schema import schema_findings
from keepcoding.system.files import LEFTOVER_SUFFIX, remove_if_present, write_atomically

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from keepcoding.claims.encoding import Record
    from keepcoding.claims.home import Home
    from keepcoding.claims.locking import GraphLock

MAX_BYTES = 512 * 1024 * 1024
_PENDING = "graph/.pending" + LEFTOVER_SUFFIX
_PENDING_VERSION = 1
_WRITE_ATTEMPTS = 5


class UnreadableFileError(ClaimsError):
    pass


class Additions:
    """Records to merge into the graph, and new files to write first, by their path within the home."""

    def __init__(self, files: Mapping[str, bytes] | None = None, **records: list[Record]) -> None:
        self.files = dict(files or {})
        self.records = {kind: records.get(kind, []) for kind in KINDS}


class Storage:
    def __init__(self, root: str, home: Home | None = None) -> None:
        self.root = root
        self.home = home or find_home(root)

    def path(self, inner: str) -> str:
        return self.home.on_disk(self.root, inner)

    def evidence(self, graph: Graph) -> EvidenceFolder:
        return EvidenceFolder(self.root, self.home.prefix, graph.evidence)

    def read(self) -> Graph:
        """Return a consistent graph. The locks are taken only if a write is under way or was interrupted."""
        before = self._versions()
        files = self.read_files()
        if os.path.lexists(self.path(_PENDING)) or self._versions() != before:
            with self.lock():
                self.repair()
                files = self.read_files()
        return Graph(files)

    def add(self, plan: Callable[[Graph], Additions]) -> Additions:
        """Under the locks, ask `plan` what to add to the graph as it is now, and store that."""
        if not self.home.exists(self.root):
            plan(Graph({}))  # a refusal must not leave even a folder behind
        with self.lock():
            self.repair()
            for _ in range(_WRITE_ATTEMPTS):
                before = self._versions()
                graph = Graph(self.read_files()).well_formed()
                additions = plan(graph)
                changed = self.files_with(graph, additions)
                if self._versions() == before:  # an editor takes no lock
                    self.store(additions, changed)
                    return additions
        raise ClaimsError("GK400", "The graph keeps changing under us.", "Nothing was written. Try again.")

    def files_with(self, graph: Graph, additions: Additions) -> dict[str, bytes]:
        """Return the files to write for these additions, keyed as in `Graph.files`."""
        return (graph.part_with if self.home is NESTED else graph.files_with)(additions.records)

    def require_graph(self) -> None:
        if not self.home.exists(self.root):
            raise ClaimsError(
                "GK101", "This repository has no claim graph.", "Run `keep-coding claims init`."
            )

    def lock(self) -> GraphLock:
        from keepcoding.claims.locking import GraphLock

        os.makedirs(os.path.dirname(self.writable(FILES["claims"])), exist_ok=True)
        return GraphLock(self.root, self.home)

    def writable(self, inner: str) -> str:
        return without_links(self.root, self.home.prefix + inner)

    def write(self, inner: str, data: bytes) -> None:
        write_atomically(self.writable(inner), data)

    def read_files(self) -> dict[str, bytes]:
        paths = FILES | {path: path for path in self._listed(PARTS) if self.home is NESTED and is_part(path)}
        files = {key: read_regular(self.path(path)) for key, path in paths.items()}
        return {kind: data for kind, data in files.items() if data is not None}

    def repair(self) -> None:
        """Finish a write that a crash interrupted, and delete its temporary files. The caller holds the locks."""
        if (pending := read_regular(self.path(_PENDING))) is not None:
            kinds, records = self._pending(pending)
            changed = Graph(self.read_files()).well_formed().files_with(records)
            # If no file was written, the caller never saw success, and the branch may have changed since.
            if not kinds <= changed.keys():
                self.write_files(changed)
        for path in (*self._listed("graph/"), *self._listed(PARTS)):
            if path.endswith(LEFTOVER_SUFFIX):
                remove_if_present(self.path(path))

    def store(self, additions: Additions, changed: dict[str, bytes]) -> None:
        """Write the new files and then `changed`, the graph's files with the additions.

        The caller holds the locks.
        """
        for inner in (*additions.files, *(FILES.get(key, key) for key in changed)):
            self.writable(inner)
        if any(len(data) > MAX_BYTES for data in changed.values()):
            raise refusal([f"a file of the graph would grow past the limit of {MAX_BYTES:,} bytes"])
        for inner, data in additions.files.items():
            self.write(inner, data)
        if len(changed) > 1:
            pending = {"version": _PENDING_VERSION, "files": list(changed), **additions.records}
            self.write(_PENDING, encoding.serialise(pending))
        self.write_files(changed)
        remove_if_present(self.path(_PENDING))

    def write_files(self, changed: dict[str, bytes]) -> None:
        for key, data in changed.items():
            self.write(FILES.get(key, key), data)

    def _listed(self, folder: str) -> list[str]:
        location = self.path(folder)
        return [folder + name for name in os.listdir(location)] if os.path.isdir(location) else []

    def _pending(self, data: bytes) -> tuple[set[str], dict[str, list[Record]]]:
        try:
            pending = encoding.parse(data)
            records = {kind: pending[kind] for kind in KINDS}
            violations = [schema_findings(kind, records[kind]) for kind in KINDS]
            if pending["version"] == _PENDING_VERSION and not any(violations):
                return set(pending["files"]), records
        except (ValueError, KeyError, TypeError):
            pass
        raise ClaimsError(
            "GK004",
            f"{self.path(_PENDING)} holds an unfinished write that is damaged, or from a newer Keep Coding.",
            "Upgrade Keep Coding; or delete the file and run `keep-coding claims check`.",
        )

    def _versions(self) -> list[tuple[int, int, int] | None]:
        return [_version(self.path(name)) for name in (*FILES.values(), PARTS)]


def without_links(root: str, path: str) -> str:
    """Return the absolute path to write to. Refuse a symbolic link on the way, which could lead anywhere."""
    location = root
    for part in path.split("/"):
        if os.path.isfile(location):
            raise ClaimsError(
                "GK004", f"{location} is not a folder.", "Move it out of the way, then try again."
            )
        location = os.path.join(location, part)
        if os.path.islink(location):
            raise ClaimsError(
                "GK004", f"{location} is a symbolic link.", "Put a real file or folder there, then try again."
            )
    return location


def read_regular(path: str) -> bytes | None:
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_BYTES:
        message = f"{path} is not a regular file of at most {MAX_BYTES:,} bytes."
        raise UnreadableFileError("GK004", message, "Move it out of the way, then try again.")
    try:
        with open(path, "rb") as file:
            return file.read()
    except PermissionError:
        raise UnreadableFileError("GK004", f"{path} cannot be read.", "Check its permissions.") from None


def _version(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
