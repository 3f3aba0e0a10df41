"""What Git must know about a graph: how its files merge, and which are never committed."""

from __future__ import annotations

import shlex

from keepcoding.claims.home import ATTRIBUTES, IGNORE, KINDS
from keepcoding.domain.text import decode
from keepcoding.system import installation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from keepcoding.system.git import Repository

DRIVER = "keep-coding-claims"
DRIVER_KEY = f"merge.{DRIVER}.driver"
SETTINGS = {
    ATTRIBUTES: [f"/{kind}.json merge={DRIVER}" for kind in KINDS],
    IGNORE: ["/*.json.lock", "*.keep-coding-tmp"],
}


def with_lines(existing: bytes | None, lines: list[str]) -> bytes | None:
    """The file with whichever of these lines it lacks, or None where it has them all."""
    data = existing or b""
    missing = [line for line in lines if line not in decode(data).splitlines()]
    if not missing:
        return None
    newline = "\r\n" if b"\r\n" in data else "\n"
    gap = newline if data[-1:] not in (b"", b"\n") else ""
    return data + (gap + newline.join(missing) + newline).encode()


def shell_function() -> str:
    """Defines `keep_coding`: this copy, or the one on PATH once this copy has been removed."""
    argv = installation.absolute_argv()
    return (
        f"keep_coding() {{ if test -x {shlex.quote(argv[0])}; "
        f'then {shlex.join(argv)} "$@"; else keep-coding "$@"; fi; }}'
    )


def driver_command() -> str:
    """With no Keep Coding to run, it leaves ordinary conflict markers, and not just our side."""
    return (
        f"{shell_function().replace('%', '%%')}; keep_coding claims merge-driver %O %A %B %P; code=$?; "
        "test $code -le 1 && exit $code; git merge-file -L ours -L base -L theirs %A %O %B"
    )


def install_merge_driver(repo: Repository) -> bool:
    """Set it in the repository's own configuration. False where it is there already."""
    if repo.config(DRIVER_KEY) == driver_command():
        return False
    repo.run("config", "--local", "--replace-all", f"merge.{DRIVER}.name", "Keep Coding claim graph")
    repo.run("config", "--local", "--replace-all", DRIVER_KEY, driver_command())
    return True
