"""The names of each host's events, and the exact format of its replies."""

import sys

from keepcoding.briefing.json_text import dumps

START = "start"
PROMPT = "prompt"
BEFORE_TOOL = "before tool"
AFTER_TOOL = "after tool"
COMPACTION = "compaction"
STOP = "stop"
OTHER = "other"  # the hook only counts tokens

_EVENTS = {
    "claude": {
        START: "SessionStart PostCompact",
        PROMPT: "UserPromptSubmit",
        BEFORE_TOOL: "PreToolUse",
        AFTER_TOOL: "PostToolUse",
        COMPACTION: "PreCompact",
        STOP: "Stop",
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
        OTHER: "session.idle",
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
        OTHER: "pre_read_code post_read_code post_cascade_response",
    },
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

    accepts_context_at: tuple[str, ...] = (START, PROMPT)
    keeps_context = True  # what was injected stays in the conversation

    def inject(self, event: str, text: str) -> int:
        return _print_reply({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})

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
    keeps_context = False  # our plugin puts the latest reply in the system prompt, in place of the one before


class _Cursor(Dialect):
    accepts_context_at = (START, AFTER_TOOL)

    def inject(self, event: str, text: str) -> int:
        return _print_reply({"additional_context": text})

    def deny(self, reason: str) -> int:
        return _print_reply({"permission": "deny", "user_message": reason, "agent_message": reason})

    def send_back(self, reason: str) -> int:
        return _print_reply({"followup_message": reason})


class _Windsurf(Dialect):
    accepts_context_at = ()

    def deny(self, reason: str) -> int:
        print(reason, file=sys.stderr)
        return 2


class _VsCode(Dialect):
    def send_back(self, reason: str) -> int:
        return _print_reply(
            {"hookSpecificOutput": {"hookEventName": "Stop", "decision": "block", "reason": reason}}
        )


DIALECTS = {
    "claude": Dialect(),
    "codex": Dialect(),
    "geminicli": _Gemini(),
    "opencode": _OpenCode(),
    "cursor": _Cursor(),
    "windsurf": _Windsurf(),
    "kilo": _OpenCode(),  # it has no hooks today, and is built on OpenCode
    "vscode": _VsCode(),
}


def _print_reply(reply: object) -> int:
    print(dumps(reply))
    return 0
