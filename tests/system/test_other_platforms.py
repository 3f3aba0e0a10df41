"""Windows, macOS and network drives, each simulated by the one way in which it differs."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from keepcoding.domain.command_line import parse_command
from keepcoding.ecosystems.detection import likely_commands
from keepcoding.execution.checkouts import temporary_checkout
from keepcoding.execution.ignored_files import changed_ns
from keepcoding.execution.toolchain import Toolchain
from keepcoding.git.repository import Repository
from keepcoding.system import disks, machine


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(machine, "STARTS_SCRIPTS", False)


@pytest.mark.skipif(sys.platform == "win32", reason="the set-up makes symbolic links")
@pytest.mark.parametrize("max_files", [10_000, 0], ids=["copied", "too large to copy"])
def test_a_checkout_gets_its_packages_where_symbolic_links_are_refused(repo, monkeypatch, max_files):
    repo.commit({".gitignore": "node_modules/\n.venv/\n", "packages/own/index.js": "own"})
    repo.write({"node_modules/pad/cli.js": "pad", "node_modules/.bin/.keep": ""})
    (repo.root / "node_modules/.bin/pad").symlink_to("../pad/cli.js")
    (repo.root / "node_modules/own").symlink_to("../packages/own")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo.root / ".venv"], check=True)

    def refuse(*_, **__):
        raise OSError(22, "A required privilege is not held by the client")

    monkeypatch.setattr(os, "symlink", refuse)
    monkeypatch.setattr("keepcoding.execution.copies.MAX_PACKAGE_FILES", max_files)
    real = Repository.at(repo.root)
    with temporary_checkout(real, real.tree_of("HEAD"), ignored=["node_modules/", ".venv/"]) as place:
        names = ("pad/cli.js", ".bin/pad", "own/index.js")
        assert [(place.root / "node_modules" / name).read_text() for name in names] == ["pad", "pad", "own"]
        assert (place.root / ".venv/bin/python").is_file()


def test_a_windows_path_in_a_command_keeps_its_backslashes():
    line = parse_command(r"cd src\app && .\.venv\Scripts\pytest tests\test_a.py a\ b 'c\d' e\\f")
    assert line.folder == "src/app"
    assert line.argv == [r".\.venv\Scripts\pytest", r"tests\test_a.py", "a b", r"c\d", r"e\f"]


def test_a_program_named_by_its_path_gets_the_endings_of_pathext(repo, windows, monkeypatch):
    monkeypatch.setenv("PATHEXT", ".EXE;.BAT")
    repo.write({"gradlew": "", "gradlew.bat": ""})
    tools = Toolchain(Repository.at(repo.root), repo.root)
    assert [tools.find(name, "").name for name in ("./gradlew", "./gradlew.bat")] == ["gradlew.bat"] * 2


def test_an_edit_is_dated_where_ctime_is_the_time_of_creation(monkeypatch):
    monkeypatch.setattr(Path, "lstat", lambda path: SimpleNamespace(st_ctime_ns=1, st_mtime_ns=2))
    assert changed_ns(Path("edited")) == 2


def test_proposed_commands_name_what_the_platform_has(tree, windows, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name, **_: name if name in ("python3", "ninja") else None)
    files = tree(
        {"CMakeLists.txt": "enable_testing()\n", "conftest.py": "", "tests/test_a.py": "def test_a(): pass\n"}
    )
    proposed = " ".join(likely_commands(files))
    assert ('--build-generator "Ninja"' in proposed, "python3 -m pytest" in proposed) == (True, True)


@pytest.mark.skipif(sys.platform != "linux", reason="replaces Linux's list of mounts")
def test_a_journal_on_a_network_drive_has_no_write_ahead_log_and_doctor_says_so(shop, tmp_path, monkeypatch):
    (tmp_path / "mounts").write_text(f"/dev/a / ext4 rw 0 0\nserver:/home {shop.root} nfs4 rw 0 0\n")
    monkeypatch.setattr(disks, "_MOUNTS", tmp_path / "mounts")
    shop.ok("init", stdin="Extend the cart")
    with closing(sqlite3.connect(shop.root / ".git/keep-coding/state.db")) as journal:
        assert journal.execute("PRAGMA journal_mode").fetchone() == ("delete",)
    assert "network file system" in shop.cli("doctor").text
    assert not disks.is_on_network(tmp_path)
