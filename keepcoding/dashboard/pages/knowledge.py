"""Show claims with their evidence and runs, and what memory recalls."""

from collections.abc import Sequence

from keepcoding.claims.evidence import split_ref
from keepcoding.claims.reading import ClaimReader
from keepcoding.dashboard.listings import listing
from keepcoding.dashboard.page_context import Json, NotFoundError, PageContext
from keepcoding.domain.errors import KeepCodingError, RefusedError
from keepcoding.memory.inputs import SearchQuery
from keepcoding.memory.times import parse_time
from keepcoding.workflow.knowledge import sources

_CLAIMS_PER_PAGE = 40
_MAX_CHAIN_LENGTH = 100


def knowledge(context: PageContext) -> Json:
    reader, as_of = context.source.claims(), _as_of(context)
    query, show = context.text("q"), context.text("show")
    claims = context.source.cached(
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
    shown, paging = context.page_of(claims, _CLAIMS_PER_PAGE)
    return {
        "query": query,
        "show": show,
        "asOf": as_of,
        "claims": [{**each, "active": each["id"] not in replaced} for each in _described(reader, shown)],
        "paging": paging,
        **(
            _recalled(context, query, as_of)
            if query and paging["page"] == 1
            else {"recalled": [], "notes": []}
        ),
    }


def claim(context: PageContext) -> Json:
    reader = context.source.claims()
    stored = reader.graph.by_id["claims"].get(context.text("id"))
    if stored is None:
        raise NotFoundError("claim", context.text("id"))
    (described,) = _described(reader, [stored], lines=True)
    if described["lines"] is not None:  # so the file is inside the evidence, and is text
        path, first, last = split_ref(stored["source"]["ref"])
        text = reader.evidence(path).decode("utf-8-sig", "replace")
        described["lines"] = listing(text.removesuffix("\n").split("\n"), range(first, last + 1))
    chain = [
        {key: each[key] for key in ("id", "object", "created")}
        for each in reader.chain(stored["id"])[-_MAX_CHAIN_LENGTH:]
    ]
    return {**described, "chain": chain, "run": _run(reader, stored["produced_by"])}


def run(context: PageContext) -> Json:
    reader = context.source.claims()
    found = _run(reader, context.text("id"))
    if found is None:
        raise NotFoundError("run", context.text("id"))
    shown, paging = context.page_of(
        [each for each in reader.graph.claims if each["produced_by"] == found["id"]], _CLAIMS_PER_PAGE
    )
    return {**found, "claims": _described(reader, shown), "paging": paging}


def _run(reader: ClaimReader, run_id: str) -> Json | None:
    stored = reader.graph.by_id["runs"].get(run_id)
    fields = ("id", "tool", "task", "started", "ended", "verdict", "evidence")
    return {key: stored.get(key) for key in fields} if stored else None


def _described(reader: ClaimReader, claims: Sequence[Json], lines: bool = False) -> list[Json]:
    """Describe the claims, and name each subject by its first alias, which reads better than its id."""
    entities = reader.graph.by_id["entities"]
    return [
        {
            **each,
            "subjectName": next(iter(entities.get(each["subject"], {}).get("aliases", ())), each["subject"]),
        }
        for each in reader.describe(claims, lines)
    ]


def _as_of(context: PageContext) -> str | None:
    """Return the `asOf` time in the form of a claim's `created`, so that the two compare as text."""
    try:
        moment = parse_time(context.text("asOf")) if context.text("asOf") else None
    except ValueError as error:
        raise RefusedError("invalid-parameter", "`asOf` is not a time.", str(error)) from None
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z") if moment else None


def _recalled(context: PageContext, query: str, as_of: str | None) -> Json:
    """Search facts, episodes and the journal's notes. If memory fails, the claims are still shown."""
    try:
        question = SearchQuery.parse({"query": query, "knownAt": as_of}, "question")
        found = context.source.knowledge.memory.search(question, sources.journal(context.source.repo))
    except KeepCodingError as error:
        return {"recalled": [], "notes": [f"Memory was left out. {error.message} {error.hint}"]}
    return {"recalled": [hit.as_json() for hit in found.hits], "notes": found.notes}
