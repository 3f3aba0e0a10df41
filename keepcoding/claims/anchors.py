"""Tie a claim to code, and tell when that code has changed and in which commit."""

from __future__ import annotations

import os

from keepcoding.claims.findings import refusal, shown
from keepcoding.claims.trees import blob_ids, in_batches
from keepcoding.system.clock import timestamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from keepcoding.claims.encoding import Record
    from keepcoding.system.git import Repository

    Edit = tuple[str, str, str, str]  # commit, its time, the blob before and the blob after

_MOST_COMMITS = 2000
_MOST_VERSIONS_PARSED = 50
_MOST_SOURCE_BYTES = 8 * 1024 * 1024


def make_anchors(repo: Repository, directory: str, targets: Iterable[str]) -> list[Record]:
    """Each target is `PATH` or `PATH::Qualified.name`, from `directory` or else from the root."""
    anchors = []
    for target in dict.fromkeys(targets):
        given, separator, symbol = target.partition("::")
        path = _within(repo, directory, given)
        anchor = {"path": path, "blob": blob_ids(repo, [path])[path]}
        if separator:
            hashes = symbol_hashes(path, _source(repo, path))
            symbol = _qualified(symbol, hashes, path)
            anchor |= {"symbol": symbol, "hash": hashes[symbol]}
        anchors.append(anchor)
    return anchors


def renewed(repo: Repository, anchors: Sequence[Record]) -> list[Record]:
    """The same files and symbols as they are now, less those that are gone."""
    watch = AnchorWatch(repo, anchors)
    return [now for anchor in anchors if (now := watch.now(anchor))]


def symbol_hashes(path: str, source: bytes) -> dict[str, str]:
    """Qualified name -> a hash of the definition that layout and comments do not affect."""
    from keepcoding.semantic import api

    return {symbol.name: symbol.body_hash for symbol in api.symbols_in(path, source) or ()}


class AnchorWatch:
    """Compares anchors with the work tree. All of them are given at once, to keep to a few Git calls."""

    def __init__(self, repo: Repository, anchors: Iterable[Record]) -> None:
        self._repo = repo
        self._blobs = blob_ids(repo, {anchor["path"] for anchor in anchors})
        self._hashes: dict[tuple[str, str], dict[str, str]] = {}
        self._edits: dict[str, list[Edit]] = {}

    def now(self, anchor: Record) -> Record | None:
        """The anchor as it would be made today, or None where its code is gone."""
        path, blob = anchor["path"], self._blobs.get(anchor["path"])
        if blob is None:
            return None
        if blob == anchor["blob"] or "symbol" not in anchor:
            return {**anchor, "blob": blob}
        if (path, blob) not in self._hashes:
            self._hashes[path, blob] = symbol_hashes(path, _source(self._repo, path))
        body = self._hashes[path, blob].get(anchor["symbol"])
        return None if body is None else {**anchor, "blob": blob, "hash": body}

    def change(self, anchor: Record) -> str | None:
        """`changed`, `removed`, or None where the code is still what the claim was made about."""
        now, content = self.now(anchor), "hash" if "symbol" in anchor else "blob"
        if now is None:
            return "removed"
        return None if now[content] == anchor[content] else "changed"

    def read_history(self, anchors: Iterable[Record]) -> None:
        """Fetch what `commit` needs for these anchors."""
        paths = sorted({anchor["path"] for anchor in anchors} - self._edits.keys())
        self._edits |= {path: [] for path in paths}
        if paths and self._repo.head():
            for batch in in_batches(paths):
                self._read_log(batch)

    def commit(self, anchor: Record, claimed_at: str) -> str | None:
        """The commit that took the code away from its anchored state; None where none has, so far."""
        edits = self._edits[anchor["path"]][: _MOST_VERSIONS_PARSED if "symbol" in anchor else None]
        for commit, _, before, after in edits:
            if self._held(anchor, after):
                return None
            if self._held(anchor, before):
                return commit
        # The anchored state was never committed, or was squashed away.
        later = [commit for commit, time, _, _ in edits if time >= claimed_at]
        return later[-1] if later else None

    def _held(self, anchor: Record, blob: str) -> bool:
        if blob == anchor["blob"] or "symbol" not in anchor:
            return bool(blob == anchor["blob"])
        key = anchor["path"], blob
        if key not in self._hashes:
            self._hashes[key] = symbol_hashes(anchor["path"], self._repo.blobs([blob]).get(blob, b""))
        return bool(self._hashes[key].get(anchor["symbol"]) == anchor["hash"])

    def _read_log(self, paths: Sequence[str]) -> None:
        """Plumbing, so that no setting of the user's changes the output."""
        commits = self._repo.run("rev-list", "--topo-order", f"-{_MOST_COMMITS}", "HEAD", "--", *paths)
        raw = (
            "--stdin",
            "--root",
            "-r",
            "-c",
            "--raw",
            "--no-abbrev",
            "--no-renames",
            "-z",
            "--format=%H %ct",
        )
        fields = iter(self._repo.fields("diff-tree", *raw, "--", *paths, stdin=commits))
        commit = time = ""
        for field in (each.lstrip("\n") for each in fields):
            if field.startswith(":"):
                words = field.split()  # a mode for each parent and the result, as many blobs, and a status
                blobs = words[len(words) // 2 : -1]
                self._edits.setdefault(next(fields), []).append((commit, time, blobs[0], blobs[-1]))
            elif field:
                commit, seconds = field.split()
                time = timestamp(int(seconds) * 1000)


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
        return file.read(_MOST_SOURCE_BYTES)


def _qualified(symbol: str, hashes: dict[str, str], path: str) -> str:
    matches = [symbol] if symbol in hashes else [name for name in hashes if name.endswith(f".{symbol}")]
    if len(matches) == 1:
        return matches[0]
    from keepcoding.domain.model import did_you_mean

    hint = "Nothing was written. Give the symbol's qualified name, or anchor the whole file."
    if matches:
        raise refusal([f"anchor {shown(symbol)} could be {' or '.join(matches[:5])} in {path}"], hint)
    raise refusal([f"anchor {shown(symbol)} is not a symbol of {path}.{did_you_mean(symbol, hashes)}"], hint)
