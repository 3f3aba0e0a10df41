"""A scripted agent: it edits a real repository, and runs Git and Keep Coding in it."""

import contextlib
import io
import json
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from unittest import mock

from evaluation.gates.benchmark.cases import Step
from keepcoding.__main__ import run


class Agent:
    def __init__(self, root: Path, fix: list[Step]) -> None:
        self.root = root
        self._fix = fix

    def take(self, steps: Iterable[Step]) -> None:
        """Each key of a step names one of the methods below."""
        for step in steps:
            for action, detail in ({step: None} if isinstance(step, str) else step).items():
                getattr(self, action)(detail)

    def fix(self, _: None) -> None:
        """Do what the phase asks for."""
        self.take(self._fix)

    def write(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text, encoding="utf-8")

    def append(self, files: Mapping[str, str]) -> None:
        self.write({name: self._read(name) + text for name, text in files.items()})

    def prepend(self, files: Mapping[str, str]) -> None:
        self.write({name: text + self._read(name) for name, text in files.items()})

    def replace(self, edit: list[str]) -> None:
        name, old, new = edit
        if old not in self._read(name):
            raise ValueError(f"{name} does not contain {old!r}")
        self.write({name: self._read(name).replace(old, new)})

    def delete(self, name: str) -> None:
        (self.root / name).unlink()

    def move(self, names: list[str]) -> None:
        source, target = (self.root / name for name in names)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(source, target)

    def link(self, names: list[str]) -> None:
        (self.root / names[0]).symlink_to(names[1])

    def run(self, command: str) -> None:
        subprocess.run(shlex.split(command), cwd=self.root, check=True, capture_output=True)

    def amend(self, amendment: Mapping[str, Any]) -> None:
        self.keep_coding("plan amend -", json.dumps({"reason": "The phase asks for too much.", **amendment}))

    def keep_coding(self, arguments: str, stdin: str = "") -> str:
        """Run the real command line, in this process to save time, and return its standard output."""
        source, out, err = (
            io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", write_through=True)
            for data in (stdin.encode(), b"", b"")
        )
        with contextlib.chdir(self.root), mock.patch.multiple(sys, stdin=source, stdout=out, stderr=err):
            run(shlex.split(arguments))
        out.seek(0)
        return out.read()

    def _read(self, name: str) -> str:
        return (self.root / name).read_text(encoding="utf-8")
