"""Read a hook's payload into one form for all hosts."""

import os

from keepcoding.domain.text import storable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Fields = dict[str, Any]

NOT_FINISHED = "Keep Coding: the work is not finished."  # how each reminder at a stop begins
_MAX_ID_LENGTH = 200
# Each pair loads both hosts' files, so one event may arrive twice, and must count once.
_SHARES_HOOKS_WITH = {"vscode": "copilot", "kilo": "opencode"}


def text_in(fields: "Fields", *keys: str) -> str:
    """Return the first of these fields that holds text. Hosts use different names, and may send any type."""
    return next((value for value in map(fields.get, keys) if value and isinstance(value, str)), "")


def object_in(fields: object, *keys: str) -> "Fields":
    if not isinstance(fields, dict):
        return {}
    return next((value for value in map(fields.get, keys) if isinstance(value, dict)), {})


def valid_path(path: str) -> str:
    """Remove the characters that JSON allows but that make file system calls raise."""
    path = path.partition("\0")[0]
    try:
        os.fsencode(path)
    except UnicodeEncodeError:
        return path.encode(errors="replace").decode()
    return path


class HookEvent:
    def __init__(self, name: str, kind: str, host: str, payload: "Fields", directory: str) -> None:
        self.name = name
        self.kind = kind
        self.host = host
        self.payload = payload
        self._details = object_in(payload, "tool_info")  # where Windsurf puts them

        roots = payload.get("workspace_roots")
        workspace = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""
        cwd = text_in(payload, "cwd") or text_in(self._details, "cwd") or workspace
        self.directory = os.path.join(directory, cwd)

        # Copilot CLI gives a subagent a session of its own. The other hosts use the parent's.
        parent = text_in(payload, "parent_agent_id") if host == "copilot" else ""
        session = parent or text_in(payload, "conversation_id", "session_id", "sessionId", "trajectory_id")
        session = session or text_in(object_in(payload, "input"), "sessionID")
        self.session = storable(session[:_MAX_ID_LENGTH])
        self.conversation = f"{_SHARES_HOOKS_WITH.get(host, host)}:{self.session}"
        self.subagent = text_in(payload, "agent_id")[:100]

    def text(self, *keys: str) -> str:
        return text_in(self.payload, *keys) or text_in(self._details, *keys)

    @property
    def prompt(self) -> str:
        """Return what the user wrote, without the hooks' context that Gemini CLI puts in front of it."""
        pieces, ours = self.text("prompt", "user_prompt").split("</hook_context>"), 0
        while ours < len(pieces) - 1 and pieces[ours].lstrip().startswith("<hook_context>"):
            ours += 1
        prompt = "</hook_context>".join(pieces[ours:]).strip()
        # `opencode run` and `kilo run` put the prompt in quotes.
        is_quoted = self.host in ("opencode", "kilo") and prompt[:1] == prompt[-1:] == '"'
        return prompt[1:-1].replace('\\"', '"') if is_quoted else prompt
