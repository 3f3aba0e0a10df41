"""Hosts' files in unusual forms. The ledger is deleted, so that `uninstall` has to edit them."""

import shutil
import tomllib

import pytest

from keepcoding.system.documents.reader import parse_document


def uninstall_by_editing(repo):
    shutil.rmtree(repo.root / ".git/keep-coding")
    repo.ok("uninstall", "--yes")


@pytest.mark.parametrize(
    "rules",
    ["# 規則、手順。\n".encode("shift_jis"), b"# Rules\r\rBe brief.\r", "Zoë's café ".encode() + b"\x81\n"],
)
def test_instructions_keep_bytes_that_we_cannot_read(repo, rules):
    repo.write({"AGENTS.md": rules})
    repo.ok("install", "kilo")
    installed = (repo.root / "AGENTS.md").read_bytes()
    assert installed.startswith(rules + rules[-1:] + b"<!-- keep-coding:start -->" + rules[-1:])
    uninstall_by_editing(repo)
    assert (repo.root / "AGENTS.md").read_bytes() == rules


def test_a_stray_carriage_return_does_not_change_the_blocks_line_endings(repo):
    repo.write({"AGENTS.md": b"# Rules\n\nBe brief.\r"})
    repo.ok("install", "kilo")
    assert {file["action"] for file in repo.ok("install", "kilo")["files"]} == {"unchanged"}
    assert (repo.root / "AGENTS.md").read_bytes().count(b"\r") == 1


def test_settings_that_hold_only_comments_are_added_to(repo):
    repo.write({".vscode/mcp.json": '// {"servers": {}}'})
    repo.ok("install", "vscode")
    text = repo.read(".vscode/mcp.json")
    assert text.startswith('// {"servers": {}}\n{')
    assert list(parse_document(text, "file", ".json")["servers"]) == ["keep_coding"]


def test_a_server_whose_arguments_are_no_list_is_the_users(repo):
    mine = '{"mcpServers": {"keep_coding": {"command": "mine", "args": null}}}'
    repo.write({".mcp.json": mine})
    repo.ok("install", "claude")
    assert repo.read(".mcp.json") == mine


def test_our_table_goes_with_its_subtables_and_the_comments_after_it_stay(repo):
    repo.write({".codex/config.toml": 'model = "x"\n'})
    repo.ok("install", "codex")
    later = '\n# about the screen\n[tui]\ntheme = "dark"\n'
    with (repo.root / ".codex/config.toml").open("a") as file:
        file.write(f'{later}\n[mcp_servers.keep_coding.env]\nA = "1"\n')
    uninstall_by_editing(repo)
    assert repo.read(".codex/config.toml") == f'model = "x"\n{later}'


def test_a_server_that_is_there_is_completed_and_not_declared_again(repo):
    tables = (
        '[mcp_servers.keep_coding]\nenabled = true\n[tui]\na = 1\n[mcp_servers.other]\ncommand = "other"\n'
    )
    repo.write({".codex/config.toml": tables})
    repo.ok("install", "codex")
    ours = tomllib.loads(repo.read(".codex/config.toml"))["mcp_servers"]["keep_coding"]
    assert (ours["enabled"], ours["args"]) == (True, ["mcp", "--host", "codex"])


def test_no_key_moves_to_another_table(repo):
    repo.write({".codex/config.toml": 'mcp_servers.other.command = "other"\nmodel = "x"\n'})
    repo.ok("install", "codex")
    settings = tomllib.loads(repo.read(".codex/config.toml"))
    assert (settings["model"], set(settings["mcp_servers"])) == ("x", {"other", "keep_coding"})


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (".mcp.json", "```json\n{}\n```\n", "Markdown code fence"),
        ("AGENTS.md", "規則\nBe brief.".encode("utf-16-le"), "not a text file"),
        (".mcp.json", "{,}", "line 1 column 2"),
        (".codex/config.toml", "[a]\nb = 1\nb = 2\n", "not valid TOML"),
        (".codex/config.toml", "a = " + "[" * 5000, "nest"),
        (".codex/config.toml", "a." * 5000 + "a = 1", "more than 50 levels deep"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_the_host_could_not_read_either_is_refused_by_name(repo, name, content, cause):
    repo.write({name: content})
    before = (repo.root / name).read_bytes()
    result = repo.cli("install", "claude", "codex", "--json")
    assert (result.code, result.json["error"]["code"]) == (1, "unreadable-settings")
    assert cause in result.json["error"]["message"]
    assert (repo.root / name).read_bytes() == before
