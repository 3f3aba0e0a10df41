"""Detached worktrees that share nothing: each has a Git directory of its own, with one commit in it.

`git worktree` would share one object store, where an arm could find what the other had committed.
"""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from keepcoding.domain.paths import ALWAYS_IGNORED
from keepcoding.evaluation.tasks import Files, Origin
from keepcoding.git.repository import Repository
from keepcoding.system.locations import Location

# The user's own settings (line endings, filters, ignore rules) must not alter a frozen tree.
_PLAIN_GIT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
_SETTINGS = """\
[core]
\tautocrlf = false
\tattributesFile = /dev/null
\texcludesFile = /dev/null
[user]
\tname = Evaluation
\temail = evaluation@example.com
[commit]
\tgpgSign = false
"""
_EXCLUDES = "".join(f"{pattern}\n" for pattern in ALWAYS_IGNORED)
_IMPORTED = "refs/import"
_SHA256_DIGITS = 64


class Seed:
    """The Git directory that every run of one task copies."""

    def __init__(self, folder: Path, start: Files | Origin) -> None:
        folder.mkdir()
        git = _repository(folder)
        self.git_dir = git.git_dir
        long_ids = isinstance(start, Origin) and len(start.commit) == _SHA256_DIGITS
        formats = {"GIT_DEFAULT_HASH": "sha256" if long_ids else "sha1", "GIT_DEFAULT_REF_FORMAT": "files"}
        git.run("init", "-q", "--template=", env={**_PLAIN_GIT, **formats})
        with (self.git_dir / "config").open("a", encoding="utf-8") as settings:
            settings.write(_SETTINGS)
        if isinstance(start, Origin):
            # Later commits, which may hold the answer, stay behind.
            only_this = ("-q", "--depth=1", "--no-tags", "--no-write-fetch-head", "--no-auto-gc")
            source = start.repository.common_dir.as_uri()
            git.run("-c", "protocol.version=2", "fetch", *only_this, source, start.commit)
            self.commit = start.commit
        else:
            self.commit = git.text("fast-import", "--quiet", stdin=_import_stream(start), env=_PLAIN_GIT)
            (self.git_dir / _IMPORTED).unlink()
        overlay_files(self.git_dir, {"HEAD": f"{self.commit}\n".encode(), "info/exclude": _EXCLUDES.encode()})


class Worktree:
    """A checkout for one run, and a record of its changes that the agent cannot reach."""

    def __init__(self, seed: Seed, root: Path, private: Path) -> None:
        self.root = root
        self.commit = seed.commit
        self._git = _repository(root)
        shutil.copytree(seed.git_dir, self._git.git_dir)
        self._git.run("read-tree", "-u", "--reset", "HEAD", env=_PLAIN_GIT)
        (private / "objects").mkdir()
        shutil.copy2(self._git.git_dir / "index", private / "index")
        # From here on the worktree's own Git directory is the agent's, so we never read it again.
        self._private = {
            **_PLAIN_GIT,
            "GIT_DIR": str(seed.git_dir),
            "GIT_WORK_TREE": str(root),
            "GIT_INDEX_FILE": str(private / "index"),
            "GIT_OBJECT_DIRECTORY": str(private / "objects"),
        }
        overlay_files(private, {"objects/info/alternates": os.fsencode(seed.git_dir / "objects")})

    def snapshot(self) -> str:
        if self.root.is_symlink() or self.root.is_file():
            self.root.unlink()
        self.root.mkdir(parents=True, exist_ok=True)  # deleting it is an edit like any other
        self._git.attempt("add", "-A", "--ignore-errors", env=self._private)
        return self._git.text("write-tree", env=self._private)

    def changed_paths(self, old: str, new: str) -> list[str]:
        return self._git.fields("diff-tree", "-r", "-z", "--name-only", old, new, env=self._private)

    def patch(self, old: str, new: str) -> bytes:
        return self._git.run("diff-tree", "-r", "-p", "--binary", old, new, env=self._private)

    def apply(self, patch: bytes) -> None:
        self._git.run("apply", "--whitespace=nowarn", stdin=patch, env=self._private)


def overlay_files(root: Path, files: Mapping[str, bytes | None]) -> None:
    """Write files into a tree, or delete those that are None, never following a link that is in the way."""
    for name, data in files.items():
        path = root
        for step in name.split("/"):
            path /= step
            if path.is_symlink() or (path.exists() and not path.is_dir()):
                path.unlink()
        if path.is_dir():
            shutil.rmtree(path)
        if data is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            path.chmod(_mode(data))


def _mode(data: bytes) -> int:
    """Make scripts executable. File modes survive neither a wheel nor a manifest."""
    return 0o755 if data.startswith(b"#!") else 0o644


def _repository(root: Path) -> Repository:
    return Repository(Location(str(root), str(root / ".git"), str(root / ".git")))


def _import_stream(files: Files) -> bytes:
    """Build one commit with a fixed author, date and message, so that its id depends only on the files."""
    author = b"committer Evaluation <evaluation@example.com> 1767225600 +0000\n"
    parts = [b"commit %s\nmark :1\n" % _IMPORTED.encode(), author, b"data 6\nStart\n"]
    for path, data in sorted(files.items()):
        quoted = b"".join(b"\\%03o" % byte for byte in path.encode(errors="surrogateescape"))
        parts.append(b'M %o inline "%s"\ndata %d\n%s\n' % (_mode(data), quoted, len(data), data))
    return b"".join([*parts, b"\nget-mark :1\n"])
