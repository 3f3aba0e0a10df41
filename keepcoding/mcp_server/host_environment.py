"""Give the server the variables that its host withheld, so that a checkpoint sees what the agent's shell sees.

Codex passes an MCP server only a few variables, and Gemini CLI drops names that hold KEY, TOKEN or AUTH.
The policy still decides which variables reach a command.
"""

import os

from keepcoding.system.process_environments import ancestor_environments

_HOSTS_THAT_FILTER = ("codex", "geminicli")


def restore_variables(host: str | None) -> None:
    """Add the variables of the parent process, if the server's entry in the settings names such a host."""
    if host in _HOSTS_THAT_FILTER:
        for name, value in next(ancestor_environments(), {}).items():
            os.environ.setdefault(name, value)
