import json
import os
import pty
import shutil
import subprocess
import tomllib

import pytest

from keepcoding.domain.hook_settings import HOOK_SETTINGS
from keepcoding.domain.paths import is_host_settings
from keepcoding.domain.text import decode
from keepcoding.hooks.dialects import DIALECTS, kind_of
from keepcoding.integrations import launcher
from keepcoding.integrations.hosts import HOSTS, Setup
from keepcoding.integrations.parts import JsonHooks
from keepcoding.system.documents.reader import parse_document
from tests.support import Repo

THEIR_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./lint.sh"}]}
SETTINGS = json.dumps({"model": "é", "hooks": {"PreToolUse": [THEIR_HOOK]}}, indent=4, ensure_ascii=False)
THEIR_FILES = {
    ".claude/settings.json": SETTINGS,
    ".mcp.json": '{"mcpServers":{"other":{"command":"other"}}}',
    ".codex/config.toml": '# mine\nmodel = "x" # why\n[mcp_servers.other]\ncommand = "other"\n[tui]\na = 1',
    ".gemini/settings.json": '{\n\t// mine\n\t"ui": {"theme": "dark"},\n}\n',
    ".vscode/mcp.json": '{\n  "servers": {\n    // none yet\n  }\n}\n',
    ".cursor/hooks.json": '{\n  "version": 1,\n  "hooks": {\n    "stop": [{"command": "mine"}]\n  }\n}\n',
    "opencode.jsonc": '/* mine */ {\n  "$schema": "https://example.com/config.json"\n}',
    "AGENTS.md": "# Rules\n\nBe brief.",
}


def everything(*folders):
    return {
        str(path): path.read_bytes() if path.is_file() else None
        for folder in folders
        for path in folder.rglob("*")
        if ".git" not in path.parts
    }


def actions(reply):
    return {file["path"]: file["action"] for file in reply["files"]}


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("existing", [{}, THEIR_FILES], ids=["empty", "used"])
def test_install_is_idempotent_and_uninstall_restores_every_byte(repo, isolated_home, host, existing):
    repo.write(existing)
    before = everything(repo.root, isolated_home)
    planned = repo.ok("install", host, "--dry-run")
    assert everything(repo.root, isolated_home) == before
    assert not (repo.root / ".git/keep-coding").exists()

    reply = repo.ok("install", host)
    assert actions(reply) == actions(planned)
    assert set(actions(reply).values()) <= {"create", "update"}
    installed = everything(repo.root, isolated_home)
    assert set(actions(repo.ok("install", host)).values()) == {"unchanged"}
    assert repo.ok("uninstall", host, "--dry-run")["dryRun"]
    assert everything(repo.root, isolated_home) == installed

    repo.ok("uninstall", host, "--yes")
    assert everything(repo.root, isolated_home) == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_keeps_its_encoding_and_line_endings(repo, encoding, newline):
    original = SETTINGS.replace("\n", newline).encode(encoding)
    repo.write({".claude/settings.json": original})
    repo.ok("install", "claude")
    text = (repo.root / ".claude/settings.json").read_bytes().decode(encoding)
    assert text.count("\n") == text.count(newline)
    settings = json.loads(text)
    assert (settings["model"], settings["hooks"]["PreToolUse"][0]) == ("é", THEIR_HOOK)
    assert (
        settings["hooks"]["Stop"][0]["hooks"][0]["command"] == "keep-coding hook Stop --host claude; exit 0"
    )
    repo.ok("uninstall", "claude", "--yes")
    assert (repo.root / ".claude/settings.json").read_bytes() == original


def test_a_clone_with_no_ledger_uninstalls_to_the_same_bytes(repo):
    repo.write(THEIR_FILES)
    hosts = [name for name in HOSTS if name != "windsurf"]
    before = everything(repo.root)
    repo.ok("install", *hosts)
    assert "// mine" in repo.read(".gemini/settings.json")
    assert set(tomllib.loads(repo.read(".codex/config.toml"))["mcp_servers"]) == {"other", "keep_coding"}
    shutil.rmtree(repo.root / ".git/keep-coding")
    assert repo.ok("uninstall", "--yes")["hosts"] == hosts
    assert everything(repo.root) == before


def test_what_the_user_adds_after_the_install_survives(repo):
    repo.ok("install", "claude", "codex")
    settings = json.loads(repo.read(".claude/settings.json"))
    settings["hooks"]["Stop"][0]["hooks"].append({"type": "command", "command": "say done"})
    later = '\n# about the screen\n[tui]\ntheme = "dark"\n'
    skill = ".claude/skills/keep-coding/SKILL.md"
    repo.write(
        {
            ".claude/settings.json": json.dumps(settings, indent=2),
            ".codex/config.toml": repo.read(".codex/config.toml") + later,
            "AGENTS.md": repo.read("AGENTS.md") + "\nMine.\n",
            skill: "My own words.\n",
        }
    )
    assert actions(repo.ok("install", "claude"))[skill] == "kept"
    repo.ok("uninstall", "claude", "codex", "--yes")
    assert json.loads(repo.read(".claude/settings.json")) == {
        "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}
    }
    assert repo.read(".codex/config.toml") == later
    assert (repo.read("AGENTS.md"), repo.read(skill)) == ("Mine.\n", "My own words.\n")


@pytest.mark.parametrize(
    "toml",
    [
        'mcp_servers = { other = { command = "other" } }\n',
        'mcp_servers.other.command = "other"\n',
        '[mcp_servers]\nother = { command = "other" }\n',
        '[mcp_servers.other]\ncommand = "other"\n[mcp_servers.keep_coding]\nenabled = true\n',
    ],
)
def test_every_way_to_write_a_toml_table_is_merged(repo, toml):
    repo.write({".codex/config.toml": toml})
    repo.ok("install", "codex")
    servers = tomllib.loads(repo.read(".codex/config.toml"))["mcp_servers"]
    assert (servers["other"], servers["keep_coding"]["args"]) == (
        {"command": "other"},
        ["mcp", "--host", "codex"],
    )
    repo.ok("uninstall", "codex", "--yes")
    assert repo.read(".codex/config.toml") == toml


def test_a_server_that_the_user_set_up_is_left_alone_and_restored(repo):
    mine = '{"mcpServers": {"keep_coding": {"command": "keep-coding", "args": ["mcp", "--tools", "all"]}}}'
    repo.write({".mcp.json": mine})
    assert actions(repo.ok("install", "claude"))[".mcp.json"] == "unchanged"
    repo.ok("uninstall", "claude", "--yes")
    assert repo.read(".mcp.json") == mine


def test_shared_files_stay_until_their_last_host_goes(repo, tmp_path, isolated_home):
    repo.ok("install", "codex", "kilo", "windsurf")
    repo.ok("uninstall", "codex", "--yes")
    assert "keep-coding poll" in repo.read("AGENTS.md")

    other = Repo.create(tmp_path / "other")
    other.ok("install", "windsurf")
    other.ok("uninstall", "windsurf", "--yes")
    assert "keep_coding" in (isolated_home / ".codeium/windsurf/mcp_config.json").read_text()
    repo.ok("uninstall", "--yes")
    assert everything(repo.root) == {}


def test_options_and_a_moved_program_replace_the_old_entries(repo, monkeypatch):
    repo.write({".claude/settings.json": SETTINGS})
    reply = repo.ok("install", "claude", "opencode", "cursor", "--memory", "--auto-init")
    assert "Cursor: has no memory hook." in reply["userSteps"]
    prompt_hooks = json.loads(repo.read(".claude/settings.json"))["hooks"]["UserPromptSubmit"][0]["hooks"]
    assert [hook["command"] for hook in prompt_hooks] == [
        "keep-coding hook UserPromptSubmit --host claude --auto-init; exit 0",
        "keep-coding memory hook; exit 0",
    ]
    assert '"memory": true' in repo.read(".opencode/plugins/keep-coding.js")

    monkeypatch.setenv("PATH", os.path.dirname(shutil.which("git")))
    repo.ok("install", "claude", "opencode")
    settings = repo.read(".claude/settings.json")
    assert "memory" not in settings
    assert settings.count("hook Stop") == settings.count("/bin; keep-coding hook Stop") == 1
    assert json.loads(repo.read(".mcp.json"))["mcpServers"]["keep_coding"]["command"] == "sh"
    repo.ok("uninstall", "--yes")
    assert repo.read(".claude/settings.json") == SETTINGS
    assert [path.name for path in repo.root.iterdir() if path.name != ".git"] == [".claude"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (".mcp.json", '{"a": ', "not valid JSON"),
        (".mcp.json", "[]", "its top level is not an object"),
        (".mcp.json", '{"mcpServers": 3}', "`mcpServers` is not an object"),
        (".mcp.json", b"\x81\xff\x00", "Cannot merge"),
        (".mcp.json", b" " * 5_000_000, "larger than"),
        (".mcp.json/inside", "", "not a file"),
        (".claude/settings.json", '{"hooks": {"Stop": {}}}', "`hooks.Stop` is not a list"),
        (".claude/skills", "", "is not a folder"),
        (".codex/config.toml", "[a\n", ".codex/config.toml"),
        (".codex/config.toml", "[a]\nb = 1\n[a.b]\n", ".codex/config.toml"),
        (".codex/config.toml", "mcp_servers = 1\n", "`mcp_servers` is not an object"),
        ("AGENTS.md", "<!-- keep-coding:start -->\n", "unpaired"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_merged_changes_nothing(repo, name, content, cause):
    repo.write({name: content})
    before = everything(repo.root)
    result = repo.cli("install", "claude", "codex", "--json")
    assert (result.code, result.json["error"]["code"]) == (1, "unreadable-settings")
    assert cause in result.json["error"]["message"]
    assert everything(repo.root) == before


def test_links_are_written_through_but_not_into_another_kind_of_file(repo, isolated_home):
    repo.write({"CLAUDE.md": "Mine.\n"})
    (repo.root / "AGENTS.md").symlink_to("CLAUDE.md")
    (repo.root / "CLAUDE.md").chmod(0o640)
    repo.ok("install", "kilo")
    assert (repo.root / "AGENTS.md").is_symlink()
    assert "keep-coding poll" in repo.read("CLAUDE.md")
    repo.ok("uninstall", "kilo", "--yes")
    assert (repo.read("CLAUDE.md"), (repo.root / "CLAUDE.md").stat().st_mode & 0o777) == ("Mine.\n", 0o640)

    (repo.root / "AGENTS.md").unlink()
    (repo.root / "AGENTS.md").symlink_to(isolated_home / ".gitconfig")
    assert "another kind of file" in repo.cli("install", "kilo").err


def test_hosts_are_detected_or_named(repo, isolated_home, tmp_path, monkeypatch):
    programs = tmp_path / "bin"
    programs.mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(programs))
    assert repo.cli("install").code == 3
    (programs / "gemini").symlink_to(shutil.which("git"))
    (isolated_home / ".codex").mkdir()
    repo.write({".cursor/rules": ""})
    assert repo.ok("install", "--dry-run")["hosts"] == ["codex", "geminicli", "cursor"]
    assert repo.ok("install", "Claude-Code", "claude", "--dry-run")["hosts"] == ["claude"]
    result = repo.cli("install", "claude", "codx")
    assert (result.code, "Did you mean `codex`?" in result.err) == (2, True)


def test_no_trust_is_granted_and_the_user_is_told_the_step(repo, isolated_home):
    result = repo.cli("install", *HOSTS)
    assert "/hooks" in result.out
    for path, data in everything(repo.root, isolated_home).items():
        if path.endswith((".json", ".jsonc", ".toml")):
            text = json.dumps(parse_document(decode(data), "file", os.path.splitext(path)[1])).lower()
            assert not any(word in text for word in ("trust", "approv", "allow", "permission")), path


def test_uninstall_is_the_operators(repo):
    repo.ok("install", "claude")
    assert repo.cli("uninstall", "claude").code == 2
    assert "is not installed there" in repo.cli("uninstall", "codex", "--yes").out
    assert (repo.root / ".mcp.json").exists()


@pytest.mark.parametrize(("typed", "code"), [(b"y\n", 0), (b"n\n", 1)])
def test_a_terminal_is_shown_the_plan_first(repo, typed, code):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed)
    command = [Repo.PROGRAM, "install", "claude"]
    finished = subprocess.run(command, cwd=repo.root, stdin=terminal, capture_output=True, text=True)
    os.close(keyboard)
    os.close(terminal)
    assert "The plan for claude" in finished.stderr
    assert (finished.returncode, (repo.root / ".mcp.json").exists()) == (code, code == 0)


def test_a_newer_ledger_is_refused_and_a_damaged_one_is_not_needed(repo):
    repo.ok("install", "claude")
    (ledger,) = (repo.root / ".git/keep-coding/installs").iterdir()
    ledger.write_text('{"version": 2, "files": 7}')
    assert repo.cli("uninstall", "--yes", "--json").json["error"]["code"] == "newer-format"
    ledger.write_text("{")
    repo.ok("uninstall", "--yes")
    assert everything(repo.root) == {}


def test_the_hooks_know_every_host_event_and_file_that_install_writes():
    assert set(DIALECTS) == set(HOSTS)
    for host in HOSTS.values():
        for placement in host.placements(Setup()):
            assert all(
                is_host_settings(path) or path.startswith(("~/", "AGENTS.md")) for path in placement.paths
            )
            if placement.part.what == "hooks":
                assert placement.paths[0] in HOOK_SETTINGS
            if isinstance(placement.part, JsonHooks):
                assert all(map(kind_of, placement.part.entries))


def test_the_last_uninstall_names_the_launcher_that_other_repositories_may_need(repo, monkeypatch):
    monkeypatch.setattr(launcher, "is_on_path", lambda: False)
    repo.ok("install", "claude", "cursor")
    assert repo.ok("uninstall", "cursor", "--yes")["userSteps"] == []
    assert f"{launcher.path()} stays" in repo.cli("uninstall", "--yes").out
    assert launcher.path().exists()
