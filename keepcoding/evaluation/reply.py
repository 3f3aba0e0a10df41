"""Read an agent's last message and its usage from its standard output.

This understands the JSON of Claude Code, Codex and Gemini CLI. Any other output is taken as the message.
"""

import json
from dataclasses import dataclass
from typing import Any

# Claude Code counts cached input apart; Codex's `cached_input_tokens` is already part of its input.
_DISJOINT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")

# Claude Code's `modelUsage` also covers its subagents, which its `usage` leaves out.
_COUNTS_OF_A_MODEL = ("inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens", "outputTokens")


@dataclass(frozen=True)
class AgentReply:
    message: str
    tokens: int | None
    cost_usd: float | None


def read_reply(output: str) -> AgentReply:
    message, tokens, cost = output, [], None
    for event in _events(output):
        said = [event.get("result"), event.get("response")]
        if _at(event, "item", "type") == "agent_message":
            said.append(_at(event, "item", "text"))
        message = next((text for text in said if isinstance(text, str)), message)
        tokens += _token_counts(event)
        if _is_amount(event.get("total_cost_usd")):
            cost = float(event["total_cost_usd"])
    return AgentReply(message, round(sum(tokens)) if tokens else None, cost)


def _events(output: str) -> list[dict[str, Any]]:
    """Parse the output as one JSON object from the first brace on, or else as one object per line."""
    whole = _object_in(output[output.find("\n{") + 1 :] if not output.startswith("{") else output)
    lines = (_object_in(line) for line in output.split("\n") if line.startswith("{"))
    return [whole] if whole else [event for event in lines if event]


def _object_in(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _token_counts(event: dict[str, Any]) -> list[float]:
    if isinstance(models := _at(event, "stats", "models"), dict):
        counts = [_at(model, "tokens", "total") for model in models.values()]
    elif isinstance(models := event.get("modelUsage"), dict) and models:
        counts = [_at(model, name) for model in models.values() for name in _COUNTS_OF_A_MODEL]
    else:
        counts = [_at(event, "usage", name) for name in _DISJOINT_COUNTS]
    return [count for count in counts if _is_amount(count)]


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _is_amount(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < 1e15
