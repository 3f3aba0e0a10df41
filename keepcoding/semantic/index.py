"""Get the facts of any blob from the cache, or else parse the blob and cache them."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from keepcoding.ecosystems.parsing.facts import Fingerprints, Header, Outline
from keepcoding.ecosystems.paths import language_of
from keepcoding.semantic import limits
from keepcoding.semantic.cache import Cache
from keepcoding.semantic.parsing import FileParser, Parsed, in_parallel
from keepcoding.semantic.sources import Sources, is_opaque

Progress = Callable[[str], None]

_BATCH_BYTES = 600_000
_BAR_CELLS = 20
_MIN_FILES_WORTH_A_BAR = 50


class Blob(NamedTuple):
    language: str
    id: str

    @classmethod
    def at(cls, path: str, blob_id: str) -> "Blob":
        return cls(language_of(path) or "", blob_id)

    @property
    def key(self) -> str:
        return f"{self.language}:{self.id}"


class Index:
    def __init__(self, sources: Sources, cache: Cache, parser: FileParser, progress: Progress) -> None:
        self.sources = sources
        self.cache = cache
        self.parsed_count = 0
        self.provisional: set[Blob] = set()  # Their facts are valid for this command only.
        self._parser = parser
        self._progress = progress

    def headers(self, blobs: Sequence[Blob]) -> dict[Blob, Header]:
        keys = {blob.key: blob for blob in blobs}
        rows = self.cache.get("headers", keys)
        rows |= self._parse([blob for key, blob in keys.items() if key not in rows])
        return {blob: Header.from_json(json.loads(rows[key])) for key, blob in keys.items()}

    def outline(self, blob: Blob) -> Outline:
        rows = self.cache.get("outlines", [blob.key])
        if not rows:
            self._parse([blob])
            rows = self.cache.get("outlines", [blob.key])
        return Outline.from_json(json.loads(rows[blob.key]))

    def fingerprints(self, blobs: Sequence[Blob]) -> dict[Blob, Fingerprints]:
        """Hashing takes three times as long as everything else, so only the blobs that need it are hashed."""
        rows = self.cache.get("fingerprints", [blob.key for blob in blobs])
        found = {
            blob: Fingerprints.from_json(json.loads(rows[blob.key])) for blob in blobs if blob.key in rows
        }

        def compute(parser: FileParser, batch: list[Blob]) -> dict[Blob, Fingerprints | None]:
            contents = self.sources.read(blob.id for blob in batch)
            return {
                blob: parser.fingerprints(blob.language, contents[blob.id])
                for blob in batch
                if blob.id in contents
            }

        missing = [blob for blob in dict.fromkeys(blobs) if blob not in found]
        sizes = self._sizes(missing)
        parsable = [blob for blob in missing if sizes.get(blob.id, 0) <= limits.MAX_BYTES_PARSED]
        for computed in in_parallel(self._parser, list(_batches(parsable, sizes)), compute):
            fresh = {blob: prints for blob, prints in computed.items() if prints}
            self.cache.put(
                {"fingerprints": {blob.key: json.dumps(each).encode() for blob, each in fresh.items()}}
            )
            found |= fresh
        return found

    def _parse(self, blobs: list[Blob]) -> dict[str, bytes]:
        """Cache the facts of these blobs, and return their headers."""
        sizes = self._sizes(blobs)

        def parse(parser: FileParser, batch: list[Blob]) -> dict[Blob, Parsed]:
            contents = self.sources.read(
                blob.id for blob in batch if sizes.get(blob.id, 0) <= limits.MAX_BYTES_SCANNED
            )
            read = [blob for blob in batch if blob.id in contents]
            facts = parser.facts_of_each([(blob.language, contents[blob.id]) for blob in read])
            unread = {blob: _unread(blob, sizes) for blob in batch if blob.id not in contents}
            return unread | dict(zip(read, facts, strict=True))

        headers: dict[str, bytes] = {}
        batches = list(
            _batches(sorted(blobs), sizes)
        )  # SQLite adds rows much faster in the order of their keys.
        for parsed in in_parallel(self._parser, batches, parse):
            for cacheable in {each.cacheable for each in parsed.values()}:
                alike = {blob.key: each for blob, each in parsed.items() if each.cacheable == cacheable}
                new_headers = {key: each.header for key, each in alike.items()}
                outlines = {key: each.outline for key, each in alike.items()}
                self.cache.put({"headers": new_headers, "outlines": outlines}, cacheable=cacheable)
                headers |= new_headers
            self.provisional.update(blob for blob, each in parsed.items() if not each.cacheable)
            if len(blobs) >= _MIN_FILES_WORTH_A_BAR:
                self._progress(_bar(len(headers), len(blobs)))
        self.parsed_count += len(blobs)
        return headers

    def _sizes(self, blobs: list[Blob]) -> dict[str, int]:
        if blobs:
            self._parser.worker.warm_up()  # It starts while Git answers.
        return self.sources.sizes([blob.id for blob in blobs])


def _unread(blob: Blob, sizes: dict[str, int]) -> Parsed:
    limit = f"the reading limit of {limits.MAX_BYTES_SCANNED:,} bytes"
    if sizes.get(blob.id, 0) > limits.MAX_BYTES_SCANNED:
        return Parsed.unread(f"it is larger than {limit}", cacheable=True)
    cause = f"it cannot be read, or is larger than {limit}" if is_opaque(blob.id) else "it could not be read"
    return Parsed.unread(cause, cacheable=False)


def _batches(blobs: list[Blob], sizes: dict[str, int]) -> Iterator[list[Blob]]:
    batch: list[Blob] = []
    room = _BATCH_BYTES
    for blob in blobs:
        batch.append(blob)
        room -= sizes.get(blob.id, 0) + 1000  # Even an empty file costs a round trip.
        if room <= 0:
            yield batch
            batch, room = [], _BATCH_BYTES
    if batch:
        yield batch


def _bar(done: int, total: int) -> str:
    filled = _BAR_CELLS * done // total
    return f"Indexing · {'█' * filled}{'░' * (_BAR_CELLS - filled)} {done:,} of {total:,} files"
