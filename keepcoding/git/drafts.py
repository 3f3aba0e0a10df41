"""Hide plan and prompt files from `git status` and `git add`, in the clone's own list of exclusions."""

import os
import re

from keepcoding.git.repository import Repository
from keepcoding.system.files import write_atomically

_MARK = b"# A draft that was given to Keep Coding:\n"
_ENTRY = re.compile(re.escape(_MARK) + rb"/(.+)\n")
_PLAIN_PATH = re.compile(r"[\w./-]+")  # one that needs no escaping as a pattern


def excluded_drafts(repo: Repository) -> list[str]:
    return list(map(os.fsdecode, _ENTRY.findall(_exclusions(repo))))


def exclude_draft(repo: Repository, path: str) -> None:
    """Exclude an untracked file, and forget the drafts that are gone, so that their names are free again."""
    if not _PLAIN_PATH.fullmatch(path) or repo.run("ls-files", "--", path):
        return
    kept = [each for each in dict.fromkeys([*excluded_drafts(repo), path]) if (repo.root / each).exists()]
    own = _ENTRY.sub(b"", _exclusions(repo))
    own += b"" if own[-1:] in (b"", b"\n") else b"\n"
    entries = b"".join(_MARK + os.fsencode(f"/{each}\n") for each in kept)
    write_atomically((repo.common_dir / "info" / "exclude").resolve(), own + entries)


def _exclusions(repo: Repository) -> bytes:
    try:
        return (repo.common_dir / "info" / "exclude").read_bytes()
    except FileNotFoundError:
        return b""
