"""Real repositories, and the real command line to drive them with."""

import contextlib
import io
import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest

from keepcoding.__main__ import run
from keepcoding.git.repository import Repository
from keepcoding.git.saved import full_revision

CHECKOUT = Path(__file__).resolve().parent.parent


def shared(relative):
    """A path under the data folder beside the checkout; the test skips where that is absent."""
    path = CHECKOUT.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"needs ../shared/{relative}, which is not distributed with the project")
    return path


def files_under(folder):
    """Return the content and the modification time of each file in a folder, without following links."""
    files = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return {
        path.relative_to(folder).as_posix(): (
            path.is_symlink() or path.read_bytes(),
            path.lstat().st_mtime_ns,
        )
        for path in files
        if ".git" not in path.relative_to(folder).parts
    }


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def text(self):
        return self.out + self.err


@dataclass
class Repo:
    root: Path

    PROGRAM = Path(sys.executable).with_name("keep-coding")

    @classmethod
    def create(cls, root):
        root.mkdir(parents=True)
        repo = cls(root.resolve())
        repo.git("init", "-q", "--template=")
        return repo

    def git(self, *arguments, check=True):
        command = ["git", "-c", "color.ui=never", *map(str, arguments)]
        finished = subprocess.run(command, cwd=self.root, capture_output=True, text=True)
        assert not check or finished.returncode == 0, finished.stderr
        return finished.stdout.rstrip("\n")

    def write(self, files):
        """Write {path: text or bytes}; text is dedented, and None deletes the file."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    def saved(self, ref, path):
        """Return a file that one of our refs keeps, whether it is tracked or not."""
        return self.git("show", f"{full_revision(Repository.at(self.root), ref)}:{path}")

    def commit(self, files=None, message="change"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def cli(self, *arguments, stdin=""):
        """Run the command line in this process, which is much quicker than `spawn`."""
        data = stdin if isinstance(stdin, bytes) else stdin.encode()
        streams = [
            io.TextIOWrapper(io.BytesIO(each), encoding="utf-8", write_through=True)
            for each in (data, b"", b"")
        ]
        with (
            contextlib.chdir(self.root),
            mock.patch.multiple(sys, stdin=streams[0], stdout=streams[1], stderr=streams[2]),
        ):
            code = run(list(map(str, arguments)))
        return Result(code, *(stream.buffer.getvalue().decode() for stream in streams[1:]))

    def ok(self, *arguments, stdin=""):
        """Run with --json, require success, and return the reply."""
        result = self.cli(*arguments, "--json", stdin=stdin)
        assert result.code == 0, result.text
        return result.json

    def spawn(self, *arguments, stdin="", env=None):
        """Run the installed program as its own process."""
        command = [self.PROGRAM, *map(str, arguments)]
        finished = subprocess.run(
            command, cwd=self.root, input=stdin, capture_output=True, text=True, env=env
        )
        return Result(finished.returncode, finished.stdout, finished.stderr)
