"""The packaged plugins and their marketplaces, made from the same data as `install`."""

import json
from typing import Any

from keepcoding import __version__
from keepcoding.integrations import hosts
from keepcoding.integrations.parts import SERVER

_NAME = "keep-coding"
_DESCRIPTION = "Keeps a coding agent in scope and at work until the gates pass. Needs `keep-coding` on PATH."
_AUTHOR = {"name": "Keep Coding"}


def packaged_files() -> dict[str, str]:
    """Every generated file, by its path from the root of the project."""
    setup = hosts.Setup()
    identity = {"name": _NAME, "version": __version__, "description": _DESCRIPTION}
    documents: dict[str, Any] = {
        ".claude-plugin/marketplace.json": {
            "name": _NAME,
            "description": "Keep Coding for Claude Code.",
            "owner": _AUTHOR,
            "plugins": [{"name": _NAME, "description": _DESCRIPTION, "source": "./plugins/claude"}],
        },
        "plugins/claude/.claude-plugin/plugin.json": {**identity, "author": _AUTHOR, "license": "MIT"},
        "plugins/claude/.mcp.json": {"mcpServers": {SERVER: setup.server()}},
        "plugins/claude/hooks/hooks.json": {"hooks": hosts.claude_hooks(setup).entries},
        ".agents/plugins/marketplace.json": {
            "name": _NAME,
            "plugins": [{"name": _NAME, "source": {"source": "local", "path": "./plugins/codex"}}],
        },
        "plugins/codex/.codex-plugin/plugin.json": {
            **identity,
            "skills": "./skills/",
            "mcpServers": "./.mcp.json",
        },
        "plugins/codex/.mcp.json": {"mcpServers": {SERVER: hosts.codex_server(setup)}},
        "plugins/codex/hooks/hooks.json": {"hooks": hosts.codex_hooks(setup).entries},
        "plugins/gemini/gemini-extension.json": {
            **identity,
            "mcpServers": {SERVER: hosts.gemini_server(setup)},
        },
        "plugins/gemini/hooks/hooks.json": {"hooks": hosts.gemini_hooks(setup).entries},
    }
    files = {path: json.dumps(document, indent=2) + "\n" for path, document in documents.items()}
    for folder in ("claude", "codex", "gemini"):
        files[f"plugins/{folder}/skills/{_NAME}/SKILL.md"] = hosts.skill_text()
    return files
