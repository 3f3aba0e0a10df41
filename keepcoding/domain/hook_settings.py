"""The files where a host is told to run our hooks, or could be told not to. Imported on the fast path."""

HOOK_SETTINGS = (
    *(".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json", ".codex/config.toml"),
    *(".gemini/settings.json", ".cursor/hooks.json", ".windsurf/hooks.json"),
    *(".github/hooks/keep-coding.json", ".opencode/plugins/keep-coding.js"),
)
