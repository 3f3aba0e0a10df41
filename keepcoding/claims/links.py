"""Check the references between records. The fast path imports this."""

from __future__ import annotations

from keepcoding.claims.findings import GraphFinding, shown
from keepcoding.claims.home import FILES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from keepcoding.claims.encoding import Record
    from keepcoding.claims.graph import Graph

BROKEN_LINK = "GK140"


def link_findings(graph: Graph) -> list[GraphFinding]:
    """Return the broken references, with `doctor`'s specific codes.

    The schema check reports values of the wrong type.
    """
    return [*_claim_links(graph), *_run_links(graph), *_supersession(graph)]


def as_check_reports(findings: list[GraphFinding]) -> list[GraphFinding]:
    return [GraphFinding(BROKEN_LINK, each.context, each.message, each.path) for each in findings]


def settle_commands(graph: Graph, competing: list[str]) -> str:
    return " or ".join(
        f"`keep-coding claims settle --keep {graph.latest(competitor)}`" for competitor in competing
    )


def members(record: Record, name: str) -> list[str]:
    values = record.get(name)
    return [value for value in values if type(value) is str] if type(values) is list else []


def _about(claim_id: str, code: str, message: str) -> GraphFinding:
    return GraphFinding(code, claim_id, message, FILES["claims"])


def _claim_links(graph: Graph) -> Iterator[GraphFinding]:
    entities = graph.by_id["entities"]
    runs = {
        run["id"]: (set(members(run, "claims_written")), set(members(run, "evidence"))) for run in graph.runs
    }
    for claim in graph.claims:
        name, subject, run = claim["id"], claim.get("subject"), claim.get("produced_by")
        if type(subject) is str and subject not in entities:
            yield _about(name, "GK320", f"subject {shown(subject)} is not the id of an entity")
        if type(run) is not str:
            continue
        if run not in runs:
            yield _about(name, "GK321", f"produced_by {shown(run)} is not the id of a run")
            continue
        written, evidence = runs[run]
        if name not in written:
            yield _about(name, "GK325", f"produced_by {shown(run)} does not list it in claims_written")
        ref = source.get("ref") if type(source := claim.get("source")) is dict else None
        if type(ref) is str and (path := ref.partition("#")[0]) not in evidence:
            yield _about(name, BROKEN_LINK, f"source.ref {shown(path)} is not in its run's evidence")


def _run_links(graph: Graph) -> Iterator[GraphFinding]:
    claims = graph.by_id["claims"]
    for run in graph.runs:
        for name in members(run, "claims_written"):
            if name not in claims:
                message = f"claims_written lists {shown(name)}, which is not the id of a claim"
                yield GraphFinding("GK323", run["id"], message, FILES["runs"])
            elif (producer := claims[name].get("produced_by")) != run["id"]:
                message = f"claims_written lists {shown(name)}, which was produced by {shown(producer)}"
                yield GraphFinding("GK324", run["id"], message, FILES["runs"])


def _supersession(graph: Graph) -> Iterator[GraphFinding]:
    claims = graph.by_id["claims"]
    for target, competing in graph.successors.items():
        if target not in claims:
            for competitor in competing:
                yield _about(
                    competitor, "GK322", f"supersedes {shown(target)}, which is not the id of a claim"
                )
        elif len(competing) > 1:
            message = f"is superseded by both {' and '.join(competing[:5])}"
            yield _about(target, BROKEN_LINK, f"{message}; run {settle_commands(graph, competing[:5])}")
    unvisited = {
        competitor: target for target, competing in graph.successors.items() for competitor in competing
    }
    for name in list(unvisited):
        walked = set()
        while name in unvisited:
            walked.add(name)
            name = unvisited.pop(name)
        if name in walked:
            yield _about(name, BROKEN_LINK, "supersedes leads in a cycle back to this claim")
