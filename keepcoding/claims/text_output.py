"""Format replies in GraphKeeper's layouts, under our own name."""

from __future__ import annotations

import json
import re

from keepcoding.claims.findings import InvalidGraphError
from keepcoding.claims.home import PARTS
from keepcoding.domain.text import counted, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from keepcoding.claims.encoding import Record
    from keepcoding.domain.errors import KeepCodingError

    Lines = tuple[list[str], list[str]]  # for standard output, and for standard error

_MAX_LISTED = 200
_LINES_ECHOED = 20


def check(reply: Record) -> Lines:
    return ["Keep Coding: validation passed"], warnings(reply)


def query(reply: Record) -> Lines:
    active = sum(claim["active"] for claim in reply["claims"])
    lines = [
        f"Entity: {reply['entity']}",
        "Matched by: canonical ID"
        if reply["alias"] is None
        else f"Matched by alias: {quoted(reply['alias'])}",
        f"Active claims: {active}",
    ]
    if superseded := len(reply["claims"]) - active:
        lines.append(f"Superseded claims: {superseded}")
    if not active:
        lines.append("No active claims.")
    for each in reply["claims"]:
        lines += ["", *claim(each, history=bool(superseded))]
    return lines, warnings(reply)


def claim(described: Record, history: bool = False, subject: bool = False) -> Iterator[str]:
    from keepcoding.claims.reading import why_stale

    source = described["source"]
    fields = {
        "Subject": described["subject"] if subject else None,
        "Predicate": described["predicate"],
        "Object": quoted(described["object"]),
        "Source": source["kind"],
        "Basis": quoted(source["basis"]) if "basis" in source else None,
        "Command": quoted(source["command"]) if "command" in source else None,
        "Exit code": source.get("exitCode"),
        "Evidence": source.get("ref"),
        "File": described["evidenceFile"] if subject or PARTS in (described["evidenceFile"] or "") else None,
        "Captured": source.get("captured"),
        "Producer": described["producedBy"],
        "Created": described["created"],
        "Confidence": None if described["confidence"] is None else f"{described['confidence']:g}",
        "Valid from": described["validFrom"],
        "Valid to": described["validTo"],
        "Supersedes": described["supersedes"] if history else None,
        "Superseded by": described["supersededBy"],
        "Stale": why_stale(described) or None,
        "Cited lines": described["linesProblem"],
    }
    yield f"Claim: {described['id']}"
    yield from (
        f"  {name}: {value}".replace("\n", "\\n") for name, value in fields.items() if value is not None
    )
    if described["lines"]:
        yield "  Cited lines:"
        width, previous = len(str(described["lines"][-1]["number"])), described["lines"][0]["number"]
        for line in described["lines"]:
            if line["number"] > previous + 1:
                yield f"    ({line['number'] - previous - 1:,} lines left out)"
            yield f"    {line['number']:>{width}} | {line['text']}"
            previous = line["number"]


def doctor(reply: Record) -> Lines:
    lines = [
        "Keep Coding doctor",
        *_listed("Warnings", [_coded(finding) for finding in reply["warnings"]]),
        *_listed("Notes", [_detail(finding) for finding in reply["notes"]]),
        f"Installed: {reply['installation']}",
        f"To upgrade: {reply['upgrade']}",
        f"Summary: {len(reply['errors'])} error(s), {len(reply['warnings'])} warning(s)",
        "Keep Coding: doctor healthy" if reply["healthy"] else "Keep Coding: doctor found integrity errors",
    ]
    return lines, _listed("Errors", [_coded(finding) for finding in reply["errors"]])


def written(reply: Record) -> Lines:
    return [f"{reply['action'].capitalize()} {reply['kind']} {reply['id']}"], []


def claimed(reply: Record) -> Lines:
    described = reply["claim"] | {"lines": (reply["claim"]["lines"] or [])[-_LINES_ECHOED:]}
    lines = [f"Appended claim {reply['id']}", "", *claim(described, history=True, subject=True)]
    return [*lines, *_next(reply)], warnings(reply)


def found(reply: Record) -> Lines:
    lines = [_count("Matching claims", reply)]
    for each in reply["claims"]:
        lines += ["", *claim(each, history=True, subject=True)]
    return [*lines, *_next(reply)], warnings(reply)


def stale(reply: Record) -> Lines:
    from keepcoding.claims.reading import why_stale

    lines = [_count("Stale claims", reply)]
    for each in reply["claims"]:
        lines.append(
            f"{each['id']} {each['subject']} {each['predicate']} {quoted(one_line(each['object'], 80))}"
        )
        lines.append(f"  {one_line(why_stale(each), 1000)}")
    return [*lines, *_next(reply)], warnings(reply)


def entities(reply: Record) -> Lines:
    lines = [f"Entities: {len(reply['entities'])}"]
    for entity in reply["entities"]:
        aliases = f", also {', '.join(map(quoted, entity['aliases']))}" if entity["aliases"] else ""
        lines.append(
            f"{entity['id']} ({entity['type']}): {counted(entity['activeClaims'], 'active claim')}{aliases}"
        )
    return [*lines, *_next(reply)], []


def set_up(reply: Record) -> Lines:
    actions = [f"{each['action']} {each['path']}: {each['reason']}" for each in reply["actions"]]
    planned = ["Keep Coding will:", *(f"  {action}" for action in actions)]
    return planned if reply["dryRun"] else [*actions, *_next(reply)], [
        f"Warning: {each}" for each in reply["warnings"]
    ]


def resolved(reply: Record) -> Lines:
    lines = [f"Resolved {path}" for path in reply["files"]] or ["The claim graph has no conflict."]
    return [*lines, *_next(reply)], []


def settled(reply: Record) -> Lines:
    return [f"Settled: the active claim is {reply['active']}", *_next(reply)], []


def failure(error: KeepCodingError) -> list[str]:
    if isinstance(error, InvalidGraphError):
        return [*map(str, error.findings), f"Keep Coding: {len(error.findings)} violation(s)"]
    return [
        f"{error.code if error.code.startswith('GK') else 'Error:'} {error.message}",
        f"Next: {error.hint}",
    ]


def warnings(reply: Record) -> list[str]:
    return [f"Warning: {_detail(finding)}" for finding in reply["warnings"]]


def quoted(text: str) -> str:
    """Return a JSON string, with anything that could control a terminal or break a line escaped."""
    unsafe = "[\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
    return re.sub(unsafe, lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))


def _next(reply: Record) -> list[str]:
    return [f"Next: {reply['nextStep']}"] if reply["nextStep"] else []


def _count(title: str, reply: Record) -> str:
    shown = len(reply["claims"])
    return f"{title}: {reply['total']}" + (
        f" (the newest {shown}; see --limit)" if shown < reply["total"] else ""
    )


def _listed(title: str, items: list[str]) -> list[str]:
    """List the first items of each code, so that many of one kind cannot hide another kind."""
    lines, counts = [f"{title} ({len(items)}):"], dict.fromkeys((item[:5] for item in items), 0)
    for item in items:
        counts[item[:5]] += 1
        if counts[item[:5]] <= _MAX_LISTED:
            lines.append(f"- {item}")
    if left_out := len(items) + 1 - len(lines):
        lines.append(f"and {left_out:,} more, which --json lists")
    return lines if items else []


def _detail(finding: Record) -> str:
    return f"[{finding['context']}] {finding['message']}" if finding["context"] else str(finding["message"])


def _coded(finding: Record) -> str:
    return f"{finding['code']} {_detail(finding)}"
