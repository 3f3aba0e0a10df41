"""Show claims with their evidence and runs, and what memory recalls."""

from collections.abc import Sequence

from keepcoding.claims.evidence import split_ref
from keepcoding.claims.reading import Reader
from keepcoding.claims.storage import Storage
from keepcoding.dashboard.listings import listing
from keepcoding.dashboard.visit import Json, NotFoundError, Visit
from keepcoding.domain.errors import KeepCodingError, RefusedError
from keepcoding.memory.inputs import SearchQuery
from keepcoding.memory.times import parse_time
from keepcoding.workflow.knowledge import sources

_CLAIMS_A_PAGE = 40
_MAX_IN_A_CHAIN = 100


def knowledge(visit: Visit) -> Json:
    reader, query, show, as_of = visit.source.claims(), visit.text("q"), visit.text("show"), _as_of(visit)
    claims = visit.source.remember(
        "search", (reader, query), lambda: reader.search(query, history=True)[::-1]
    )
    replaced = {
        name
        for name, successors in reader.graph.successors.items()
        if not as_of or reader.graph.by_id["claims"][successors[0]]["created"] <= as_of
    }
    claims = [
        each
        for each in claims
        if (not as_of or each["created"] <= as_of) and (show == "all" or each["id"] not in replaced)
    ]
    if show == "stale":
        stale = {each["id"] for each in reader.stale()}
        claims = [each for each in claims if each["id"] in stale]
    shown, paging = visit.page_of(claims, _CLAIMS_A_PAGE)
    return {
        "query": query,
        "show": show,
        "asOf": as_of,
        "claims": [{**each, "active": each["id"] not in replaced} for each in _described(reader, shown)],
        "paging": paging,
        **(
            _recalled(visit, query, as_of) if query and paging["page"] == 1 else {"recalled": [], "notes": []}
        ),
    }


def claim(visit: Visit) -> Json:
    reader = visit.source.claims()
    stored = reader.graph.by_id["claims"].get(visit.text("id"))
    if stored is None:
        raise NotFoundError("claim", visit.text("id"))
    (described,) = _described(reader, [stored], lines=True)
    if described["lines"] is not None:  # so the file is inside the evidence, and is text
        path, first, last = split_ref(stored["source"]["ref"])
        text = Storage(str(visit.source.repo.root)).evidence().read(path).decode("utf-8-sig", "replace")
        described["lines"] = listing(text.removesuffix("\n").split("\n"), range(first, last + 1))
    chain = [
        {key: each[key] for key in ("id", "object", "created")}
        for each in reader.chain(stored["id"])[-_MAX_IN_A_CHAIN:]
    ]
    return {**described, "chain": chain, "run": _run(reader, stored["produced_by"])}


def run(visit: Visit) -> Json:
    reader = visit.source.claims()
    found = _run(reader, visit.text("id"))
    if found is None:
        raise NotFoundError("run", visit.text("id"))
    shown, paging = visit.page_of(
        [each for each in reader.graph.claims if each["produced_by"] == found["id"]], _CLAIMS_A_PAGE
    )
    return {**found, "claims": _described(reader, shown), "paging": paging}


def _run(reader: Reader, run_id: str) -> Json | None:
    stored = reader.graph.by_id["runs"].get(run_id)
    fields = ("id", "tool", "task", "started", "ended", "verdict", "evidence")
    return {key: stored.get(key) for key in fields} if stored else None


def _described(reader: Reader, claims: Sequence[Json], lines: bool = False) -> list[Json]:
    """Describe the claims, and name each subject by its first alias, which reads better than its id."""
    entities = reader.graph.by_id["entities"]
    return [
        {
            **each,
            "subjectName": next(iter(entities.get(each["subject"], {}).get("aliases", ())), each["subject"]),
        }
        for each in reader.describe(claims, lines)
    ]


def _as_of(visit: Visit) -> str | None:
    """Return the `asOf` time in the form of a claim's `created`, so that the two compare as text."""
    try:
        moment = parse_time(visit.text("asOf")) if visit.text("asOf") else None
    except ValueError as error:
        raise RefusedError("invalid-parameter", "`asOf` is not a time.", str(error)) from None
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z") if moment else None


def _recalled(visit: Visit, query: str, as_of: str | None) -> Json:
    """Search facts, episodes and the journal's notes. If memory fails, the claims are still shown."""
    try:
        question = SearchQuery.parse({"query": query, "knownAt": as_of}, "question")
        found = visit.source.knowledge.memory.search(question, sources.journal(visit.source.repo))
    except KeepCodingError as error:
        return {"recalled": [], "notes": [f"Memory was left out. {error.message} {error.hint}"]}
    return {"recalled": [hit.as_json() for hit in found.hits], "notes": found.notes}
