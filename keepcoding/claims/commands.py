"""Implement each claim command, from plain arguments to its JSON reply.

Both the fast path and the operations call these functions, so they behave the same.
"""

from __future__ import annotations

from keepcoding.claims.findings import GraphFinding, InvalidGraphError, refusal
from keepcoding.claims.schema import SOURCE_KIND, SOURCES
from keepcoding.domain.text import counted
from keepcoding.system import locations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from keepcoding.claims.encoding import Record
    from keepcoding.claims.reading import ClaimReader
    from keepcoding.git.repository import Repository

_MAX_WARNINGS = 10
_EVIDENCE_WARNING = "unusable-evidence"
STALE_ADVICE = "Check a stale claim again, and record it with `keep-coding claims capture --supersedes ID`."


def check(directory: str, *, staged: bool = False, since: str | None = None) -> Record:
    from keepcoding.claims.checking import WorkTreeCheck, rewrites_since, staged_findings

    repo = repository(directory)
    checked = None if staged else WorkTreeCheck(repo)
    findings = checked.findings if checked else staged_findings(repo)
    if since is not None:
        findings += rewrites_since(repo, since)
    if findings:
        raise InvalidGraphError(findings)
    warnings = checked.encoding_warnings() + _as_warnings(checked.evidence_findings()) if checked else []
    return {"nextStep": "", "passed": True, "warnings": _json(warnings)}


def pre_commit(directory: str) -> None:
    from keepcoding.claims.checking import staged_findings

    if findings := staged_findings(repository(directory), only_if_changed=True):
        raise InvalidGraphError(findings)


def query(directory: str, subject: str, *, history: bool = False, lines: bool = False) -> Record:
    from keepcoding.claims.checking import WorkTreeCheck
    from keepcoding.claims.evidence import citation_findings, citations
    from keepcoding.claims.reading import ClaimReader

    checked = WorkTreeCheck(repository(directory)).passed()
    reader = ClaimReader(checked.storage.root, checked.graph)
    entity = reader.entity(subject)["id"]
    found = reader.about(entity, history)
    claims = reader.describe(found, lines)
    unusable = list(citation_findings(citations((), found), checked.storage.evidence(checked.graph).read))
    warnings = [*checked.encoding_warnings(), *_as_warnings(unusable), *_notes(reader, entity)]
    return {
        "nextStep": STALE_ADVICE if any(claim["stale"] and claim["active"] for claim in claims) else "",
        "entity": entity,
        "alias": None if subject == entity else subject,
        "claims": claims,
        "warnings": _json(warnings),
    }


def doctor(directory: str) -> Record:
    from keepcoding.claims.checking import WorkTreeCheck
    from keepcoding.claims.git_settings import set_up_gaps
    from keepcoding.claims.reading import ClaimReader
    from keepcoding.system import installation

    repo = repository(directory)
    checked = WorkTreeCheck(repo)
    errors, warnings = checked.diagnose()
    notes = checked.encoding_warnings() + [
        GraphFinding("set-up", "", " ".join(gap)) for gap in set_up_gaps(repo)
    ]
    if not checked.findings:
        reader = ClaimReader(checked.storage.root, checked.graph)
        if stale := reader.stale():
            notes.append(
                GraphFinding("stale", "", f"{counted(len(stale), 'stale claim')}: `keep-coding claims stale`")
            )
        notes += _notes(reader)
    installed = installation.describe()
    return {
        "nextStep": "Fix the errors, then run `keep-coding claims doctor` again." if errors else "",
        "healthy": not errors,
        "errors": _json(errors),
        "warnings": _json(warnings),
        "notes": _json(notes),
        "installation": str(installed),
        "upgrade": installed.upgrade,
    }


def search(directory: str, text: str, *, history: bool, lines: bool, limit: int) -> Record:
    reader = _reader(directory)
    found = reader.search(text, history)
    next_step = "" if found else "Try fewer words; `keep-coding claims list` shows the entities."
    return _found(reader, len(found), reader.describe(found[-limit:], lines), next_step)


def stale(directory: str, limit: int) -> Record:
    reader = _reader(directory)
    found = reader.stale()
    claims = reader.describe(found[-limit:])
    return _found(reader, len(found), claims, STALE_ADVICE if found else "")


def list_entities(directory: str) -> Record:
    from collections import Counter

    graph = _reader(directory).graph
    counts = Counter(claim["subject"] for claim in graph.active_claims())
    entities = [
        {"id": name, "type": entity["type"], "aliases": entity["aliases"], "activeClaims": counts[name]}
        for name, entity in sorted(graph.by_id["entities"].items())
    ]
    step = "claims query ENTITY" if entities else "claims capture -- COMMAND"
    return {"nextStep": f"Run `keep-coding {step}`.", "entities": entities}


def claimed(directory: str, name: str) -> Record:
    """Describe a new claim with its cited lines, so that its author sees what a reviewer will."""
    reader = _reader(directory)
    claim = reader.graph.by_id["claims"][name]
    return {
        "nextStep": "Commit the graph and its evidence.",
        "id": name,
        "claim": reader.describe([claim], lines=True)[0],
        "warnings": _json(_notes(reader, claim["subject"], claim["predicate"])),
    }


def append_claim(
    directory: str,
    *,
    subject: str,
    predicate: str,
    object: str,
    produced_by: str,
    kind: str = "tool_output",
    id: str | None = None,
    created: str | None = None,
    confidence: float | None = None,
    supersedes: str | None = None,
    anchor: Sequence[str] = (),
    **source: str | int | None,
) -> Record:
    """Append a claim. `source` has command, exit_code, ref and captured, or else basis."""
    from keepcoding.claims.append import write

    fields = {
        "id": id,
        "subject": subject,
        "predicate": predicate,
        "object": object,
        "source": _source(kind, {name: value for name, value in source.items() if value is not None}),
        "produced_by": produced_by,
        "created": created,
        "confidence": confidence,
        "supersedes": supersedes,
    }
    side = {"anchors": anchors_for(directory, anchor)}
    claim = write(locations.require(directory).root, lambda draft: draft.add_claim(fields, side))
    return _written("claim", claim, f"Append more claims, or `claims close run --id {produced_by}`.")


def append_run(directory: str, **fields: str | list[str] | None) -> Record:
    from keepcoding.claims.append import write

    run = write(locations.require(directory).root, lambda draft: draft.add_run(fields))
    return _written("run", run, "" if "ended" in run else f"Append claims with --produced-by {run['id']}.")


def append_entity(directory: str, **fields: str | list[str] | None) -> Record:
    from keepcoding.claims.append import write

    fields["source_docs"] = fields.get("source_docs") or None
    entity = write(locations.require(directory).root, lambda draft: draft.add_entity(fields))
    return _written("entity", entity, f"Append claims with --subject {entity['id']}.")


def close_run(directory: str, *, id: str, ended: str, verdict: str) -> Record:
    from keepcoding.claims.append import write

    run = write(locations.require(directory).root, lambda draft: draft.close_run(id, ended, verdict))
    return _written("run", run, "Commit the graph and its evidence.") | {"action": "closed"}


def anchor_claim(directory: str, name: str, targets: Sequence[str]) -> Record:
    from keepcoding.claims.append import write

    side = {"anchors": anchors_for(directory, targets)}
    claim = write(locations.require(directory).root, lambda draft: draft.add_side_file(name, side))
    return _written("claim", claim, "Commit the new side file.") | {"action": "anchored"}


def anchors_for(directory: str, targets: Sequence[str], corrected: str | None = None) -> list[Record]:
    """Return anchors for the targets. With none, a correction inherits the anchors of the claim `corrected`."""
    if not targets and not corrected:
        return []
    from keepcoding.claims.anchors import make_anchors, renewed

    repo = repository(directory)
    if targets:
        return make_anchors(repo, directory, targets)
    reader = _reader(directory)
    claim = reader.graph.by_id["claims"].get(corrected or "")
    return renewed(repo, reader.anchors(claim)) if claim else []


def comma_separated(value: str) -> list[str]:
    return [part.strip() for part in value.split(",") if part.strip()]


def repository(directory: str) -> Repository:
    from keepcoding.git.repository import Repository

    return Repository.at(directory)


def _reader(directory: str) -> ClaimReader:
    from keepcoding.claims.reading import ClaimReader

    return ClaimReader(locations.require(directory).root)


def _source(kind: str, given: Record) -> Record:
    if not SOURCE_KIND.allows(kind):
        raise refusal([f"--kind must be {SOURCE_KIND.expected}"])
    wanted = list(SOURCES[kind].fields)[1:]
    problems = [f"--{name} is needed with --kind {kind}" for name in wanted if name not in given]
    problems += [f"--{name} does not go with --kind {kind}" for name in given if name not in wanted]
    if problems:
        raise refusal([problem.replace("--exit_code", "--exit-code") for problem in problems])
    return {"kind": kind, **{name: given[name] for name in wanted}}


def _found(reader: ClaimReader, total: int, claims: list[Record], next_step: str) -> Record:
    return {"nextStep": next_step, "total": total, "claims": claims, "warnings": _json(_unreadable(reader))}


def _written(kind: str, record: Record, next_step: str) -> Record:
    return {"nextStep": next_step, "action": "appended", "kind": kind, "id": record["id"]}


def _as_warnings(findings: list[GraphFinding]) -> list[GraphFinding]:
    """Turn findings into warnings. Their codes are dropped, because `doctor` uses those for errors."""
    return _first_few([GraphFinding(_EVIDENCE_WARNING, each.context, each.message) for each in findings])


def _notes(reader: ClaimReader, entity: str | None = None, only: str | None = None) -> list[GraphFinding]:
    contradictions = [
        GraphFinding(
            "contradiction",
            subject,
            f"active claims differ on {predicate} ({', '.join(each['id'] for each in claims[-5:])});"
            " where only one can hold, supersede the others",
        )
        for (subject, predicate), claims in reader.contradictions.items()
        if entity in (None, subject) and only in (None, predicate)
    ]
    return _first_few(contradictions) + _unreadable(reader)


def _unreadable(reader: ClaimReader) -> list[GraphFinding]:
    return _first_few(
        [GraphFinding("side-file", path, why) for path, why in reader.side_files.unreadable.items()]
    )


def _first_few(findings: list[GraphFinding]) -> list[GraphFinding]:
    if len(findings) <= _MAX_WARNINGS:
        return findings
    more = f"and {len(findings) - _MAX_WARNINGS:,} more of this kind"
    return [*findings[:_MAX_WARNINGS], GraphFinding(findings[0].code, "", more)]


def _json(findings: list[GraphFinding]) -> list[dict[str, str]]:
    return [finding.as_json() for finding in findings]
