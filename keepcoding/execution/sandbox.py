"""Build the bubblewrap command that makes the machine read-only, except for a few paths, and can cut the network."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

_ISOLATION = (
    *("--die-with-parent", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--cap-drop", "ALL"),
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
)
# A read-only mount does not stop a connection to a socket, and daemons keep theirs here.
_SOCKET_FOLDER = Path("/run")


class Bubblewrap(NamedTuple):
    path: str | None  # None where it cannot be used
    problem: str = ""


def find_bubblewrap() -> Bubblewrap:
    """Find bubblewrap and try it, because containers and some distributions forbid the namespaces that it needs."""
    if sys.platform != "linux":
        return Bubblewrap(None, "bubblewrap runs only on Linux")
    path = shutil.which("bwrap")
    return _probe(path) if path else Bubblewrap(None, "bubblewrap (`bwrap`) is not installed")


def sandbox_prefix(
    bubblewrap: str, *, cwd: Path, writable: Iterable[Path], read_only: Iterable[Path] = (), network: bool
) -> list[str]:
    """Return the arguments that go before a command. Where the two lists overlap, the deeper path wins."""
    words = [bubblewrap, *_ISOLATION]
    if not network:
        words += ["--unshare-net", *_without_sockets()]
    mounts = {path.resolve(): "--bind" for path in writable}
    mounts.update({path.resolve(): "--ro-bind" for path in read_only})
    for path in sorted(filter(Path.exists, mounts)):
        words += [mounts[path], str(path), str(path)]
    return [*words, "--chdir", str(cwd), "--"]


def _without_sockets() -> list[str]:
    """Hide /run but keep its links, because NixOS reaches its programs through one."""
    if not _SOCKET_FOLDER.is_dir():
        return []
    words = ["--tmpfs", str(_SOCKET_FOLDER)]
    for link in filter(Path.is_symlink, _SOCKET_FOLDER.iterdir()):
        words += ["--symlink", os.readlink(link), str(link)]
    return words


@cache
def _probe(path: str) -> Bubblewrap:
    argv = [path, *_ISOLATION, "--unshare-net", "--", "/bin/sh", "-c", ":"]
    try:
        tried = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired) as error:
        return Bubblewrap(None, f"bubblewrap does not start ({error})")
    if tried.returncode != 0:
        cause = tried.stderr.decode(errors="replace").strip()[:200] or f"exit code {tried.returncode}"
        return Bubblewrap(None, f"bubblewrap does not work here ({cause})")
    return Bubblewrap(path)
