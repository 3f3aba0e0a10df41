"""The table of agent hosts: how to detect each one, which files to install, and what the user must do by hand."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from keepcoding.domain.errors import UsageError
from keepcoding.domain.hook_settings import COPILOT_HOOKS
from keepcoding.domain.model import did_you_mean
from keepcoding.integrations import launcher
from keepcoding.integrations.launcher import PROGRAM
from keepcoding.integrations.parts import JsonHooks, JsonServer, MarkdownBlock, Part, TomlServer, WholeFile
from keepcoding.system import machine
from keepcoding.system.resources import bundled

CLAIM_SKILL = "keep-coding-claims"
SHARED_FOLDER = ".agents"  # several hosts read skills from it
_HOOK_SECONDS = 10
_MEMORY_HOOK_SECONDS = 60
_PROMPT_HOOK_SECONDS = 600  # it may have to begin a project, or to apply the user's answer
_TOOL_SECONDS = 3600  # a checkpoint runs the project's tests

# Codex gives an MCP server only the variables that are named to it. On Windows we cannot restore the rest.
_FORWARDED = ("STATE_DIR", "EXECUTION_POLICY_PATH", "CRITIC_COMMAND", "PLAYBOOK_PATH")

INSTRUCTIONS = """\
## Keep Coding

Long jobs here run under Keep Coding; its `keep-coding` skill says how. If you were not handed a Keep Coding
brief, run `keep-coding context` before you edit. Then, at each new turn, run `keep-coding poll SEQUENCE` with
the last sequence that you saw. While there is a project, follow its next step, change only what the running
phase allows, and finish with a checkpoint that passes or with `keep-coding block`.
"""


@dataclass(frozen=True)
class Setup:
    """How a host finds our program, and the features that the user turned on.

    The files always name plain `keep-coding`, so that a team can commit them.
    """

    is_on_path: bool = True  # if not, the commands also search the folder of `launcher.py`
    memory: bool = False
    auto_init: bool = False

    @classmethod
    def here(cls, *, memory: bool = False, auto_init: bool = False) -> "Setup":
        return cls(launcher.is_on_path() or not machine.STARTS_SCRIPTS, memory, auto_init)

    def hook(self, event: str, host: str, *, is_prompt: bool = False) -> str:
        return self.shell_command(self.plain_hook(event, host, is_prompt=is_prompt))

    def plain_hook(self, event: str, host: str, *, is_prompt: bool = False) -> str:
        return f"{PROGRAM} hook {event} --host {host}{' --auto-init' if is_prompt and self.auto_init else ''}"

    def shell_command(self, command: str, ending: str = "exit 0") -> str:
        """Return a line that sh and PowerShell both run, and that succeeds where our program is missing.

        Some hosts deny a tool when its hook fails, which would lock out a teammate without Keep Coding.
        """
        return f"{'' if self.is_on_path else f'{launcher.EXTEND_PATH}; '}{command}; {ending}"

    def server(self, host: str | None = None, **settings: Any) -> dict[str, Any]:
        """Name the `host` if the server must adapt to it."""
        words = [PROGRAM, "mcp", *(["--host", host] if host else [])]
        if not self.is_on_path:
            words = ["sh", "-c", f"{launcher.EXTEND_PATH} exec {' '.join(words)}"]
        return {"command": words[0], "args": words[1:], **settings}


@dataclass(frozen=True)
class Placement:
    """A part and its file. `paths` start at the root or at `~`; the first that exists is used, or else the first."""

    paths: tuple[str, ...]
    part: Part


def _place(paths: str, part: Part) -> Placement:
    return Placement(tuple(paths.split()), part)


@dataclass(frozen=True)
class Host:
    name: str
    title: str
    programs: tuple[str, ...]
    marker_paths: tuple[str, ...]  # if one exists, the user has this host
    placements: Callable[[Setup], list[Placement]]  # the first shows whether we are installed
    user_steps: tuple[str, ...]
    # For `claims init --integrate`: its skill folder and its guidance file.
    claims: tuple[str, str] | None = None
    has_memory_hook: bool = False

    def has_settings(self, root: Path) -> bool:
        return any(resolve(root, path).exists() for path in self.marker_paths)


def skill_text(name: str = PROGRAM) -> str:
    return (bundled("skills") / name / "SKILL.md").read_text(encoding="utf-8")


def skill(folder: str, name: str = PROGRAM, overwrite: bool = False) -> Placement:
    part = WholeFile("skill", skill_text(name), mark="" if overwrite else None)
    return _place(f"{folder}/skills/{name}/SKILL.md", part)


_AGENTS = _place("AGENTS.md", MarkdownBlock(INSTRUCTIONS))


def _grouped_hooks(
    setup: Setup, host: str, matchers: dict[str, str], *, prompt: str, stop: str, per_second: int = 1
) -> JsonHooks:
    def handler(command: str, seconds: int) -> dict[str, Any]:
        # Codex may use cmd.exe, which reads `;` as text. It ignores a hook that fails.
        windows = {"commandWindows": command} if host == "codex" else {}
        return {
            "type": "command",
            "command": setup.shell_command(command),
            **windows,
            "timeout": seconds * per_second,
        }

    entries = {}
    for event, matcher in matchers.items():
        seconds = _PROMPT_HOOK_SECONDS if event == prompt else _HOOK_SECONDS
        handlers = [handler(setup.plain_hook(event, host, is_prompt=event == prompt), seconds)]
        if setup.memory and event in (prompt, stop):
            handlers.append(handler(f"{PROGRAM} memory hook", _MEMORY_HOOK_SECONDS))
        entries[event] = [{**({"matcher": matcher} if matcher else {}), "hooks": handlers}]
    return JsonHooks(entries)


def _claude_events(tools: str) -> dict[str, str]:
    """Return the events that Claude Code and Codex share, each with its matcher."""
    events = ("SessionStart", "UserPromptSubmit", "PreToolUse", "SubagentStart", "SubagentStop", "Stop")
    return dict.fromkeys(events, "") | {"PreToolUse": f"{tools}|mcp__.*keep_coding__.*"}


def claude_hooks(setup: Setup) -> JsonHooks:
    # The last three send a prompt later, which could pass for the user's answer.
    tools = "Write|Edit|MultiEdit|NotebookEdit|Bash|PowerShell|Monitor|CronCreate|ScheduleWakeup|SendMessage"
    return _grouped_hooks(setup, "claude", _claude_events(tools), prompt="UserPromptSubmit", stop="Stop")


def codex_hooks(setup: Setup) -> JsonHooks:
    events = _claude_events("apply_patch|Bash|send_input")
    return _grouped_hooks(setup, "codex", events, prompt="UserPromptSubmit", stop="Stop")


def gemini_hooks(setup: Setup) -> JsonHooks:
    tools = "write_file|replace|run_shell_command|invoke_agent|mcp_keep_coding_.*"
    events = {"SessionStart": "", "BeforeAgent": "", "BeforeTool": tools, "AfterTool": "", "AfterAgent": ""}
    return _grouped_hooks(
        setup, "geminicli", events, prompt="BeforeAgent", stop="AfterAgent", per_second=1000
    )


def codex_server(setup: Setup) -> dict[str, Any]:
    from keepcoding.memory import graphstore, settings

    forwarded = [f"KEEP_CODING_{name}" for name in _FORWARDED]
    forwarded += map(settings.variable, settings.MemorySettings.model_fields)
    forwarded += graphstore.SETTING_OF
    return setup.server("codex", startup_timeout_sec=60, tool_timeout_sec=_TOOL_SECONDS, env_vars=forwarded)


def gemini_server(setup: Setup) -> dict[str, Any]:
    return setup.server("geminicli", timeout=_TOOL_SECONDS * 1000)


def _plain_hooks(setup: Setup, host: str, prompt: str, others: str, **keys: str) -> dict[str, Any]:
    return {
        event: [{**keys, "command": setup.hook(event, host, is_prompt=event == prompt)}]
        for event in (prompt, *others.split())
    }


def _local_server(setup: Setup, heading: dict[str, str]) -> JsonServer:
    server = setup.server()
    entry = {
        "type": "local",
        "command": [server["command"], *server["args"]],
        "timeout": _TOOL_SECONDS * 1000,
    }
    return JsonServer("mcp", entry, heading)


def _claude(setup: Setup) -> list[Placement]:
    return [
        _place(".claude/settings.json", claude_hooks(setup)),
        _place(".mcp.json", JsonServer("mcpServers", setup.server())),
        skill(".claude"),
    ]


def _codex(setup: Setup) -> list[Placement]:
    return [
        _place(".codex/hooks.json", codex_hooks(setup)),
        _place(".codex/config.toml", TomlServer(codex_server(setup))),
        skill(".codex"),
        _AGENTS,  # Codex shows the model a skill's name, but not what it is for
    ]


def _gemini(setup: Setup) -> list[Placement]:
    return [
        _place(".gemini/settings.json", gemini_hooks(setup)),
        _place(".gemini/settings.json", JsonServer("mcpServers", gemini_server(setup))),
        skill(".gemini"),
    ]


def _plugin(setup: Setup, host: str) -> Placement:
    """Return the plugin that runs our hooks in OpenCode, and in Kilo, which is built on it."""
    script = (bundled("plugins") / "opencode" / "keep-coding.js").read_text(encoding="utf-8")
    options = {"host": host, "memory": setup.memory, "autoInit": setup.auto_init}
    heading, _, rest = script.split("\n", 2)
    plugin = WholeFile("hooks", f"{heading}\nconst setup = {json.dumps(options)};\n{rest}", mark=heading)
    return _place(f".{host}/plugins/keep-coding.js", plugin)


def _opencode(setup: Setup) -> list[Placement]:
    # OpenCode would add `$schema` itself, and so change the file in the middle of a phase.
    server = _local_server(setup, {"$schema": "https://opencode.ai/config.json"})
    return [_plugin(setup, "opencode"), _place("opencode.json opencode.jsonc", server), skill(".opencode")]


def _copilot(setup: Setup) -> list[Placement]:
    # It writes a turn's last reply to the transcript after the stop hook, so `SessionEnd` may find more to count.
    events = "SessionStart PreToolUse SubagentStart PreCompact Stop SessionEnd"
    hooks = _plain_hooks(setup, "copilot", "UserPromptSubmit", events, type="command")
    hooks["UserPromptSubmit"][0]["timeoutSec"] = _PROMPT_HOOK_SECONDS
    return [
        _place(COPILOT_HOOKS, JsonHooks(hooks, {"version": 1})),
        _place(".github/mcp.json", JsonServer("mcpServers", setup.server(timeout=_TOOL_SECONDS * 1000))),
        skill(".github"),
    ]


def _cursor(setup: Setup) -> list[Placement]:
    events = "sessionStart preToolUse beforeShellExecution postToolUse preCompact stop"
    hooks = _plain_hooks(setup, "cursor", "beforeSubmitPrompt", events)
    hooks["beforeSubmitPrompt"][0]["timeout"] = _PROMPT_HOOK_SECONDS
    hooks["stop"][0]["loop_limit"] = None  # by default it ends after 5 reminders, even where phases pass
    return [
        _place(".cursor/hooks.json", JsonHooks(hooks, {"version": 1})),
        _place(".cursor/mcp.json", JsonServer("mcpServers", setup.server())),
        skill(".cursor"),
    ]


def _windsurf(setup: Setup) -> list[Placement]:
    hooks = {}
    before_tools = ("pre_write_code", "pre_run_command", "pre_mcp_tool_use")
    for event in ("pre_user_prompt", *before_tools, "post_cascade_response"):
        command = setup.plain_hook(event, "windsurf", is_prompt=event == "pre_user_prompt")
        # Only exit code 2 denies a tool there, so that one is passed on.
        posix = setup.shell_command(command, "test $? != 2 || exit 2")
        hooks[event] = [{"command": posix, "powershell": f"{command}; exit $LASTEXITCODE"}]
    return [
        _place(".windsurf/hooks.json", JsonHooks(hooks)),
        _place("~/.codeium/windsurf/mcp_config.json", JsonServer("mcpServers", setup.server("windsurf"))),
        skill(".windsurf"),
        _AGENTS,
    ]


def _kilo(setup: Setup) -> list[Placement]:
    settings = ".kilo/kilo.jsonc .kilo/kilo.json kilo.jsonc kilo.json"
    server = _local_server(setup, {"$schema": "https://app.kilo.ai/config.json"})
    return [_place(settings, server), _plugin(setup, "kilo"), skill(".kilo"), _AGENTS]


def _vscode(setup: Setup) -> list[Placement]:
    events = "SessionStart PreToolUse SubagentStart PreCompact Stop"
    hooks = _plain_hooks(setup, "vscode", "UserPromptSubmit", events, type="command")
    hooks["UserPromptSubmit"][0]["timeout"] = _PROMPT_HOOK_SECONDS
    return [
        _place(".github/hooks/keep-coding.json", JsonHooks(hooks)),
        _place(".vscode/mcp.json", JsonServer("servers", {"type": "stdio", **setup.server()})),
        skill(".github"),
    ]


_NO_STOP_HOOK = "Restart it in this folder. It has no stop hook, so an agent can stop early there."
HOSTS = {
    host.name: host
    for host in (
        Host(
            "claude",
            "Claude Code",
            programs=("claude",),
            marker_paths=(".claude", "CLAUDE.md", "~/.claude"),
            placements=_claude,
            claims=(".claude", "CLAUDE.md"),
            user_steps=("Restart it in this folder, and accept the `keep_coding` MCP server when it asks.",),
            has_memory_hook=True,
        ),
        Host(
            "codex",
            "Codex",
            programs=("codex",),
            marker_paths=(".codex", "~/.codex"),
            placements=_codex,
            claims=(SHARED_FOLDER, "AGENTS.md"),
            user_steps=(
                "Trust this folder, then approve the hooks with /hooks: until then it skips them silently.",
                'For `codex exec`, add default_tools_approval_mode = "approve" to [mcp_servers.keep_coding].',
            ),
            has_memory_hook=True,
        ),
        Host(
            "copilot",
            "Copilot CLI",
            programs=("copilot",),
            marker_paths=(".github/copilot", "~/.copilot"),
            placements=_copilot,
            user_steps=(
                "Restart it in this folder, and trust the folder when it asks.",
                "For `copilot -p`, set GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP=true to load the MCP server.",
            ),
        ),
        Host(
            "geminicli",
            "Gemini CLI",
            programs=("gemini",),
            marker_paths=(".gemini", "GEMINI.md", "~/.gemini"),
            placements=_gemini,
            claims=(".gemini", "GEMINI.md"),
            user_steps=("Restart it in this folder, and trust the folder when it asks.",),
            has_memory_hook=True,
        ),
        Host(
            "opencode",
            "OpenCode",
            programs=("opencode",),
            marker_paths=(".opencode", "opencode.json", "opencode.jsonc", "~/.config/opencode"),
            placements=_opencode,
            claims=(".opencode", "AGENTS.md"),
            user_steps=(_NO_STOP_HOOK,),
            has_memory_hook=True,
        ),
        Host(
            "cursor",
            "Cursor",
            programs=("cursor", "cursor-agent"),
            marker_paths=(".cursor", "~/.cursor"),
            placements=_cursor,
            claims=(".cursor", "AGENTS.md"),
            user_steps=("Trust this workspace, and switch on the `keep_coding` MCP server in its settings.",),
        ),
        Host(
            "windsurf",
            "Windsurf",
            programs=("windsurf",),
            marker_paths=(".windsurf", "~/.codeium/windsurf"),
            placements=_windsurf,
            claims=(".windsurf", f".windsurf/rules/{CLAIM_SKILL}.md"),
            user_steps=(
                "Refresh its MCP servers. Its hooks cannot brief an agent, so AGENTS.md tells it to poll.",
            ),
        ),
        Host(
            "kilo",
            "Kilo",
            programs=("kilo",),
            marker_paths=(".kilo", ".kilocode", "kilo.json", "kilo.jsonc", "~/.config/kilo"),
            placements=_kilo,
            claims=(".kilo", f".kilo/rules/{CLAIM_SKILL}.md"),
            user_steps=(_NO_STOP_HOOK,),
            has_memory_hook=True,
        ),
        Host(
            "vscode",
            "VS Code",
            programs=("code",),
            marker_paths=(".vscode", "~/.vscode"),
            placements=_vscode,
            user_steps=("Trust this workspace, and start the `keep_coding` MCP server when it asks.",),
        ),
    )
}
CLAIM_ADAPTERS = {
    **{name: host.claims for name, host in HOSTS.items() if host.claims},
    # These two get only the claim graph's skill.
    "kiro": (".kiro", f".kiro/steering/{CLAIM_SKILL}.md"),
    "antigravity": (SHARED_FOLDER, f".agents/rules/{CLAIM_SKILL}.md"),
}
_ALIASES = {"claudecode": "claude", "gemini": "geminicli", "kilocode": "kilo", "copilotcli": "copilot"}


def named(names: list[str]) -> list[Host]:
    hosts = {}
    for name in names:
        folded = "".join(filter(str.isalpha, name.lower()))
        host = HOSTS.get(_ALIASES.get(folded, folded))
        if host is None:
            message = f"There is no host named `{name[:80]}`.{did_you_mean(name, HOSTS)}"
            raise UsageError("unknown-host", message, f"Choose from: {', '.join(HOSTS)}.")
        hosts[host.name] = host
    return list(hosts.values())


def placements_of(hosts: list[Host], setup: Setup) -> list[Placement]:
    return [placement for host in hosts for placement in host.placements(setup)]


def detect(root: Path) -> list[Host]:
    return [
        host for host in HOSTS.values() if any(map(shutil.which, host.programs)) or host.has_settings(root)
    ]


def resolve(root: Path, path: str) -> Path:
    return Path.home() / path[2:] if path.startswith("~/") else root / path
