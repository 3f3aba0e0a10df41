"""What hosts and agents send: payloads, shell commands, transcripts, replies."""

import json
import shlex

from keepcoding.agents.reply import read_reply
from keepcoding.briefing.json_text import dumps
from keepcoding.domain.shell import split
from keepcoding.hooks import activation, dialects, fence
from keepcoding.hooks.events import HookEvent
from keepcoding.hooks.json_parser import loads
from keepcoding.hooks.shell_commands import ScriptEffects
from keepcoding.hooks.tool_calls import ToolCall
from keepcoding.hooks.transcripts import TokenCounter
from scripts.fuzzing.target import target

_PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Move to: ~/b.py\n*** Delete File: c\n*** End Patch"
_PAYLOADS = (
    {
        "session_id": "s",
        "prompt": "<hook_context>x</hook_context> @keep coding: implement\n- a\n1. b\n```c```",
    },
    {
        "cwd": "src",
        "tool_name": "MultiEdit",
        "tool_input": {"file_path": "file:///a%20b", "edits": [{"path": "c"}]},
    },
    {"input": {"tool": "apply_patch", "sessionID": "s"}, "output": {"args": {"patchText": _PATCH}}},
    {"tool_name": "shell", "workspace_roots": ["/w"], "tool_input": {"command": ["rm", "a"], "workdir": "b"}},
    {"tool_name": "mcp__keep_coding__run", "tool_info": {"operation": "start", "project_root": ".."}},
)
_LINES = (
    {"type": "assistant", "message": {"id": "m", "usage": {"input_tokens": 5, "output_tokens": 2}}},
    {
        "type": "gemini",
        "id": "g",
        "timestamp": "2999-01-01T00:00:00.000Z",
        "tokens": {"input": 9, "total": 12},
    },
    {"payload": {"type": "token_count", "info": {"total_token_usage": {"total_tokens": 7}}}},
    {"result": "done", "total_cost_usd": 0.1, "modelUsage": {"m": {"inputTokens": 3}}},
)


@target(
    "cd ~/a && K='python -m keepcoding'; $K approve a 2>&1 | tee -a \"$HOME/x\" # why",
    "sudo -u me env -S 'uv run keep-coding -C. start' <(rm b) `ls` $'c\\'d' ${K} $((1 + 2))",
    "cat <<-END | bash -lc 'sed -i s/a/b/ c'\n\t$(find . -exec cp d e \\;)\n\tEND\nsqlite3 f <<< 'drop g'",
    'A=x; A=$A$A; eval (cd b; sh -c "nice -n 1 rm $A")',
)
def shell_commands(data: bytes) -> None:
    """Any script is read to its end, nothing hides an earlier command, and what is quoted is only text."""
    text = data.decode(errors="replace")
    assert ScriptEffects(f"keep-coding pause\n{text}", "/repo").calls[0].operator_command == "pause"
    assert [command.words for command in split(shlex.join(["echo", text]))] == [["echo", text]]


@target(*map(json.dumps, _PAYLOADS))
def hook_payloads(data: bytes) -> None:
    """Our quick reader agrees with `json`, and no payload keeps a tool call from being judged."""
    text = data.decode(errors="replace")
    try:
        expected = json.loads(text.strip(), strict=False)
    except (ValueError, RecursionError):
        return
    payload = loads(text)
    assert repr(payload) == repr(expected)
    if isinstance(payload, dict):
        event = HookEvent("PreToolUse", dialects.BEFORE_TOOL, "claude", payload, "/repo")
        event.conversation.encode()
        activation.marked_request(event.prompt)
        activation.is_large(event.prompt)
        call = ToolCall(event)
        for path in (
            *call.written,
            *call.removed,
            *ScriptEffects(call.command, call.directory).changed_files,
        ):
            assert fence.real_paths(call.directory, path)
        assert json.loads(dumps({"reason": event.prompt})) == {"reason": event.prompt}


@target("\n".join(map(json.dumps, _LINES)))
def transcripts(data: bytes) -> None:
    """A transcript costs the same whether it is read at once or a line for each hook."""
    at_once, state, tokens = TokenCounter(None), None, 0
    at_once.accounts.note_hook("build")
    for line in data.split(b"\n")[:30]:
        at_once.read_line(line, after_a_gap=False)
        counter = TokenCounter(state)
        counter.accounts.note_hook("build")
        counter.read_line(line, after_a_gap=False)
        state, tokens = counter.state, tokens + sum(counter.tokens.values())
    assert 0 <= tokens == sum(at_once.tokens.values()) < 2**63
    assert (read_reply(data.decode(errors="replace")).tokens or 0) >= 0
