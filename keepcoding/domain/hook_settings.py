"""Where agent hosts keep their settings in a repository. Imported on the fast path."""

HOST_FOLDERS = (
    *(".agents", ".claude", ".codex", ".cursor", ".gemini", ".github/hooks", ".github/skills", ".idea"),
    *(".kilo", ".kilocode", ".kiro", ".opencode", ".vscode", ".windsurf"),
)
HOST_FILES = (".mcp.json", "kilo.json", "kilo.jsonc", "opencode.json", "opencode.jsonc")
# The files that tell a host to run our hooks, or could tell it not to.
HOOK_SETTINGS = (
    *(".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json", ".codex/config.toml"),
    *(".gemini/settings.json", ".cursor/hooks.json", ".windsurf/hooks.json"),
    *(".github/hooks/keep-coding.json", ".opencode/plugins/keep-coding.js"),
)
