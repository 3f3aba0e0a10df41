"""Split a unified diff by file, and shorten it so that no file crowds out another."""

import codecs
import re
from collections.abc import Sequence
from typing import NamedTuple

# This line ends a file whose diff was cut, and gives its whole counts. Git's own notes begin the same way.
_CUT = re.compile(r"^\\ Cut for length: \+(\d+) -(\d+)\n", re.MULTILINE)
_RENAME = re.compile(r"^rename from (.*)\nrename to (.*)$", re.MULTILINE)


class FileDiff(NamedTuple):
    path: str
    old_path: str | None  # if it was renamed
    added: int
    removed: int
    header: str
    hunks: str
    is_cut: bool = False

    def __str__(self) -> str:
        note = f"\\ Cut for length: +{self.added} -{self.removed}\n" if self.is_cut else ""
        return self.header + self.hunks + note

    @classmethod
    def without_lines(cls, path: str, added: int, removed: int) -> "FileDiff":
        return cls(path, None, added, removed, f"diff --git a/{path} b/{path}\n", "", is_cut=True)


def by_file(diff: str) -> list[FileDiff]:
    parts = re.split(r"^(?=diff --git )", diff, flags=re.MULTILINE)
    return [_file_diff(part) for part in parts if part.startswith("diff --git ")]


def shortened(files: Sequence[FileDiff], max_characters: int) -> str:
    """Join the files again. Small ones stay whole, and the large ones share the room that is left."""
    kept = []
    for file, room in zip(
        files, fair_shares([len(each.hunks) for each in files], max_characters), strict=True
    ):
        hunks = file.hunks[: file.hunks.rfind("\n", 0, room) + 1]
        kept.append(file if hunks == file.hunks else file._replace(hunks=hunks, is_cut=True))
    return "".join(map(str, kept))


def fair_shares(wanted: Sequence[int], total: int) -> list[int]:
    """Divide `total` equally, and give to the others what one does not want."""
    shares = [0] * len(wanted)
    for served, index in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        shares[index] = min(wanted[index], total // (len(wanted) - served))
        total -= shares[index]
    return shares


def _file_diff(part: str) -> FileDiff:
    cut = _CUT.search(part)
    part = part[: cut.start()] if cut else part
    start = part.find("\n@@ ") + 1 or len(part)
    header, hunks = part[:start], part[start:]
    added, removed = map(int, cut.groups()) if cut else (hunks.count("\n+"), hunks.count("\n-"))
    if rename := _RENAME.search(header):
        path, old_path = _unquoted(rename[2]), _unquoted(rename[1])
    else:  # the path appears twice, so the line can be split even if it has spaces
        both = header.partition("\n")[0].removeprefix("diff --git ")
        path, old_path = _unquoted(both[len(both) // 2 + 1 :])[2:], None
    return FileDiff(path, old_path, added, removed, header, hunks, bool(cut))


def _unquoted(name: str) -> str:
    """Git writes a name with a quote, a backslash or a control character as a C string."""
    if not name.startswith('"'):
        return name
    return codecs.decode(name[1:-1].encode(), "unicode_escape").encode("latin-1").decode(errors="replace")
