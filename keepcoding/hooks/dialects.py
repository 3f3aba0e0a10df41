"""The names of each host's events, and the exact format of its replies."""

import sys

from keepcoding.briefing.json_text import dumps

START = "start"
PROMPT = "prompt"
BEFORE_TOOL = "before tool"
AFTER_TOOL = "after tool"
COMPACTION = "compaction"
STOP = "stop"
SUBAGENT_START = "subagent start"
OTHER = "other"  # the hook only counts tokens

_EVENTS = {
    "claude": {
        START: "SessionStart PostCompact",
        PROMPT: "UserPromptSubmit",
        BEFORE_TOOL: "PreToolUse",
        AFTER_TOOL: "PostToolUse",
        COMPACTION: "PreCompact",
        STOP: "Stop",
        SUBAGENT_START: "SubagentStart",
        OTHER: "SessionEnd SubagentStop PostToolUseFailure",
    },
    "geminicli": {
        PROMPT: "BeforeAgent",
        BEFORE_TOOL: "BeforeTool",
        AFTER_TOOL: "AfterTool",
        COMPACTION: "PreCompress",
        STOP: "AfterAgent",
    },
    "opencode": {
        START: "session.created experimental.chat.system.transform",
        PROMPT: "chat.message",
        BEFORE_TOOL: "tool.execute.before",
        AFTER_TOOL: "tool.execute.after",
        COMPACTION: "experimental.session.compacting",
        STOP: "session.idle",
    },
    "cursor": {
        START: "sessionStart",
        PROMPT: "beforeSubmitPrompt",
        BEFORE_TOOL: "preToolUse beforeShellExecution",
        AFTER_TOOL: "postToolUse afterFileEdit",
        COMPACTION: "preCompact",
        STOP: "stop",
        OTHER: "sessionEnd",
    },
    "windsurf": {
        PROMPT: "pre_user_prompt",
        BEFORE_TOOL: "pre_write_code pre_run_command pre_mcp_tool_use",
        AFTER_TOOL: "post_write_code post_run_command post_mcp_tool_use",
        STOP: "post_cascade_response",
        OTHER: "pre_read_code post_read_code",
    },
    "copilot": {PROMPT: "userPromptSubmitted", STOP: "agentStop", SUBAGENT_START: "subagentStart"},
}


def kind_of(event: str) -> tuple[str, str] | None:
    """Return the kind of an event, and the host to assume if none is named."""
    for host, kinds in _EVENTS.items():
        for kind, names in kinds.items():
            if event in names.split():
                return kind, host
    return None


class Dialect:
    """Claude Code's replies, which Codex shares. Codex ignores a reply that has an unknown key.

    Each method prints a reply and returns the exit code.
    """

    accepts_context_at: tuple[str, ...] = (START, PROMPT, SUBAGENT_START)
    keeps_context = True  # what was injected stays in the conversation
    can_send_back = True

    def inject(self, event: str, text: str) -> int:
        return _print_reply({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})

    def allow(self, kind: str) -> None:
        """Reply where there is nothing else to say. Most hosts need no output."""

    def deny(self, reason: str) -> int:
        verdict = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return _print_reply({"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}})

    def send_back(self, reason: str) -> int:
        return _print_reply({"decision": "block", "reason": reason})


class _Gemini(Dialect):
    accepts_context_at = (START, PROMPT, AFTER_TOOL)  # it has no event for after a compaction

    def deny(self, reason: str) -> int:
        return _print_reply({"decision": "deny", "reason": reason})


class _OpenCode(Dialect):
    keeps_context = False  # our plugin replaces the previous brief in the system prompt
    can_send_back = False


class _Cursor(Dialect):
    accepts_context_at = (START, AFTER_TOOL)

    def inject(self, event: str, text: str) -> int:
        return _print_reply({"additional_context": text})

    def allow(self, kind: str) -> None:
        if kind == BEFORE_TOOL:  # some versions block a call when its hook prints nothing
            _print_reply({"permission": "allow"})

    def deny(self, reason: str) -> int:
        return _print_reply({"permission": "deny", "user_message": reason, "agent_message": reason})

    def send_back(self, reason: str) -> int:
        return _print_reply({"followup_message": reason})


class _Windsurf(Dialect):
    accepts_context_at = ()
    can_send_back = False

    def deny(self, reason: str) -> int:
        print(reason, file=sys.stderr)
        return 2


class _Copilot(Dialect):
    """Copilot CLI reads a reply's top level, and VS Code its `hookSpecificOutput`. Each runs the other's hooks."""

    # No event follows a compaction, so the brief returns before the next tool.
    accepts_context_at: tuple[str, ...] = (START, PROMPT, SUBAGENT_START, BEFORE_TOOL)

    def inject(self, event: str, text: str) -> int:
        return self._in_both_places(event, additionalContext=text)

    def deny(self, reason: str) -> int:
        return self._in_both_places("PreToolUse", permissionDecision="deny", permissionDecisionReason=reason)

    def send_back(self, reason: str) -> int:
        return self._in_both_places("Stop", decision="block", reason=reason)

    def _in_both_places(self, event: str, **fields: str) -> int:
        return _print_reply({**fields, "hookSpecificOutput": {"hookEventName": event, **fields}})


class _VsCode(_Copilot):
    accepts_context_at = Dialect.accepts_context_at


DIALECTS = {
    "claude": Dialect(),
    "codex": Dialect(),
    "copilot": _Copilot(),
    "geminicli": _Gemini(),
    "opencode": _OpenCode(),
    "cursor": _Cursor(),
    "windsurf": _Windsurf(),
    "kilo": _OpenCode(),
    "vscode": _VsCode(),
}


def _print_reply(reply: object) -> int:
    print(dumps(reply))
    return 0
