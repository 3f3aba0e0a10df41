"""The hosts that can work without a screen, and how each is given no more than the permissions of one step."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from keepcoding.domain.shell import is_assignment

# A host would read these characters as part of its own rule syntax.
_RULE_SYNTAX = re.compile(r"[(),*?\n]")
USAGE_FILE = "{usageFile}"  # stands for a file to which the host writes its report


@dataclass(frozen=True)
class Access:
    """What one start of an agent may do. It may always read its folder."""

    edits: bool = False
    commands: Sequence[str] = ()  # each may be followed by further arguments
    max_cost_usd: float | None = None
    in_empty_folder: bool = False  # one that we made, so it holds no settings to distrust

    @property
    def prefixes(self) -> list[str]:
        return [each for each in dict.fromkeys(self.commands) if each and not _RULE_SYNTAX.search(each)]


@dataclass(frozen=True)
class HostLaunch:
    arguments: list[str]
    commands: list[str] | None  # those that the arguments allow; None where a sandbox confines any command
    variables: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class HeadlessHost:
    name: str
    title: str
    program: str
    launch: Callable[[Access], HostLaunch]  # the prompt always goes to standard input
    log_in: str
    reports_cost: bool = False


def _claude(access: Access) -> HostLaunch:
    allowed = [f"Bash({each}:*)" for each in access.prefixes]
    denied = ["Bash(git push:*)", *([] if access.edits else ["Edit", "Write", "NotebookEdit"])]
    arguments = ["--print", "--output-format", "stream-json", "--verbose"]
    arguments += ["--settings", json.dumps({"permissions": {"allow": allowed, "deny": denied}})]
    if access.max_cost_usd:
        arguments += ["--max-budget-usd", f"{max(access.max_cost_usd, 0.0001):.4f}"]
    if access.in_empty_folder:
        arguments += ["--tools", "", "--strict-mcp-config", "--no-session-persistence"]
    arguments += ["--permission-mode", "acceptEdits" if access.edits else "dontAsk"]
    return HostLaunch(arguments, access.prefixes)


def _codex(access: Access) -> HostLaunch:
    arguments = ["exec", "--json", "--sandbox", "workspace-write" if access.edits else "read-only"]
    return HostLaunch([*arguments, *["--skip-git-repo-check"] * access.in_empty_folder], None)


def _gemini(access: Access) -> HostLaunch:
    arguments = [f"--allowed-tools=run_shell_command({each})" for each in access.prefixes]
    arguments += ["--output-format", "stream-json"]
    arguments += ["--approval-mode", "auto_edit" if access.edits else "default"]
    return HostLaunch([*arguments, *["--skip-trust"] * access.in_empty_folder], access.prefixes)


def _opencode(access: Access) -> HostLaunch:
    commands = {"*": "deny", **{f"{each} *": "allow" for each in access.prefixes}, "git push *": "deny"}
    rules = {"bash": commands, "webfetch": "deny", "external_directory": "deny"}
    rules |= {} if access.edits else {"edit": "deny"}  # it allows edits unless the user has forbidden them
    # It waits out a limit in silence, and only its log tells that from being stuck.
    arguments = ["run", "--format", "json", "--print-logs", "--log-level", "ERROR"]
    return HostLaunch(arguments, access.prefixes, {"OPENCODE_PERMISSION": json.dumps(rules)})


def _copilot(access: Access) -> HostLaunch:
    """Its rules name a program, or a subcommand of Git. One for our own program would allow too much."""
    lines = ([word for word in each.split() if not is_assignment(word)] for each in access.prefixes)
    stems = (" ".join(words[: 2 if words[0] == "git" else 1]) for words in lines if words)
    programs = [each for each in dict.fromkeys(stems) if each != "keep-coding"]
    arguments = [f"--allow-tool=shell({each})" for each in programs]
    arguments += [
        "--allow-tool=write" if access.edits else "--deny-tool=write",
        "--deny-tool=shell(git push)",
    ]
    arguments += ["--output-format", "json", "--no-ask-user", "--usage-output-file", USAGE_FILE]
    return HostLaunch(arguments, programs)


HEADLESS_HOSTS = {
    host.name: host
    for host in (
        HeadlessHost("claude", "Claude Code", "claude", _claude, "claude auth login", reports_cost=True),
        HeadlessHost("codex", "Codex", "codex", _codex, "codex login"),
        HeadlessHost("geminicli", "Gemini CLI", "gemini", _gemini, "gemini"),
        HeadlessHost("opencode", "OpenCode", "opencode", _opencode, "opencode auth login", reports_cost=True),
        HeadlessHost("copilot", "Copilot CLI", "copilot", _copilot, "copilot login"),
    )
}
