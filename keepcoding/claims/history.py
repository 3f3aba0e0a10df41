"""Check that a committed record has only grown, and was not changed or removed."""

from __future__ import annotations

from keepcoding.claims import encoding
from keepcoding.claims.findings import GraphFinding
from keepcoding.claims.graph import GROWING_FIELDS, Graph, conflict_sides
from keepcoding.claims.home import FILES, KINDS
from keepcoding.claims.links import members

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from keepcoding.claims.encoding import Record

_CODES = {"claims": "GK151", "entities": "GK152", "runs": "GK153"}
_ADVICE = {
    "claims": "restore it, and correct it with a new claim that supersedes it",
    "entities": "only aliases and source_docs can gain members",
    "runs": "an open run can gain evidence, claims and a task, and be closed; a closed run is final",
}


def rewritten_files(committed: Mapping[str, bytes], files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the committed files that need parsing, because more than an append happened to them."""
    return {
        kind: data
        for kind, data in committed.items()
        if not encoding.only_gained_records(data, files.get(kind, b""))
    }


def history_findings(
    committed: Mapping[str, bytes], new: Graph, merged: Sequence[Graph] = ()
) -> list[GraphFinding]:
    """Compare by id and parsed value. `merged` are the other parents, where `new` is a merge."""
    suspect = rewritten_files(committed, new.files)
    old = Graph(suspect)
    if old.unparsed and (sides := conflict_sides(suspect)):  # committed markers must remain fixable
        return [
            finding
            for side, other in (sides, sides[::-1])
            for finding in history_findings(side.files, new, [other, *merged])
        ]
    findings = [
        GraphFinding("GK150", each.context, f"as committed, it {each.message}", each.path)
        for each in old.unparsed
    ]
    for kind in KINDS:
        for name, before in old.by_id[kind].items():
            after = new.by_id[kind].get(name)
            if after == before:
                continue
            if after is None:
                change = "was removed"
            else:
                fields = _changed_fields(kind, before, after)
                if not fields or _is_reconciled(kind, fields, before, old, new, merged):
                    continue
                change = f"{', '.join(fields[:5])} changed"
            message = f"{change} after it was committed: {_ADVICE[kind]}"
            findings.append(GraphFinding(_CODES[kind], name, message, FILES[kind]))
    return findings


def rewritten_evidence(path: str, change: str) -> GraphFinding:
    message = f"was {change} after it was committed: restore it, and capture new evidence in a new file"
    return GraphFinding("GK154", path, message, path)


def _changed_fields(kind: str, before: Record, after: Record) -> list[str]:
    can_grow = kind == "entities" or (kind == "runs" and not ("ended" in before and "verdict" in before))
    changed = []
    for name in {**before, **after}:
        if name in before and name in after and before[name] == after[name]:
            continue
        if can_grow and name in GROWING_FIELDS[kind]:
            if set(members(before, name)) <= set(members(after, name)):
                continue
        elif can_grow and name in ("task", "ended", "verdict") and name not in before:
            continue
        changed.append(name)
    return changed


def _is_reconciled(
    kind: str, fields: list[str], before: Record, old: Graph, new: Graph, merged: Sequence[Graph]
) -> bool:
    """Return whether the change is one that merging two branches requires."""
    name = before["id"]
    if kind == "claims":  # a fork was settled: this claim now follows the competing one
        target = before.get("supersedes")
        forked = isinstance(target, str) and (bool(merged) or target in old.forks)
        return fields == ["supersedes"] and forked and target in new.predecessors(name)
    after = new.by_id[kind][name]
    return any(
        (theirs := other.by_id[kind].get(name)) is not None
        and all(_comes_from(theirs, field, before, after, kind) for field in fields)
        for other in merged
    )


def _comes_from(theirs: Record, field: str, before: Record, after: Record, kind: str) -> bool:
    if field in GROWING_FIELDS[kind]:
        return set(members(after, field)) == {*members(before, field), *members(theirs, field)}
    return field in theirs and after.get(field) == theirs[field]
