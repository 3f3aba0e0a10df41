import json
import os
import time

from keepcoding.git.repository import Repository
from keepcoding.integrations.health import checks


def report(repo):
    return {check.name: (check.outcome, check.message) for check in checks(Repository.at(repo.root))}


def test_hooks_are_ok_only_once_they_have_fired(repo):
    assert report(repo) == {"hosts": ("warning", "No agent host is set up.")}
    repo.ok("install", "codex")
    assert report(repo)["host:codex"] == (
        "warning",
        "Codex: the hooks are installed, but have never fired here.",
    )

    for host in ("codex", "claude"):  # the second as its plugin would
        repo.cli("hook", "SessionStart", "--host", host, stdin="{}")
    assert report(repo)["host:codex"] == ("ok", "Codex: a hook last fired just now.")
    os.utime(repo.root / ".git/keep-coding/hook-fired-claude", (0, time.time() - 3 * 86400))
    assert report(repo)["host:claude"] == ("ok", "Claude Code: a hook last fired 3 days ago.")

    repo.ok("uninstall", "codex", "--yes")
    assert "host:codex" not in report(repo)


def test_a_broken_installation_is_named(repo):
    repo.ok("install", "claude")
    settings = repo.read(".claude/settings.json")
    repo.write({".claude/settings.json": settings.replace('"keep-coding ', '"/gone/keep-coding ')})
    assert "runs `/gone/keep-coding`, which cannot be found" in report(repo)["host:claude"][1]
    repo.write({".claude/settings.json": settings.replace("; exit 0", "")})
    assert "older hooks" in report(repo)["host:claude"][1]
    repo.write({".claude/settings.json": settings, ".mcp.json": json.dumps({})})
    assert report(repo)["host:claude"] == ("warning", "Claude Code: .mcp.json lacks our MCP server.")
    repo.write({".mcp.json": "{"})
    assert "not valid JSON" in report(repo)["host:claude"][1]


def test_hook_errors_are_reported_and_their_log_is_bounded(repo):
    repo.ok("install", "claude")
    log = repo.root / ".git/keep-coding/hook-errors.log"
    log.write_text("1\tlong ago\n" * 10_000)
    assert "hook-errors" not in report(repo)
    repo.cli("hook", "Stop", stdin="[]")
    outcome, message = report(repo)["hook-errors"]
    assert (outcome, "claude Stop: ValueError: the input is not a JSON object" in message) == (
        "warning",
        True,
    )
    assert len(log.read_text().splitlines()) == 1
