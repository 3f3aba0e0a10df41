"""Show what waits for the operator, with what they need to read before they answer."""

from keepcoding.dashboard.page_context import Json, PageContext
from keepcoding.domain.amendments import differences
from keepcoding.domain.overview import Overview
from keepcoding.domain.records import PlanVersion

_MAX_ITEMS = 40
_MAX_CHANGES = 30


def waiting_json(context: PageContext, now: Overview, phase: str | None = None) -> list[Json]:
    """`phase` limits the list to what holds up that phase."""
    items = context.records.waiting(now)
    items = [each for each in items if phase in (None, each.phase) or each.kind == "paused"]
    return [{**each.as_json(), **_held_plan(context, now, each.id)} for each in items[:_MAX_ITEMS]]


def _held_plan(context: PageContext, now: Overview, request: str | None) -> Json:
    held = next((each for each in now.pending if each.id == request and each.kind == "plan"), None)
    if held is None:
        return {"planVersion": None, "changes": []}
    current, proposed = context.records.latest(PlanVersion), PlanVersion.model_validate(held.detail)
    lines = differences(current.plan if current else None, proposed.plan)
    more = [f"And {len(lines) - _MAX_CHANGES} more."] if lines[_MAX_CHANGES:] else []
    return {"planVersion": proposed.version, "changes": [*lines[:_MAX_CHANGES], *more]}
