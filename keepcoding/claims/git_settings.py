"""Tell Git how the graph's files merge, and which files are never committed."""

from __future__ import annotations

import os
import shlex

from keepcoding.claims.home import ATTRIBUTES, FILES, IGNORE, KINDS, NESTED, find_home
from keepcoding.claims.storage import Storage, read_regular
from keepcoding.domain.text import decode
from keepcoding.system import installation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from keepcoding.git.repository import Repository

DRIVER = "keep-coding-claims"
PROGRAM_KEY = "keepcoding.command"
# This sets "$@" to the program that set this clone up, or else to the one on PATH. The path is kept in
# Git's configuration, so that a hook in a tracked folder names no machine.
FIND_PROGRAM = f'eval "set -- $(git config --get {PROGRAM_KEY})"; test -x "$1" || set -- keep-coding'
SETTINGS = {
    ATTRIBUTES: [f"/{kind}.json merge={DRIVER}" for kind in KINDS],
    IGNORE: ["/*.json.lock", "*.keep-coding-tmp"],
}


def with_lines(existing: bytes | None, lines: list[str]) -> bytes | None:
    """Return the file with the lines that it lacks, or None if it has them all."""
    data = existing or b""
    missing = [line for line in lines if line not in decode(data).splitlines()]
    if not missing:
        return None
    newline = "\r\n" if b"\r\n" in data else "\n"
    gap = newline if data[-1:] not in (b"", b"\n") else ""
    return data + (gap + newline.join(missing) + newline).encode()


def missing_settings(storage: Storage) -> dict[str, bytes]:
    """Return the full content of each settings file that lacks our lines, by its path within the home."""
    wanted = {path: with_lines(read_regular(storage.path(path)), lines) for path, lines in SETTINGS.items()}
    return {path: data for path, data in wanted.items() if data}


def local_configuration() -> dict[str, str]:
    return {
        PROGRAM_KEY: shlex.join(installation.absolute_argv()),
        f"merge.{DRIVER}.name": "Keep Coding claim graph",
        # Where Keep Coding is gone or cannot merge, leave ordinary conflict markers, not just our side.
        f"merge.{DRIVER}.driver": (
            f'{FIND_PROGRAM}; "$@" claims merge-driver %O %A %B %P; code=$?; test $code -le 1 && exit $code; '
            "git merge-file -L ours -L base -L theirs %A %O %B; exit 1"
        ),
    }


def missing_configuration(repo: Repository) -> dict[str, str]:
    return {key: value for key, value in local_configuration().items() if repo.config(key) != value}


def install_merge_driver(repo: Repository) -> bool:
    """Add the merge driver to the repository's own configuration. Return False if it was already there."""
    missing = missing_configuration(repo)
    for key, value in missing.items():
        repo.run("config", "--local", "--replace-all", key, value)
    return bool(missing)


def set_up_gaps(repo: Repository) -> list[tuple[str, str]]:
    """Return each set-up problem with its fix, for `doctor` and `claims doctor`."""
    gaps, root = [], str(repo.root)
    if find_home(root) is not NESTED and NESTED.exists(root):
        why = f"A second graph, under {NESTED.prefix}, is hidden by the one at the root."
        gaps.append((why, "Merge them with `keep-coding claims init --at-root`."))
    has_shared_files = os.path.exists(find_home(root).on_disk(root, FILES["claims"]))
    if has_shared_files and not repo.config(f"merge.{DRIVER}.driver"):
        why = "This clone has no merge driver for claims, so two branches that add claims will conflict."
        gaps.append((why, "Run `keep-coding claims init`."))
    return gaps
