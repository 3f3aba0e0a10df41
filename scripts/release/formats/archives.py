"""Pack what a release stores, with no trace of the machine, and unpack it again."""

import getpass
import os
import socket
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from keepcoding import __version__
from scripts.release.formats.shop import Shop
from scripts.release.source import CHECKOUT

FOLDER = CHECKOUT / "tests" / "release" / "formats"
COMMON, RARE = FOLDER / f"{__version__}.tar.xz", FOLDER / f"{__version__}-rare.tar.xz"


def of_every_release(*, rare: bool) -> list[Path]:
    return sorted(each for each in FOLDER.glob("*.tar.xz") if each.name.endswith("-rare.tar.xz") == rare)


def unpack(archive: Path, folder: Path) -> Path:
    """Returns the root of its main repository."""
    subprocess.run(["tar", "-xf", archive, "--no-same-owner", "-m", "-C", folder], check=True)
    return folder.resolve() / "shop"


def record_missing() -> list[Path]:
    """An archive that exists is never made again: it shows what its release really wrote."""
    from scripts.release.formats import common, rare  # the second needs the tests' servers

    missing = {
        archive: make for archive, make in ((COMMON, common.make), (RARE, rare.make)) if not archive.exists()
    }
    for archive, make in missing.items():
        _record(archive, make)
    return list(missing)


def _record(archive: Path, make: Callable[[Shop], None]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch).resolve()
        folder, home = top / "files", top / "home"
        home.mkdir()
        make(Shop(folder / "shop", home))
        repositories = [Shop(each.parent, home) for each in folder.glob("*/.git")]
        for repository in repositories:
            subprocess.run(["git", "config", "--unset", "keepcoding.command"], cwd=repository.root)
        _replace_path(folder, top)
        _refuse_traces_of_this_machine(folder, repositories)
        with tarfile.open(archive, "w:xz") as packing:
            packing.add(folder, ".", filter=_without_owner)


def _replace_path(folder: Path, path: Path) -> None:
    """Worktrees and transcripts are stored by absolute path. One of the same length leaves a database sound.

    So whoever unpacks the archive has a repository that was moved.
    """
    for log in list(folder.rglob("*.db-wal")):  # its pages have checksums, so they go into the database first
        with closing(sqlite3.connect(str(log).removesuffix("-wal"))) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    real = os.fsencode(path)
    for file in filter(Path.is_file, folder.rglob("*")):
        if real in (data := file.read_bytes()):
            file.write_bytes(data.replace(real, b"/recorded".ljust(len(real), b"_")[: len(real)]))


def _refuse_traces_of_this_machine(folder: Path, repositories: list[Shop]) -> None:
    contents = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    for each in repositories:
        contents[each.root / ".git" / "objects"] = each.git("cat-file", "--batch-all-objects", "--batch")
    paths = (CHECKOUT, sys.prefix, sys.base_prefix, tempfile.gettempdir(), Path.home())
    traces = [*(f"{path}/" for path in paths), f"{getpass.getuser()}@", f"@{socket.gethostname()}"]
    found = [
        f"{path.relative_to(folder)} holds {trace}"
        for path, data in contents.items()
        for trace in traces
        if os.fsencode(trace) in data
    ]
    if found:
        sys.exit("\n".join(found))


def _without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member
