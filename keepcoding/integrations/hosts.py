"""The table of agent hosts: how to detect each one, which files to install, and what the user must do by hand."""

import json
import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from keepcoding.domain.errors import UsageError
from keepcoding.domain.model import did_you_mean
from keepcoding.integrations.parts import JsonHooks, JsonServer, MarkdownBlock, Part, TomlServer, WholeFile
from keepcoding.system.installation import absolute_argv
from keepcoding.system.resources import bundled

PROGRAM = "keep-coding"
CLAIM_SKILL = "keep-coding-claims"
SHARED_FOLDER = ".agents"  # several hosts read skills from it
_HOOK_SECONDS = 10
_PROMPT_HOOK_SECONDS = 60  # it may have to initialise a project, or to search the memory
_TOOL_SECONDS = 3600  # a checkpoint runs the project's tests

# Codex gives an MCP server only the variables that are named to it.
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
    """The command that a host starts us with, and the features that the user turned on."""

    argv: tuple[str, ...] = (PROGRAM,)
    memory: bool = False
    auto_init: bool = False

    @classmethod
    def here(cls, *, memory: bool = False, auto_init: bool = False) -> "Setup":
        """Use the bare program name, which a team can share, if PATH finds this copy. Otherwise use the full path."""
        argv, on_path = absolute_argv(), shutil.which(PROGRAM)
        is_this_copy = on_path is not None and Path(on_path).resolve() == Path(argv[0]).resolve()
        return cls((PROGRAM,) if is_this_copy else tuple(argv), memory, auto_init)

    def hook(self, event: str, host: str, *, is_prompt: bool = False) -> str:
        options = ["--auto-init"] if is_prompt and self.auto_init else []
        return shlex.join([*self.argv, "hook", event, "--host", host, *options])

    def server(self, **settings: Any) -> dict[str, Any]:
        return {"command": self.argv[0], "args": [*self.argv[1:], "mcp"], **settings}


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
    claims: tuple[str, str] | None = (
        None  # for `claims init --integrate`: its skill folder and its guidance file
    )
    has_hooks: bool = True
    has_memory_hook: bool = False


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
        return {"type": "command", "command": command, "timeout": seconds * per_second}

    entries = {}
    for event, matcher in matchers.items():
        seconds = _PROMPT_HOOK_SECONDS if event == prompt else _HOOK_SECONDS
        handlers = [handler(setup.hook(event, host, is_prompt=event == prompt), seconds)]
        if setup.memory and event in (prompt, stop):
            handlers.append(handler(shlex.join([*setup.argv, "memory", "hook"]), _PROMPT_HOOK_SECONDS))
        entries[event] = [{**({"matcher": matcher} if matcher else {}), "hooks": handlers}]
    return JsonHooks(entries)


def claude_hooks(setup: Setup) -> JsonHooks:
    tools = "Write|Edit|MultiEdit|NotebookEdit|Bash|PowerShell|mcp__.*keep_coding__.*"
    events = {"SessionStart": "", "UserPromptSubmit": "", "PreToolUse": tools, "SubagentStop": "", "Stop": ""}
    return _grouped_hooks(setup, "claude", events, prompt="UserPromptSubmit", stop="Stop")


def codex_hooks(setup: Setup) -> JsonHooks:
    tools = "apply_patch|Bash|mcp__.*keep_coding__.*"
    events = {"SessionStart": "", "UserPromptSubmit": "", "PreToolUse": tools, "Stop": ""}
    return _grouped_hooks(setup, "codex", events, prompt="UserPromptSubmit", stop="Stop")


def gemini_hooks(setup: Setup) -> JsonHooks:
    tools = "write_file|replace|run_shell_command|mcp_keep_coding_.*"
    events = {"SessionStart": "", "BeforeAgent": "", "BeforeTool": tools, "AfterTool": "", "AfterAgent": ""}
    return _grouped_hooks(
        setup, "geminicli", events, prompt="BeforeAgent", stop="AfterAgent", per_second=1000
    )


def codex_server(setup: Setup) -> dict[str, Any]:
    from keepcoding.memory import graphstore, settings

    forwarded = [f"KEEP_CODING_{name}" for name in _FORWARDED]
    forwarded += map(settings.variable, settings.MemorySettings.model_fields)
    forwarded += graphstore.SETTING_OF
    return setup.server(startup_timeout_sec=60, tool_timeout_sec=_TOOL_SECONDS, env_vars=forwarded)


def gemini_server(setup: Setup) -> dict[str, Any]:
    return setup.server(timeout=_TOOL_SECONDS * 1000)


def _plain_hooks(setup: Setup, host: str, prompt: str, others: str, **keys: str) -> dict[str, Any]:
    return {
        event: [{**keys, "command": setup.hook(event, host, is_prompt=event == prompt)}]
        for event in (prompt, *others.split())
    }


def _local_server(setup: Setup, heading: dict[str, str]) -> JsonServer:
    entry = {"type": "local", "command": [*setup.argv, "mcp"], "timeout": _TOOL_SECONDS * 1000}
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


def _opencode(setup: Setup) -> list[Placement]:
    script = (bundled("plugins") / "opencode" / "keep-coding.js").read_text(encoding="utf-8")
    options = {"argv": setup.argv, "memory": setup.memory, "autoInit": setup.auto_init}
    heading, _, rest = script.split("\n", 2)
    plugin = WholeFile("hooks", f"{heading}\nconst setup = {json.dumps(options)};\n{rest}", mark=heading)
    return [
        _place(".opencode/plugins/keep-coding.js", plugin),
        # OpenCode would add this key itself, and so change the file in the middle of a phase.
        _place(
            "opencode.json opencode.jsonc",
            _local_server(setup, {"$schema": "https://opencode.ai/config.json"}),
        ),
        skill(".opencode"),
    ]


def _cursor(setup: Setup) -> list[Placement]:
    events = "sessionStart preToolUse beforeShellExecution postToolUse preCompact stop"
    hooks = JsonHooks(_plain_hooks(setup, "cursor", "beforeSubmitPrompt", events), {"version": 1})
    return [
        _place(".cursor/hooks.json", hooks),
        _place(".cursor/mcp.json", JsonServer("mcpServers", setup.server())),
        skill(".cursor"),
    ]


def _windsurf(setup: Setup) -> list[Placement]:
    hooks = _plain_hooks(setup, "windsurf", "pre_user_prompt", "pre_write_code pre_run_command")
    return [
        _place(".windsurf/hooks.json", JsonHooks(hooks)),
        _place("~/.codeium/windsurf/mcp_config.json", JsonServer("mcpServers", setup.server())),
        skill(".windsurf"),
        _AGENTS,
    ]


def _kilo(setup: Setup) -> list[Placement]:
    settings = ".kilo/kilo.jsonc .kilo/kilo.json kilo.jsonc kilo.json"
    return [_place(settings, _local_server(setup, {})), skill(".kilo"), _AGENTS]


def _vscode(setup: Setup) -> list[Placement]:
    hooks = _plain_hooks(
        setup, "vscode", "UserPromptSubmit", "SessionStart PreToolUse PreCompact Stop", type="command"
    )
    return [
        _place(".github/hooks/keep-coding.json", JsonHooks(hooks)),
        _place(".vscode/mcp.json", JsonServer("servers", {"type": "stdio", **setup.server()})),
        skill(".github"),
    ]


_POLLS = "AGENTS.md tells the agent to `keep-coding poll`"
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
            user_steps=("Restart it in this folder. It has no stop hook, so an agent can stop early there.",),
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
            user_steps=(f"Refresh its MCP servers. Its hooks cannot brief an agent, so {_POLLS}.",),
        ),
        Host(
            "kilo",
            "Kilo",
            programs=("kilo",),
            marker_paths=(".kilo", ".kilocode", "kilo.json", "kilo.jsonc", "~/.config/kilo"),
            placements=_kilo,
            claims=(".kilo", f".kilo/rules/{CLAIM_SKILL}.md"),
            user_steps=(f"Reload it. It has no hooks, so {_POLLS}; the gates hold at each checkpoint.",),
            has_hooks=False,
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
_ALIASES = {"claudecode": "claude", "gemini": "geminicli", "kilocode": "kilo", "copilot": "vscode"}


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
        host
        for host in HOSTS.values()
        if any(map(shutil.which, host.programs))
        or any(resolve(root, sign).exists() for sign in host.marker_paths)
    ]


def resolve(root: Path, path: str) -> Path:
    return Path.home() / path[2:] if path.startswith("~/") else root / path
