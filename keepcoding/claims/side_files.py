"""Side files hold what the claim format has no field for: anchors, valid time and the keys of inferences.

A side file belongs to one claim, or to every claim of one run. It is written once, and named after its owner
and its content, so two branches can never write different files under one name.
"""

from __future__ import annotations

import os

from keepcoding.claims import encoding
from keepcoding.claims.home import SIDE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from keepcoding.claims.encoding import Record
    from keepcoding.claims.home import Home

VERSION = 1
MAX_BYTES = 16 * 1024 * 1024
TOO_LARGE = f"is larger than the limit of {MAX_BYTES:,} bytes"


def side_file(owner: str, content: Record) -> tuple[str, bytes]:
    """Return a new side file's path within the home, and its bytes."""
    import hashlib

    data = encoding.serialise({"version": VERSION, **content})
    return f"{SIDE}{owner}.{hashlib.sha256(data).hexdigest()[:8]}.json", data


def owner_of(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def parse_side_file(data: bytes) -> Record:
    """Parse a side file. A ValueError's message completes a sentence that begins with the file's name."""
    content = encoding.parse(data)
    if not isinstance(content, dict) or type(content.get("version")) is not int:
        raise ValueError("is not a side file: it has no version")
    if content["version"] > VERSION:
        raise ValueError(f"has version {content['version']}; upgrade Keep Coding to read it")
    return check_side_content(content)


def check_side_content(content: Record) -> Record:
    anchors, keys = content.get("anchors", []), content.get("keys", {})
    if not isinstance(anchors, list) or not all(map(_is_anchor, anchors)):
        raise ValueError("has anchors that are not objects with a path in the repository and a blob")
    if not isinstance(keys, dict) or not all(isinstance(value, str) for value in keys.values()):
        raise ValueError("has keys that do not map text to claim ids")
    if not all(isinstance(content.get(name, ""), str) for name in ("validFrom", "validTo")):
        raise ValueError("has a valid time that is not text")
    return content


def _is_anchor(anchor: object) -> bool:
    return (
        isinstance(anchor, dict)
        and all(isinstance(value, str) and "\0" not in value for value in anchor.values())
        and anchor.keys() >= ({"path", "blob", "hash"} if "symbol" in anchor else {"path", "blob"})
        and {"", ".", ".."}.isdisjoint(anchor["path"].replace("\\", "/").split("/"))
    )


class SideFiles:
    """The side files in the work tree, read on demand. `unreadable` maps each bad file's path to the cause."""

    def __init__(self, root: str, home: Home, in_parts: Mapping[str, Record]) -> None:
        self._in_parts = in_parts
        self.unreadable: dict[str, str] = {}
        self._folder = home.on_disk(root, SIDE)
        self._names: dict[str, list[str]] = {}
        self._contents: dict[str, list[Record]] = {}
        if os.path.isdir(self._folder):
            with os.scandir(self._folder) as entries:
                for entry in entries:
                    if entry.name.endswith(".json") and entry.is_file(follow_symlinks=False):
                        self._names.setdefault(owner_of(entry.name), []).append(entry.name)

    def about(self, claim: Record) -> list[Record]:
        if not (self._names or self._in_parts):
            return []
        return self._owned_by(claim["produced_by"]) + self._owned_by(claim["id"])

    def fields_about(self, claim: Record) -> Record:
        """Merge a claim's side files into one record. Later files win."""
        return {name: value for content in self.about(claim) for name, value in content.items()}

    def _owned_by(self, owner: str) -> list[Record]:
        if owner not in self._contents:
            self._contents[owner] = [self._in_parts[owner]] if owner in self._in_parts else []
            for name in sorted(self._names.get(owner, ())):
                try:
                    self._contents[owner].append(_read(os.path.join(self._folder, name)))
                except (OSError, ValueError) as error:
                    self.unreadable[SIDE + name] = str(error)
        return self._contents[owner]


def _read(path: str) -> Record:
    if os.path.getsize(path) > MAX_BYTES:
        raise ValueError(TOO_LARGE)
    with open(path, "rb") as file:
        return parse_side_file(file.read())
