"""Keep the user's uncommitted settings that say where data lives.

A checkout leaves the user's edits out. But an edit that points the tests at a scratch database protects the
real one, which may be on a server or at an absolute path, where no copy can stand in for it.
"""

import os
import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from pathlib import Path

from keepcoding.domain.paths import is_host_settings, is_lock_file, is_prose, name_of

_MAX_BYTES = 256 * 1024
_SETTINGS_SUFFIXES = (
    ".cfg",
    ".conf",
    ".env",
    ".ini",
    ".json",
    ".properties",
    ".toml",
    ".xml",
    ".yaml",
    ".yml",
)
_ASSIGNMENT = re.compile(
    r"""\s*(?:(?:export|const|let|var|static|final)\s+)*["']?(?P<name>[\w.-]+)["']?\s*(?::\s*\w+\s*=|=>?|:)"""
)
_LOCATION_NAME = re.compile(r"^NAME$|(?i:(^|[_.-])(database|db|dsn|host|port|bucket|endpoint)($|[_.-]))")
_ADDRESS = re.compile(r"""\w://|:memory:|["'=\s](~/|[A-Z]:\\)""")
_ABSOLUTE_PATH = re.compile(r"""["'=\s](/\w+)/""")
_LITERAL = re.compile(r""""[^"]*"|'[^']*'|\b\d+\b""")
_LOCAL_FILE = re.compile(r"(^|[_.-])local([_.-]|$)|^conftest\.py$")


def keep_local_settings(source: Path, target: Path, paths: Iterable[str]) -> list[str]:
    """Carry the settings among the edits of `paths` over to `target`, and return the paths that had any."""
    kept = []
    for path in paths:
        edited, copy = source / path, target / path
        if is_prose(path) or is_host_settings(path) or is_lock_file(path):
            continue
        if not (_is_small_file(edited) and copy.resolve() == copy):
            continue
        if copy.exists() and not _is_small_file(copy):
            continue
        old, new = _lines(copy) if copy.exists() else None, _lines(edited)
        lines = _new_settings_file(path, new) if old is None else _with_new_locations(path, old, new)
        if lines and lines != old:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.touch(0o600)
            copy.write_bytes(os.fsencode("".join(lines).replace(f"{source}/", f"{target}/")))
            kept.append(path)
    return kept


def _new_settings_file(path: str, lines: list[str]) -> list[str]:
    locations = [line for line in lines if _names_a_location(path, line)]
    if name_of(path).startswith(".env"):
        return locations
    return lines if locations and _LOCAL_FILE.search(name_of(path)) else []


def _with_new_locations(path: str, old: list[str], new: list[str]) -> list[str]:
    """Return `old` with only those edits of `new` that set a location."""
    lines = []
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        removed, added = old[old_start:old_end], new[new_start:new_end]
        if kind == "equal":
            lines += removed
            continue
        settings = {_setting(line) for line in (*removed, *added) if _names_a_location(path, line)}
        replacements = {_setting(line): line for line in added if _setting(line) in settings}
        lines += [replacements.pop(_setting(line), line) for line in removed]
        # In source code, a new indented line is work in progress, and would not stand alone.
        lines += [
            line
            for line in replacements.values()
            if _ASSIGNMENT.match(line) and (_is_settings_file(path) or not line[0].isspace())
        ]
    return lines


def _setting(line: str) -> str:
    """Return what a line sets, without the value."""
    assignment = _ASSIGNMENT.match(line)
    return assignment["name"] if assignment else _LITERAL.sub("", line).strip()


def _names_a_location(path: str, line: str) -> bool:
    if line.lstrip().startswith(("#", "//", "*", ";")):
        return False
    if _ADDRESS.search(line) or any(map(os.path.isdir, _ABSOLUTE_PATH.findall(line))):
        return True
    assignment = _ASSIGNMENT.match(line)
    if not (assignment and _LOCATION_NAME.search(assignment["name"])):
        return False
    return _is_settings_file(path) or bool(_LITERAL.search(line, assignment.end()))


def _is_settings_file(path: str) -> bool:
    return name_of(path).startswith(".env") or path.endswith(_SETTINGS_SUFFIXES)


def _is_small_file(file: Path) -> bool:
    return file.is_file() and file.stat().st_size <= _MAX_BYTES


def _lines(file: Path) -> list[str]:
    return [f"{line}\n" for line in os.fsdecode(file.read_bytes()).removesuffix("\n").split("\n")]
