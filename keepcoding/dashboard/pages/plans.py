"""Show the versions of the plan, also one that is held for approval, and how each differs from the one before."""

from keepcoding.dashboard.page_context import Json, NotFoundError, PageContext
from keepcoding.dashboard.pages.waiting import waiting_json
from keepcoding.domain.amendments import differences
from keepcoding.domain.records import PlanVersion, Weakening
from keepcoding.store import tables
from keepcoding.workflow.plans.planning import held_plan

_PHASES_PER_PAGE = 50
_MAX_CHANGES = 500
_MAX_VERSIONS = 30


def plan(context: PageContext) -> Json:
    records = context.records
    rows = context.rows(tables.plan_versions, "version reason weakenings created_ms")
    _, proposed = held_plan(records)
    if not (rows or proposed):
        return {"versions": [], "version": None}
    number = context.number("version", rows[-1].version if rows else 1)
    is_held = proposed is not None and number == proposed.version
    chosen = proposed if is_held else records.latest(PlanVersion, version=number)
    if chosen is None:
        raise NotFoundError("plan version", number)
    earlier = records.latest(PlanVersion, version=number - 1)
    changes = differences(earlier.plan, chosen.plan) if earlier else []
    phases, paging = context.page_of(chosen.plan.phases, _PHASES_PER_PAGE)
    waiting = waiting_json(context, context.overview()) if is_held else []
    nearest = sorted(rows, key=lambda row: abs(row.version - number))[:_MAX_VERSIONS]
    return {
        "versions": [
            {
                "version": row.version,
                "reason": row.reason,
                "weakens": bool(row.weakenings),
                "createdMs": row.created_ms,
            }
            for row in sorted(nearest, key=lambda row: -row.version)
        ],
        "version": number,
        "heldVersion": proposed.version if proposed else None,
        "waiting": [each for each in waiting if each["kind"] == "plan"],
        "reason": chosen.reason,
        "weakenings": list(map(Weakening.as_json, chosen.weakenings)),
        "changes": changes[:_MAX_CHANGES],
        "changesLeftOut": len(changes[_MAX_CHANGES:]),
        "contract": chosen.plan.contract.as_json(),
        "phases": [phase.as_json() for phase in phases],
        "paging": paging,
    }
