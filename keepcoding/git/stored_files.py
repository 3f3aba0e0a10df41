"""Read files from Git within a memory limit. A stored file can be far larger than its compressed clone."""

import hashlib
from collections.abc import Iterator, Mapping
from itertools import accumulate

from keepcoding.git.repository import Repository

_MAX_CACHED_BYTES = 16 * 1024 * 1024


class StoredFiles(Mapping[str, bytes]):
    """Maps a path to its content. Small files are read at once and cached, and the others on demand.

    Files that are `too_large`, or that Git has `lost`, are left out.
    """

    def __init__(self, repo: Repository, oids: Mapping[str, str], max_bytes: int) -> None:
        self._repo = repo
        self._oids = oids
        self._hashes: dict[str, str] = {}
        known = repo.sizes(set(oids.values()))
        sizes = {path: known[oid] for path, oid in oids.items() if oid in known}
        self.lost = [path for path in oids if path not in sizes]
        self.too_large = [path for path, size in sizes.items() if size > max_bytes]
        self.sizes = {path: size for path, size in sizes.items() if size <= max_bytes}
        smallest = sorted(self.sizes, key=self.sizes.__getitem__)
        totals = accumulate(map(self.sizes.__getitem__, smallest))
        self._cached = repo.blobs(
            oids[path] for path, total in zip(smallest, totals, strict=True) if total <= _MAX_CACHED_BYTES
        )

    def __getitem__(self, path: str) -> bytes:
        if path not in self.sizes:
            raise KeyError(path)
        oid = self._oids[path]
        return self._cached[oid] if oid in self._cached else self._repo.run("cat-file", "blob", oid)

    def __contains__(self, path: object) -> bool:
        return path in self.sizes

    def __iter__(self) -> Iterator[str]:
        return iter(self.sizes)

    def __len__(self) -> int:
        return len(self.sizes)

    def sha256(self, path: str) -> str | None:
        """Return a file's hash, or None if it was left out."""
        if path in self and path not in self._hashes:
            self._hashes[path] = hashlib.sha256(self[path]).hexdigest()
        return self._hashes.get(path)
