"""Read an agent's last message, its usage and its error from its standard output.

This understands the JSON of each headless host, and that of `keep-coding run`. Other output is taken as the message.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

# Claude Code counts cached input apart; Codex's `cached_input_tokens` is already part of its input.
_DISJOINT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")

# Claude Code's `modelUsage` also covers its subagents, which its `usage` leaves out.
_COUNTS_OF_A_MODEL = ("inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens", "outputTokens")

# The keys under which the hosts put what a person wants to read, and those that only repeat it.
_READABLE = {"text", "content", "command", "aggregated_output", "output", "message", "result", "error"}
_READABLE |= {"file_path", "filePath", "path", "pattern"}
_REPEATS = {"tool_use_result", "metadata", "toolRequests", "permission_denials"}
_MAX_DEPTH = 8
_BRACED_LINE = re.compile(r"\n(\{.*)")


@dataclass(frozen=True)
class AgentReply:
    message: str
    tokens: int | None
    cost_usd: float | None
    error: str = ""  # why the host gave up, in its own words
    resets_at: float | None = None  # when a usage limit that it has hit ends, in seconds since the epoch


def read_reply(output: str) -> AgentReply:
    message, error, resets_at, was_streaming = output, "", None, False
    tokens: list[float] = []
    costs: list[float] = []
    by_message: dict[str, list[float]] = {}  # all that a Claude Code has reported if it is killed
    for event in _events(output):
        said = _said(event)
        if said is not None:
            message = message + said if was_streaming and event.get("delta") else said
        was_streaming = said is not None and bool(event.get("delta"))
        error = _error(event) or ("" if said or event.get("type") == "turn.completed" else error)
        if limit := event.get("rate_limit_info"):
            is_hit = _at(limit, "status") == "rejected" and _is_amount(limit.get("resetsAt"))
            resets_at = limit["resetsAt"] if is_hit else None
        tokens += _token_counts(event)
        by_message[str(_at(event, "message", "id"))] = _token_counts(event.get("message"))
        costs += filter(_is_amount, [_at(event, "part", "cost")])
        if _is_amount(total := _of_a_run(event, "costUsd") or event.get("total_cost_usd")):
            costs = [cast(float, total)]
    tokens = tokens or [count for counts in by_message.values() for count in counts]
    cost = float(sum(costs)) if costs else None
    return AgentReply(message, round(sum(tokens)) if tokens else None, cost, error, resets_at)


def readable(line: str) -> str:
    """Return the words of one line of a host's output. A line that is not one of its events stays as it is."""
    event = _object_in(line) if line.startswith("{") else None
    if not event or "type" not in event:
        return f"{line}\n"
    if event.get("ephemeral") or event["type"] == "item.started":
        return ""
    return "".join(f"{text.rstrip()}\n" for text in dict.fromkeys(_texts(event, "", 0)) if text.strip())


def _texts(value: Any, key: str, depth: int) -> Iterator[str]:
    if isinstance(value, str) and key in _READABLE:
        yield f"$ {value}" if key == "command" else value
    elif isinstance(value, dict | list) and key not in _REPEATS and depth < _MAX_DEPTH:
        for name, each in value.items() if isinstance(value, dict) else ((key, item) for item in value):
            yield from _texts(each, name, depth + 1)


def _events(output: str) -> list[dict[str, Any]]:
    """Parse the output as one object per line, or else as one JSON object from the first brace on."""
    lines = [event for line in _BRACED_LINE.findall(f"\n{output}") if (event := _object_in(line))]
    whole = None if lines else _object_in(output[0 if output.startswith("{") else output.find("\n{") + 1 :])
    return [whole] if whole else lines


def _object_in(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _said(event: dict[str, Any]) -> str | None:
    kind = event.get("type")
    said = (
        event.get("result"),  # Claude Code
        _at(event, "item", "type") == "agent_message" and _at(event, "item", "text"),  # Codex
        event.get("response"),  # Gemini CLI
        event.get("role") == "assistant" and event.get("content"),  # Gemini CLI, when it streams
        kind == "text" and _at(event, "part", "text"),  # OpenCode
        kind == "assistant.message" and _at(event, "data", "content"),  # Copilot CLI
    )
    return next((text for text in said if isinstance(text, str)), None)


def _error(event: dict[str, Any]) -> str:
    """A tool's failure is not the host's, and so only these kinds of event count."""
    if event.get("is_error") is True:
        parts = [event.get("api_error_status"), event.get("result") or event.get("subtype") or "It failed."]
    elif event.get("type") in ("error", "turn.failed", "session.error", "result"):
        places = (_at(event, "error", "data"), event.get("error"), event.get("data"), event)
        found = next((each for each in places if _at(each, "message")), None)
        parts = [_at(found, "statusCode"), _at(found, "message")]
    else:
        return ""
    return " ".join(str(part) for part in parts if part and isinstance(part, str | int))


def _token_counts(event: Any) -> list[float]:
    if isinstance(models := _at(event, "stats", "models"), dict):
        counts = [_at(model, "tokens", "total") or _at(model, "total_tokens") for model in models.values()]
    elif isinstance(models := _at(event, "modelUsage"), dict) and models:
        counts = [_at(model, name) for model in models.values() for name in _COUNTS_OF_A_MODEL]
    elif isinstance(models := _at(event, "modelMetrics"), dict):
        counts = [
            _at(each, "usage", name) for each in models.values() for name in ("inputTokens", "outputTokens")
        ]
    else:
        counts = [_at(event, "usage", name) for name in _DISJOINT_COUNTS]
        counts += [_at(event, "part", "tokens", "total"), _of_a_run(event, "tokens")]
    return [count for count in counts if _is_amount(count)]


def _of_a_run(event: Any, key: str) -> Any:
    """Our other replies, which an agent may print, have the same keys for what is already counted."""
    return _at(event, key) if _at(event, "logDirectory") else None


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _is_amount(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < 1e15
