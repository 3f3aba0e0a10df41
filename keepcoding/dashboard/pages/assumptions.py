"""Show what the agent assumed, and what each wrong assumption affected."""

from keepcoding.dashboard.layout import Box, picture
from keepcoding.dashboard.page_context import Json, PageContext
from keepcoding.dashboard.pages.impact import code_box
from keepcoding.domain.records import Assumption, Correction
from keepcoding.store import tables

_ASSUMPTIONS_PER_PAGE = 15
_MAX_DRAWN = 30
_MAX_LISTED = 200
_ORDER = ("open", "invalidated", "confirmed")


def assumptions(context: PageContext) -> Json:
    newest_first = context.rows(tables.assumptions, "id status")[::-1]
    rows = sorted(newest_first, key=lambda row: _ORDER.index(row.status))
    shown, paging = context.page_of(rows, _ASSUMPTIONS_PER_PAGE)
    ids = tuple(row.id for row in shown)
    found = {each.id: each for each in context.records.all(Assumption, id=ids)}
    corrections = {each.assumption_id: each for each in context.records.all(Correction, assumption_id=ids)}
    return {
        "assumptions": [
            {
                **found[name].as_json(),
                "correction": _radius(corrections[name]) if name in corrections else None,
            }
            for name in ids
        ],
        "paging": paging,
    }


def _radius(correction: Correction) -> Json:
    """Describe a correction. Members come nearest first, so each links to an earlier one or to the assumption."""
    root = f"assumption:{correction.assumption_id}"
    boxes = {root: Box(root, "Wrong assumption", correction.assumption_id, "failed")}
    for member in correction.members[:_MAX_DRAWN]:
        via = member.via if member.via in boxes and member.via else root
        boxes.setdefault(member.node_id, code_box(member.node_id, [via]))
    widened = [node for expansion in correction.expansions for node in expansion.node_ids]
    for node in widened[:_MAX_DRAWN]:
        boxes.setdefault(
            node, code_box(node, [root])._replace(caption="added to the radius", status="waiting")
        )
    return {
        "id": correction.id,
        "status": correction.status,
        "fileCount": len(correction.files),
        "memberCount": len(correction.members),
        "members": [member.as_json() for member in correction.members[:_MAX_LISTED]],
        "expansions": [expansion.as_json() for expansion in correction.expansions],
        "notDrawn": len(correction.members[_MAX_DRAWN:]) + len(widened[_MAX_DRAWN:]),
        "picture": picture(list(boxes.values())),
    }
