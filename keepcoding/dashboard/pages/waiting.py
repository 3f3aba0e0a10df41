"""Show what waits for the operator, with what they need to read before they answer."""

from keepcoding.dashboard.page_context import Json, PageContext
from keepcoding.domain.amendments import differences
from keepcoding.domain.overview import Overview
from keepcoding.domain.records import PlanVersion
from keepcoding.workflow.plans.planning import held_plan

_MAX_ITEMS = 40
_MAX_CHANGES = 30


def waiting_json(context: PageContext, now: Overview, phase: str | None = None) -> list[Json]:
    """`phase` limits the list to what holds up that phase."""
    items = context.records.waiting(now)
    items = [each for each in items if phase in (None, each.phase) or each.kind == "paused"]
    return [{**each.as_json(), **_plan_changes(context, each.kind)} for each in items[:_MAX_ITEMS]]


def _plan_changes(context: PageContext, kind: str) -> Json:
    proposed = held_plan(context.records)[1] if kind == "plan" else None
    if proposed is None:
        return {"planVersion": None, "changes": []}
    current = context.records.latest(PlanVersion)
    lines = differences(current.plan if current else None, proposed.plan)
    more = [f"And {len(lines) - _MAX_CHANGES} more."] if lines[_MAX_CHANGES:] else []
    return {"planVersion": proposed.version, "changes": [*lines[:_MAX_CHANGES], *more]}
