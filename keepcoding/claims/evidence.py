"""Read the files that claims cite, and check the cited lines. The fast path imports this."""

from __future__ import annotations

import os
import re
import stat

from keepcoding.claims.findings import GraphFinding
from keepcoding.claims.home import EVIDENCE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Mapping

    from keepcoding.claims.encoding import Record

    Citation = tuple[str, str]  # the id of a record, and a ref in it

MAX_BYTES = 64 * 1024 * 1024
TOO_LARGE = f"is larger than the limit of {MAX_BYTES:,} bytes"
_CONTROLS = bytes(set(range(0x20)) - set(b"\t\n\r"))
_MAX_DIGITS = 18


class UnusableEvidenceError(Exception):
    def __init__(self, code: str, problem: str) -> None:
        super().__init__(problem)
        self.code = code


class EvidenceFolder:
    """The `evidence/` folder in the work tree. Nothing outside it is ever opened."""

    def __init__(self, root: str, prefix: str, in_parts: Mapping[str, bytes]) -> None:
        self._in_parts = in_parts
        self._home = os.path.normpath(os.path.join(os.path.realpath(root), prefix))
        self._root, self._prefix = root, prefix
        self._inside = os.path.join(self._home, EVIDENCE.rstrip("/"), "")
        self._real_folders: dict[str, str] = {}

    def read(self, path: str) -> bytes:
        if path in self._in_parts:
            return self._in_parts[path]
        try:
            location, status = self._locate(path)
            if not stat.S_ISREG(status.st_mode):
                raise UnusableEvidenceError("GK313", "is not a regular file")
            if status.st_size > MAX_BYTES:
                raise UnusableEvidenceError("GK312", TOO_LARGE)
            with open(location, "rb", buffering=0) as file:
                return file.read()
        except (FileNotFoundError, NotADirectoryError, ValueError):
            raise UnusableEvidenceError("GK311", self._why_absent(path)) from None
        except OSError as error:
            raise UnusableEvidenceError("GK312", f"cannot be read: {error.strerror}") from None

    def _why_absent(self, path: str) -> str:
        if not self._prefix:
            return "does not exist"
        where = f"{self._prefix}{path}"
        if os.path.isfile(os.path.join(self._root, path)):
            return (
                f"is at the root, but this graph reads it from {where}; move it there, and cite it as before"
            )
        return f"does not exist in {self._prefix}; save it as {where}"

    def _locate(self, path: str) -> tuple[str, os.stat_result]:
        folder, _, name = path.rpartition("/")
        if folder not in self._real_folders:
            self._real_folders[folder] = os.path.realpath(os.path.join(self._home, folder))
        location = os.path.join(self._real_folders[folder], name)
        if os.path.islink(location) or os.sep in name:
            location = os.path.realpath(location)
        if not location.startswith(self._inside):
            raise UnusableEvidenceError("GK310", f"leads outside {EVIDENCE}")
        return location, os.stat(location)


def citations(entities: Iterable[Record], claims: Iterable[Record]) -> list[Citation]:
    return [
        *((entity["id"], ref) for entity in entities for ref in entity.get("source_docs", ())),
        *((claim["id"], claim["source"]["ref"]) for claim in claims if "ref" in claim["source"]),
    ]


def split_ref(ref: str) -> tuple[str, int, int]:
    path, _, lines = ref.partition("#L")
    first, _, last = lines.partition("-L")
    if len(lines) > _MAX_DIGITS:  # Python refuses to convert thousands of digits
        first, last = (number.lstrip("0")[:_MAX_DIGITS] or "0" for number in (first, last))
    return path, int(first), int(last)


def citation_findings(cited: Iterable[Citation], read: Callable[[str], bytes]) -> Iterator[GraphFinding]:
    """Check that each cited range exists. Each file is opened once, however many refs cite it."""
    files: dict[str, int | UnusableEvidenceError] = {}
    for owner, ref in cited:
        path, first, last = split_ref(ref)
        if path not in files:
            try:
                files[path] = count_lines(read(path))
            except UnusableEvidenceError as error:
                files[path] = error
        lines = files[path]
        if not isinstance(lines, int):
            yield GraphFinding(lines.code, owner, f"{path} {lines}", path)
        elif first < 1:
            yield GraphFinding("GK314", owner, f"{ref} starts before line 1", path)
        elif first > last:
            yield GraphFinding("GK315", owner, f"{ref} starts after it ends", path)
        elif last > lines:
            yield GraphFinding("GK316", owner, f"{ref} ends past the last line, which is {lines}", path)


def count_lines(data: bytes) -> int:
    try:
        data.decode()
    except UnicodeDecodeError:
        raise UnusableEvidenceError("GK313", "is not UTF-8 text") from None
    if len(data.translate(None, _CONTROLS)) != len(data):
        problem = "holds control characters, such as colour codes; `keep-coding claims capture` removes them"
        raise UnusableEvidenceError("GK313", problem)
    return data.count(b"\n") + (data[-1:] not in (b"", b"\n"))


def transcript(command: str, output: str, exit_code: int) -> bytes:
    """Return the evidence file for one command. It has lines to cite even if the command printed nothing."""
    body = output if output.endswith("\n") or not output else output + "\n"
    text = f"$ {' '.join(command.splitlines())}\n{body}[exit code {exit_code}]\n"
    return re.sub(r"[\x00-\x08\x0b-\x1f]", "", text).encode("utf-8", "backslashreplace")
