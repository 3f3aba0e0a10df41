"""Show the journal's events, newest first."""

from sqlalchemy import or_

from keepcoding.dashboard.page_context import Json, PageContext
from keepcoding.domain.codes import EventType
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.records import Event
from keepcoding.domain.text import one_line
from keepcoding.store import tables

_EVENTS_PER_PAGE = 100
# Each topic lists the first words of its event types.
_TOPICS = {
    "checkpoints": ("checkpoint", "completion", "dry", "reverification"),
    "operator": ("approval", "findings"),
    "plan": ("plan",),
    "assumptions": ("assumption", "correction"),
    "notes": ("decision", "failure"),
}
# The last word of an event's type chooses its icon.
_SHAPES = {
    **dict.fromkeys(("passed", "completed", "approved", "confirmed", "closed"), "passed"),
    **dict.fromkeys(("refused", "rejected", "invalidated", "interrupted"), "failed"),
    **dict.fromkeys(("requested", "held", "waived", "paused"), "waiting"),
    **dict.fromkeys(("blocked", "abandoned"), "BLOCKED"),
    "required": "REVERIFY_REQUIRED",
    "started": "IN_PROGRESS",
}
_DETAIL_KEYS = (
    "title",
    "statement",
    "summary",
    "reason",
    "prompt",
    "cause",
    "evidence",
    "note",
    "request",
    "path",
)


def timeline(context: PageContext) -> Json:
    events, topic, phase = tables.events.c, context.text("topic"), context.text("phase")
    if topic and topic not in _TOPICS:
        hint = f"Choose from {', '.join(_TOPICS)}."
        raise RefusedError("invalid-parameter", f"There is no topic `{one_line(topic)}`.", hint)
    conditions = [events.sequence < context.number("before", context.sequence + 1)]
    if topic:
        conditions.append(
            or_(*(events.type.op("GLOB", is_comparison=True)(f"{word}_*") for word in _TOPICS[topic]))
        )
    if phase:
        conditions.append(events.phase_id == phase)
    found = context.records.all(Event, *conditions, newest_first=True, limit=_EVENTS_PER_PAGE + 1)
    return {
        "topic": topic,
        "topics": list(_TOPICS),
        "phase": phase,
        "events": [event_json(event) for event in found[:_EVENTS_PER_PAGE]],
        "isNewest": not context.text("before"),
        "olderBefore": found[-2].sequence if found[_EVENTS_PER_PAGE:] else None,
    }


def event_json(event: Event) -> Json:
    data = event.data
    detail = next((data[key] for key in _DETAIL_KEYS if isinstance(data.get(key), str) and data[key]), "")
    if event.type == EventType.USAGE_RECORDED:
        detail = f"{data.get('tokens') or 0:,} tokens, ${data.get('costUsd') or 0:,.2f}"
    if event.type == EventType.REQUIREMENT_LINKED:
        detail = f"{data.get('number')}, {data.get('state')}: {', '.join(data.get('tests', ()))}"
    is_held = (
        event.type.endswith("refused") and data.get("refusedBy") == ["approvals"] and not data.get("reason")
    )
    words = event.type.replace("refused", "held") if is_held else event.type
    return {
        "sequence": event.sequence,
        "type": event.type,
        "label": words.replace("_", " ").capitalize(),
        "phase": event.phase_id,
        "atMs": event.at_ms,
        "shape": _SHAPES.get(words.rpartition("_")[2], "note"),
        "detail": one_line(detail, 300),
        # An attempt is stored once its gates have ended.
        "attempt": None if event.type.endswith(("started", "interrupted")) else data.get("attempt"),
        "data": data,
    }
