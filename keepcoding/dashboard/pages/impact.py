"""Show what depends on a file or a symbol."""

from collections.abc import Sequence

from keepcoding.dashboard.layout import Box, picture
from keepcoding.dashboard.page_context import Json, PageContext
from keepcoding.domain.errors import RefusedError
from keepcoding.ecosystems.paths import is_test_file
from keepcoding.operations import impact as operations
from keepcoding.operations.catalogue import Call
from keepcoding.semantic.nodes import as_typed
from keepcoding.semantic.targets import split
from keepcoding.store import tables

_MAX_EXPLAINED = 200
_MAX_DRAWN = 30
_MAX_SUGGESTED = 24


def impact(context: PageContext) -> Json:
    target = context.text("target")
    changed = context.rows(tables.phase_files, "path phase_id") if context.view else []
    suggestions = (
        [] if target else list(dict.fromkeys(row.path for row in reversed(changed)))[:_MAX_SUGGESTED]
    )
    page: Json = {"target": target, "suggestions": suggestions, "impact": None, "problem": None}
    if not target:
        return page
    try:
        found = operations.impact(Call(context.source.repo.root), target=target, limit=_MAX_EXPLAINED)
    except RefusedError as error:  # after a typo, show the form again with the nearest name
        return {**page, "problem": error.as_json()["error"]}
    is_node_id = found.target.startswith(("file:", "symbol:"))
    path = (as_typed(found.target) if is_node_id else found.target).partition("::")[0].rstrip("/")
    own = [row for row in changed if path in ("", ".", row.path) or row.path.startswith(f"{path}/")]
    changed_by, dependants = dict.fromkeys(row.phase_id for row in own), {*found.files, *found.tests}
    others = dict.fromkeys(row.phase_id for row in changed if row.path in dependants)
    return {
        **page,
        "impact": found.as_json(),
        "changedBy": list(changed_by),
        "dependantsChangedBy": [name for name in others if name not in changed_by],
        "picture": picture(_boxes(found.explained)),
    }


def code_box(node_id: str, after: Sequence[str]) -> Box:
    kind, _, name = node_id.partition(":")
    if kind not in ("file", "symbol"):
        return Box(node_id, name, kind, "note", after)
    path, symbol = split(node_id)
    folder, _, file = path.rpartition("/")
    caption = path if symbol else f"{folder}/"
    return Box(node_id, symbol or file, caption, "test" if is_test_file(path) else "file", after)


def _boxes(dependants: Sequence[operations.Dependant]) -> list[Box]:
    """Follow each chain outwards from the target. A node keeps its first parent, so there is no cycle."""
    boxes: dict[str, Box] = {}
    for dependant in dependants:
        for edge in reversed(dependant.chain if len(boxes) < _MAX_DRAWN else []):
            boxes.setdefault(edge.target, code_box(edge.target, [])._replace(status="IN_PROGRESS"))
            boxes.setdefault(edge.source, code_box(edge.source, [edge.target]))
    return list(boxes.values())
