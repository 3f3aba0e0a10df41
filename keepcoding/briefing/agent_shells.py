"""Tell whether an agent's shell started this process. Hosts mark that shell with environment variables."""

import _sqlite3 as sqlite3
import os

from keepcoding.system.process_environments import ancestor_environments

_CONVERSATIONS = "SELECT id FROM conversations"


def started_by_an_agent(journal: sqlite3.Connection, *, gates_are_running: bool) -> bool:
    """Only the agents that have worked in this repository count, since another agent may have started the host.

    Ancestors are checked too, so `env -i` or a second host in between does not hide the shell.
    """
    conversations = [name for (name,) in journal.execute(_CONVERSATIONS)]
    return any(
        (gates_are_running and "KEEP_CODING_EXECUTION" in variables)
        or any(name.startswith(mark) for mark in _marks(variables) for name in conversations)
        for variables in (dict(os.environ), *ancestor_environments())
    )


def _marks(variables: dict[str, str]) -> list[str]:
    """Return how the conversation's name starts, for each host whose shell has these variables."""
    is_claude_shell = variables.get("AI_AGENT", "").endswith("_agent")  # its hooks get `_harness`
    sessions = {
        "claude": is_claude_shell and variables.get("CLAUDE_CODE_SESSION_ID"),
        "codex": variables.get("CODEX_SESSION_ID") or variables.get("CODEX_THREAD_ID"),
        "copilot": variables.get("COPILOT_AGENT_SESSION_ID"),
        "opencode": variables.get("KEEP_CODING_AGENT_SESSION"),  # set by our plugin
    }
    marks = [f"{host}:{session}" for host, session in sessions.items() if session]
    return [*marks, "geminicli:"] if "GEMINI_CLI_IN_SHELL" in variables else marks
