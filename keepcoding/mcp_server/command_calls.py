"""Rewrite the shell commands that a reply suggests as tool calls, since an MCP client may have no shell."""

import json
import re
from collections.abc import Iterator
from typing import Any, get_origin

from keepcoding.mcp_server.adapter import AnyOperation
from keepcoding.operations.catalogue import Caller, all_operations

_COMMAND = re.compile(r"`keep-coding ([^`\n]+)`")
_UNTESTED = re.compile(r'`--untested ("[^`\n]+")`')
_WORD = re.compile(r'"([^"]*)"|(\S+)')
_ADVICE_KEYS = ("nextStep", "hint", "message")
_TOOLS = {
    "context": "get_context",
    "init": "initialize_project",
    "plan_save": "save_plan",
    "start": "start_phase",
    "checkpoint": "checkpoint_phase",
    "complete": "complete_project",
}
_FIELDS_OF_FLAGS = {"-m": "summary", "--link": "links", "--kind": "kinds"}
# On the command line these name a file. Over MCP the agent passes the content, which a hint cannot spell out.
_READ_FROM_FILES = {"prompt", "plan", "amendment"}


def with_tool_calls(reply: Any) -> Any:
    """Rewrite the advice anywhere in a reply. Other values, such as a file's text, stay as they are."""
    if isinstance(reply, list):
        return [with_tool_calls(item) for item in reply]
    if isinstance(reply, dict):
        return {
            key: as_tool_calls(item)
            if key in _ADVICE_KEYS and isinstance(item, str)
            else with_tool_calls(item)
            for key, item in reply.items()
        }
    return reply


def as_tool_calls(text: str) -> str:
    """Rewrite each of the agent's commands in the text. The operator's commands stay, to be passed on."""
    text = _UNTESTED.sub(r'`"untested": [\1]`', text)
    return _COMMAND.sub(lambda command: _tool_call(command[1]) or command[0], text)


def _tool_call(command: str) -> str | None:
    words = [quoted or plain for quoted, plain in _WORD.findall(command)]
    operations = all_operations()
    for length in (3, 2, 1):
        operation = operations.get("_".join(words[:length]).replace("-", "_"))
        if operation and operation.caller is Caller.AGENT:
            break
    else:
        return None
    if "--help" in words:
        return f"`describe_operations {json.dumps({'operation': operation.name})}`"
    arguments = dict(_arguments(operation, words[length:]))
    if tool := _TOOLS.get(operation.name):
        arguments = {"phase_id" if name == "phase" else name: value for name, value in arguments.items()}
    else:
        tool = "run_operation"
        arguments = {"operation": operation.name} | ({"arguments": arguments} if arguments else {})
    return f"`{tool} {json.dumps(arguments, ensure_ascii=False)}`" if arguments else f"`{tool}`"


def _arguments(operation: AnyOperation, words: list[str]) -> Iterator[tuple[str, object]]:
    fields = operation.input.model_fields
    required = [name for name, field in fields.items() if field.is_required()]
    positional = "phase" if next(iter(fields), "") == "phase" else next(iter(required or fields), "")
    remaining = iter(words)
    for word in remaining:
        name, value = positional, word
        if word.startswith("-"):
            name = word.lstrip("-").replace("-", "_")
            name = name if name in fields else _FIELDS_OF_FLAGS.get(word, "")
            if name in fields and fields[name].annotation is bool:
                yield name, True
                continue
            value = next(remaining, "…") if name else ""
        if value and name in fields and name not in _READ_FROM_FILES:
            kind = fields[name].annotation
            is_number = kind is int and value.isdecimal()
            yield name, [value] if get_origin(kind) is list else int(value) if is_number else value
