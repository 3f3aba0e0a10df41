"""Tie a claim to code, and tell when that code has changed and in which commit."""

from __future__ import annotations

import os
from itertools import takewhile

from keepcoding.claims.findings import refusal, shown
from keepcoding.claims.trees import blob_ids, in_batches
from keepcoding.git.stored_files import StoredFiles
from keepcoding.system.clock import timestamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from keepcoding.claims.encoding import Record
    from keepcoding.git.repository import Repository

    Version = tuple[str, str]  # a path and a blob
    Edit = tuple[str, str, str, str]  # commit, its time, the blob before and the blob after

_MAX_COMMITS = 2000
_MAX_VERSIONS_PARSED = 200
_MAX_SOURCE_BYTES = 8 * 1024 * 1024


def make_anchors(repo: Repository, directory: str, targets: Iterable[str]) -> list[Record]:
    """Anchor each target, which is `PATH` or `PATH::Qualified.name`, relative to `directory` or else to the root."""
    anchors = []
    for target in dict.fromkeys(targets):
        given, separator, symbol = target.partition("::")
        path = _within(repo, directory, given)
        anchor = {"path": path, "blob": blob_ids(repo, [path])[path]}
        if separator:
            hashes = _symbol_hashes([(path, _source(repo, path))])[0] or {}
            symbol = _qualified(symbol, hashes, path)
            anchor |= {"symbol": symbol, "hash": hashes[symbol]}
        anchors.append(anchor)
    return anchors


def renewed(repo: Repository, anchors: Sequence[Record]) -> list[Record]:
    """Return anchors for the same files and symbols as they are now, except those that are gone."""
    watch = AnchorWatch(repo, anchors)
    return [now for anchor in anchors if (now := watch.now(anchor))]


def _symbol_hashes(files: Sequence[tuple[str, bytes]]) -> list[dict[str, str] | None]:
    """Map each file's qualified names to hashes that ignore layout and comments.

    A file that cannot be parsed gives None.
    """
    if not files:
        return []
    from keepcoding.semantic import api

    return [
        None if symbols is None else {symbol.name: symbol.body_hash for symbol in symbols}
        for symbols in api.symbols_in_many(list(files))
    ]


class AnchorWatch:
    """This compares anchors with the work tree. It takes them all at once, so that it starts few processes."""

    def __init__(self, repo: Repository, anchors: Sequence[Record]) -> None:
        self._repo = repo
        self._blobs = blob_ids(repo, {anchor["path"] for anchor in anchors})
        self._edits: dict[str, list[Edit]] = {}
        self._hashes: dict[Version, dict[str, str] | None] = {}
        edited = {
            (anchor["path"], blob)
            for anchor in anchors
            if "symbol" in anchor and (blob := self._blobs.get(anchor["path"])) and blob != anchor["blob"]
        }
        self._parse({(path, blob): _source(repo, path) for path, blob in edited})

    def now(self, anchor: Record) -> Record | None:
        """Return the anchor as it would be made today, or None if its code cannot be found."""
        path, blob = anchor["path"], self._blobs.get(anchor["path"])
        if blob is None:
            return None
        if _is_anchored_blob(anchor, blob) or "symbol" not in anchor:
            return {**anchor, "blob": blob}
        body = (self._hashes[path, blob] or {}).get(anchor["symbol"])
        return None if body is None else {**anchor, "blob": blob, "hash": body}

    def change(self, anchor: Record) -> str | None:
        """Return `changed`, `removed`, or None if the code is still what the claim was made about."""
        blob = self._blobs.get(anchor["path"])
        if blob is None:
            return "removed"
        if self._still_matches(anchor, blob):
            return None
        hashes = self._hashes.get((anchor["path"], blob)) if "symbol" in anchor else None
        return "changed" if hashes is None or anchor["symbol"] in hashes else "removed"

    def read_history(self, anchors: Sequence[Record]) -> None:
        """Fetch what `commit` needs for these anchors."""
        self._edits = {anchor["path"]: [] for anchor in anchors}
        if self._edits and self._repo.head():
            for batch in in_batches(sorted(self._edits)):
                self._read_log(batch)
        versions = {
            (anchor["path"], blob)
            for anchor in anchors
            if "symbol" in anchor
            for _, _, *blobs in self._edits_since(anchor)[:_MAX_VERSIONS_PARSED]
            for blob in blobs
        } - self._hashes.keys()
        sources = StoredFiles(self._repo, {blob: blob for _, blob in versions}, _MAX_SOURCE_BYTES)
        self._parse({(path, blob): sources.get(blob, b"") for path, blob in versions})

    def commit(self, anchor: Record, claimed_at: str) -> str | None:
        """Return the commit that changed the anchored code, or None if no commit has yet."""
        edits = self._edits[anchor["path"]]
        for commit, _, before, after in edits:
            if self._still_matches(anchor, after):
                return None
            if self._still_matches(anchor, before):
                return commit
        # The anchored state was never committed, or was squashed away.
        later = [commit for commit, time, _, _ in edits if time >= claimed_at]
        return later[-1] if later else None

    def _edits_since(self, anchor: Record) -> list[Edit]:
        return list(
            takewhile(lambda edit: not _is_anchored_blob(anchor, edit[3]), self._edits[anchor["path"]])
        )

    def _still_matches(self, anchor: Record, blob: str) -> bool:
        if _is_anchored_blob(anchor, blob):
            return True
        hashes = self._hashes.get((anchor["path"], blob)) or {}
        return "symbol" in anchor and hashes.get(anchor["symbol"]) == anchor["hash"]

    def _parse(self, sources: dict[Version, bytes]) -> None:
        files = [(path, source) for (path, _), source in sources.items()]
        self._hashes.update(zip(sources, _symbol_hashes(files), strict=True))

    def _read_log(self, paths: Sequence[str]) -> None:
        """Read the paths' history with plumbing commands, so that the user's settings cannot change the output."""
        commits = self._repo.run("rev-list", "--topo-order", f"-{_MAX_COMMITS}", "HEAD", "--", *paths)
        every_change = ("--stdin", "--root", "-r", "-c", "--no-renames")
        layout = ("--raw", "--no-abbrev", "-z", "--format=%H %ct")
        fields = iter(self._repo.fields("diff-tree", *every_change, *layout, "--", *paths, stdin=commits))
        commit = time = ""
        for field in (each.lstrip("\n") for each in fields):
            if field.startswith(":"):
                words = field.split()  # a mode for each parent and the result, as many blobs, and a status
                blobs = words[len(words) // 2 : -1]
                self._edits.setdefault(next(fields), []).append((commit, time, blobs[0], blobs[-1]))
            elif field:
                commit, seconds = field.split()
                time = timestamp(int(seconds) * 1000)


def _is_anchored_blob(anchor: Record, blob: str) -> bool:
    return blob.startswith(anchor["blob"])  # a checkpoint shortens the ids


def _within(repo: Repository, directory: str, given: str) -> str:
    for base in (directory, str(repo.root)):
        location = os.path.join(base, given)
        if "\0" not in given and os.path.isfile(location):
            path = os.path.relpath(os.path.realpath(location), repo.root).replace(os.sep, "/")
            if path.split("/")[0] not in ("..", ".git"):
                return path
    raise refusal([f"anchor {shown(given)} is not a file of this repository"])


def _source(repo: Repository, path: str) -> bytes:
    if (repo.root / path).is_symlink():
        return b""
    with (repo.root / path).open("rb") as file:
        return file.read(_MAX_SOURCE_BYTES)


def _qualified(symbol: str, hashes: dict[str, str], path: str) -> str:
    matches = [symbol] if symbol in hashes else [name for name in hashes if name.endswith(f".{symbol}")]
    if len(matches) == 1:
        return matches[0]
    from keepcoding.domain.model import did_you_mean

    hint = "Nothing was written. Give the symbol's qualified name, or anchor the whole file."
    if matches:
        raise refusal([f"anchor {shown(symbol)} could be {' or '.join(matches[:5])} in {path}"], hint)
    raise refusal([f"anchor {shown(symbol)} is not a symbol of {path}.{did_you_mean(symbol, hashes)}"], hint)
