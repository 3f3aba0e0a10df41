"""Turn a reply into an MCP result of limited size."""

import json
from itertools import islice
from typing import Any

from mcp import types

from keepcoding.domain.text import storable
from keepcoding.mcp_server.command_calls import with_tool_calls

MAX_CHARACTERS = 38_000  # Gemini CLI cuts a reply at 40,000
_MIN_KEYS = 40  # more than any model has, so that only a mapping of data is cut


def result(
    reply: dict[str, Any], *, is_error: bool = False, max_characters: int = MAX_CHARACTERS
) -> types.CallToolResult:
    """Return the reply both as text and as structured content, because some hosts show the model only one of them."""
    reply = with_tool_calls(reply)
    shown, room = _cut(reply, None), max_characters
    while (
        len(text := json.dumps(shown, ensure_ascii=False, separators=(",", ":"))) > max_characters
        and room > 100
    ):
        room = room * 2 // 3
        shown = {**_cut(reply, room), "truncated": True}
    return types.CallToolResult(
        content=[types.TextContent(text=text)], structured_content=shown, is_error=is_error
    )


def _cut(value: Any, room: int | None) -> Any:
    """Shorten texts to `room` characters from their two ends, and lists to a proportional number of items."""
    items = room and max(room // 40, 1)
    if isinstance(value, str):
        if room and len(value) > max(room, 400):
            half = max(room, 400) // 2
            value = f"{value[:half]}\n… {len(value) - 2 * half:,} characters left out …\n{value[-half:]}"
        return storable(value)
    if isinstance(value, list):
        return [_cut(item, room) for item in value[:items]]
    if isinstance(value, dict):
        pairs = islice(value.items(), items and max(items, _MIN_KEYS))
        return {storable(key): _cut(item, room) for key, item in pairs}
    return value
