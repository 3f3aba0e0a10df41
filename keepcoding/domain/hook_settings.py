"""Where agent hosts keep their settings in a repository. Imported on the fast path."""

HOST_FOLDERS = (
    *(".agents", ".claude", ".codex", ".cursor", ".gemini", ".github/hooks", ".github/skills", ".idea"),
    *(".github/copilot", ".kilo", ".kilocode", ".kiro", ".opencode", ".vscode", ".windsurf"),
)
# Where hosts make Git worktrees of their own, for a session or a subagent.
HOST_WORKTREES = (".claude/worktrees/", ".gemini/worktrees/", ".kilo/worktrees/")
COPILOT_HOOKS = ".github/hooks/keep-coding-copilot.json"
HOST_FILES = (".mcp.json", ".github/mcp.json", "kilo.json", "kilo.jsonc", "opencode.json", "opencode.jsonc")
# The files that tell a host to run our hooks, or could tell it not to.
HOOK_SETTINGS = (
    *(".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json", ".codex/config.toml"),
    *(".gemini/settings.json", ".cursor/hooks.json", ".windsurf/hooks.json"),
    *(".github/hooks/keep-coding.json", ".opencode/plugins/keep-coding.js", ".kilo/plugins/keep-coding.js"),
    *(COPILOT_HOOKS, ".github/copilot/settings.json", ".github/copilot/settings.local.json"),
    *(".copilot/settings.json", ".claude/scheduled_tasks.json"),  # a scheduled prompt passes for the user's
)
