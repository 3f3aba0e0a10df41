"""Files that Git holds, which may be far larger than the clone that brought them."""

import hashlib
from collections.abc import Iterator, Mapping
from itertools import accumulate

from keepcoding.git.repository import Repository

_KEPT_BYTES = 16 * 1024 * 1024


class StoredFiles(Mapping[str, bytes]):
    """Path -> content. The smallest are read at once and kept; each of the others whenever it is asked for.

    One that is `too_large`, or that Git has `lost`, is left out.
    """

    def __init__(self, repo: Repository, oids: Mapping[str, str], most_bytes: int) -> None:
        self._repo = repo
        self._oids = oids
        self._hashes: dict[str, str] = {}
        known = repo.sizes(set(oids.values()))
        sizes = {path: known[oid] for path, oid in oids.items() if oid in known}
        self.lost = [path for path in oids if path not in sizes]
        self.too_large = [path for path, size in sizes.items() if size > most_bytes]
        self.sizes = {path: size for path, size in sizes.items() if size <= most_bytes}
        smallest = sorted(self.sizes, key=self.sizes.__getitem__)
        totals = accumulate(map(self.sizes.__getitem__, smallest))
        self._kept = repo.blobs(
            oids[path] for path, total in zip(smallest, totals, strict=True) if total <= _KEPT_BYTES
        )

    def __getitem__(self, path: str) -> bytes:
        if path not in self.sizes:
            raise KeyError(path)
        oid = self._oids[path]
        return self._kept[oid] if oid in self._kept else self._repo.run("cat-file", "blob", oid)

    def __contains__(self, path: object) -> bool:
        return path in self.sizes

    def __iter__(self) -> Iterator[str]:
        return iter(self.sizes)

    def __len__(self) -> int:
        return len(self.sizes)

    def sha256(self, path: str) -> str | None:
        """None for a file that is not here."""
        if path in self and path not in self._hashes:
            self._hashes[path] = hashlib.sha256(self[path]).hexdigest()
        return self._hashes.get(path)
