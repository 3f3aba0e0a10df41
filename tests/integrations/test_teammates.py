"""The files that `install` writes are committed, and so run on machines that differ from the installer's."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from keepcoding.integrations.hosts import HOSTS, Setup
from keepcoding.integrations.parts import JsonHooks, hook_commands
from keepcoding.system import machine
from tests.hooked import begin
from tests.support import Repo

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="runs the commands with sh")

STRAY_EDIT = json.dumps({"tool_name": "Write", "tool_input": {"file_path": "check.py"}})


def run_hook(repo, command):
    return subprocess.run(
        ["sh", "-c", command], cwd=repo.root, input=STRAY_EDIT, capture_output=True, text=True
    )


@pytest.fixture
def off_path(monkeypatch):
    folders = [each for each in os.get_exec_path() if not shutil.which("keep-coding", path=each)]
    return lambda: monkeypatch.setenv("PATH", os.pathsep.join(folders))


def test_every_hook_allows_where_the_program_is_missing(repo, off_path):
    off_path()
    for setup in (Setup(memory=True), Setup(is_on_path=False)):
        parts = [each.part for host in HOSTS.values() for each in host.placements(setup)]
        commands = [
            each for part in parts if isinstance(part, JsonHooks) for each in hook_commands(part.add(""))
        ]
        assert len(commands) > 30
        for command in commands:
            finished = run_hook(repo, command)
            assert (finished.returncode, finished.stdout) == (0, ""), command


def test_a_copy_that_is_not_on_path_works_without_its_path_in_any_file(repo, off_path, isolated_home):
    begin(repo)
    off_path()
    repo.ok("install", *HOSTS)
    for name in repo.git("ls-files", "--others").splitlines():
        assert not any(str(path) in repo.read(name) for path in (Repo.PROGRAM.parent, isolated_home)), name

    hooks = {
        name: hook_commands(repo.read(name)) for name in (".claude/settings.json", ".windsurf/hooks.json")
    }
    assert "deny" in run_hook(repo, hooks[".claude/settings.json"][2]).stdout
    assert run_hook(repo, hooks[".windsurf/hooks.json"][1]).returncode == 2
    server = json.loads(repo.read(".mcp.json"))["mcpServers"]["keep_coding"]
    assert subprocess.run([server["command"], *server["args"]], stdin=subprocess.DEVNULL).returncode == 0


def test_a_shim_counts_as_the_program(repo, off_path, tmp_path, monkeypatch):
    off_path()
    (tmp_path / "keep-coding").write_text("#!/bin/sh\n")
    (tmp_path / "keep-coding").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    repo.ok("install", "claude")
    assert all(
        each.startswith("keep-coding hook") for each in hook_commands(repo.read(".claude/settings.json"))
    )


def test_windows_gets_plain_commands_and_is_told_about_path(repo, off_path, monkeypatch):
    off_path()
    monkeypatch.setattr(machine, "STARTS_SCRIPTS", False)
    assert any("to PATH" in step for step in repo.ok("install", "codex")["userSteps"])
    handler = json.loads(repo.read(".codex/hooks.json"))["hooks"]["Stop"][0]["hooks"][0]
    assert handler["commandWindows"] == "keep-coding hook Stop --host codex"
    assert handler["command"] == "keep-coding hook Stop --host codex; exit 0"
