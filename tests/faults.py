"""Real faults: a disk that is full, a read-only mount, and a user whom permissions bind."""

import ctypes
import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
import traceback
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support import Repo, Result

_NEW_MOUNTS_AND_USER = 0x00020000 | 0x10000000
_PAGE = 4096
_AMPLE = "size=256m"


@functools.cache
def _can_unshare(*arguments):
    command = ["unshare", *arguments]
    return bool(shutil.which("unshare")) and subprocess.run(command, capture_output=True).returncode == 0


def with_own_mounts(test):
    """Run the test in a forked process with a mount namespace of its own, so that no mount outlives it."""

    @functools.wraps(test)
    def forked(**fixtures):
        if not _can_unshare("-rm", "mount", "-t", "tmpfs", "tmpfs", tempfile.gettempdir()):
            pytest.skip(
                "needs unprivileged mount namespaces (`unshare -rm`), which this machine does not allow"
            )
        reading, writing = os.pipe()
        if not (child := os.fork()):
            try:
                _enter_namespace()
                test(**fixtures)
                os._exit(0)
            except BaseException:
                os.write(writing, traceback.format_exc().encode())
            finally:
                os._exit(1)
        os.close(writing)
        with open(reading) as pipe:
            failure = pipe.read()
        if os.waitpid(child, 0)[1]:
            pytest.fail(failure, pytrace=False)

    return forked


def _enter_namespace():
    user, group = os.geteuid(), os.getegid()
    assert ctypes.CDLL(None).unshare(_NEW_MOUNTS_AND_USER) == 0
    for name, content in {"setgroups": "deny", "uid_map": f"0 {user} 1", "gid_map": f"0 {group} 1"}.items():
        Path("/proc/self", name).write_text(content)


def _mount(*arguments):
    subprocess.run(["mount", *map(str, arguments)], check=True)


class Disk:
    """A file system of its own at `folder`. Needs `with_own_mounts`."""

    def __init__(self, folder):
        folder.mkdir()
        _mount("-t", "tmpfs", "-o", _AMPLE, "tmpfs", folder)
        self.folder = folder.resolve()
        (folder / "filler").write_text("A tmpfs of size 0 has no limit, so it is never empty.")

    @contextmanager
    def with_room_for(self, pages):
        counts = os.statvfs(self.folder)
        used = (counts.f_blocks - counts.f_bfree) * counts.f_frsize
        _mount("-o", f"remount,size={used + pages * _PAGE}", self.folder)
        yield
        _mount("-o", f"remount,{_AMPLE}", self.folder)


@contextmanager
def mounted_read_only(folder, but=None):
    """Needs `with_own_mounts`."""
    if but:
        _mount("--bind", but, but)
    _mount("--rbind", folder, folder)
    _mount("-o", "remount,bind,ro", folder)
    yield
    _mount("-o", "remount,bind,rw", folder)


@contextmanager
def without_write_permission(folder):
    modes = {path: path.stat().st_mode for path in (folder, *folder.rglob("*"))}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


def spawn_unprivileged(repo, *arguments):
    """Permissions do not bind root, who therefore runs it as an ordinary user that owns the same files."""
    as_user = ["--map-user=1000", "--map-group=1000"]
    if sys.platform == "win32" or (os.geteuid() == 0 and not _can_unshare(*as_user, "true")):
        pytest.skip("needs a user other than root, or `unshare --map-user` to become one")
    command = [*(["unshare", *as_user] if os.geteuid() == 0 else []), Repo.PROGRAM, *arguments]
    finished = subprocess.run(command, cwd=repo.root, input="", capture_output=True, text=True)
    return Result(finished.returncode, finished.stdout, finished.stderr)


def complaints(repo):
    """What `doctor` finds amiss, other than that no agent host is set up."""
    checks = repo.cli("doctor", "--json").json["checks"]
    return [each for each in checks if each["outcome"] != "ok" and not each["name"].startswith("host")]


def follow_advice(repo, hint):
    """Run the first command of a hint, exactly as it is written."""
    command = re.search("`(.+?)`", hint)[1]
    confirmed = f"{command} --yes" if command.startswith("keep-coding") else command
    finished = subprocess.run(confirmed, shell=True, cwd=repo.root, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
