"""Read the claim graph and the journal's notes as records that memory can search."""

import functools
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from keepcoding.briefing import reader
from keepcoding.claims.home import FILES, PARTS, SIDE, find_home
from keepcoding.claims.reading import ClaimReader
from keepcoding.claims.reserved import GATE_PREDICATE, RECHECK_PREDICATE
from keepcoding.domain.text import counted, one_line, storable
from keepcoding.git.repository import Repository
from keepcoding.memory.records import ExternalRecord
from keepcoding.memory.results import sentence
from keepcoding.memory.times import FOREVER, parse_time, to_micros

Claim = dict[str, Any]


def claims(repo: Repository) -> list[ExternalRecord]:
    signature = graph_signature(repo)
    return _read_graph(str(repo.root), signature)[1] if signature else []


def describe_claims(repo: Repository, claim_ids: Iterable[str]) -> list[Claim]:
    graph_reader, _ = _read_graph(str(repo.root), graph_signature(repo))
    known = graph_reader.graph.by_id["claims"]
    return graph_reader.describe([known[claim_id] for claim_id in claim_ids if claim_id in known])


def checkpoint_claim_ids(repo: Repository) -> set[str]:
    """Return the ids of the claims in which checkpoints record their own commands."""
    signature = graph_signature(repo)
    in_graph = _read_graph(str(repo.root), signature)[0].graph.claims if signature else []
    return {claim["id"] for claim in in_graph if claim["predicate"] in (GATE_PREDICATE, RECHECK_PREDICATE)}


def graph_signature(repo: Repository) -> tuple[object, ...]:
    home = find_home(str(repo.root))
    paths = [home.on_disk(str(repo.root), name) for name in (*FILES.values(), SIDE, PARTS)]
    stats = map(os.stat, filter(os.path.exists, paths))
    return tuple((stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats)


@functools.lru_cache(maxsize=2)
def _read_graph(root: str, signature: object) -> tuple[ClaimReader, list[ExternalRecord]]:
    graph_reader = ClaimReader(root)
    return graph_reader, [_claim_record(graph_reader, claim) for claim in graph_reader.graph.claims]


def _claim_record(graph_reader: ClaimReader, claim: Claim) -> ExternalRecord:
    """Convert a claim. It is known from its creation, and holds until it is superseded or its valid time ends."""
    graph = graph_reader.graph
    side = graph_reader.side_files.fields_about(claim)
    created = _micros(claim["created"], 0)
    end, end_known = _micros(side.get("validTo"), FOREVER), created
    if successors := graph.successors.get(claim["id"]):
        replaced = _micros(graph.by_id["claims"][successors[0]]["created"], 0)
        end, end_known = min((end, end_known), (replaced, replaced))

    # The alias that the id was made from reads better than the id. The others are names to be found by.
    aliases = graph.by_id["entities"].get(claim["subject"], {}).get("aliases", [])
    others = [alias for alias in aliases if alias.casefold().replace(" ", "_") != claim["subject"]]
    name = next((alias for alias in aliases if alias not in others), claim["subject"])
    subject = f"{name} ({', '.join(others[:5])})" if others else name

    source = claim["source"]
    return ExternalRecord(
        kind="claim",
        id=claim["id"],
        text=storable(sentence(subject, claim["predicate"], claim["object"])),
        source=one_line(source["ref"] if "ref" in source else f"inference: {source['basis']}", 300),
        valid_from=_micros(side.get("validFrom"), created),
        known_from=created,
        valid_to=end,
        end_known=end_known,
    )


def _micros(text: str | None, default: int) -> int:
    try:
        return to_micros(parse_time(text)) if text else default
    except ValueError:
        return default


def journal(repo: Repository) -> list[ExternalRecord]:
    """Return the decisions, failures and assumptions of every project in this clone."""
    try:
        connection = reader.connect(repo.location)
        if connection is None:
            return []
        with closing(connection):
            return list(_notes(connection)) if reader.revision(connection) else []
    except sqlite3.Error as error:
        from keepcoding.store.failures import explain  # SQLAlchemy is slow to import

        raise explain(error, Path(repo.location.journal_path)) from None


def _notes(connection: sqlite3.Connection) -> Iterator[ExternalRecord]:
    def select(columns: str, table: str) -> Iterator[tuple[Any, ...]]:
        query = f"SELECT project_id, phase_id, created_ms * 1000, {columns} FROM {table} ORDER BY created_ms"
        for project, phase, *rest in connection.execute(query):
            yield f"project {project}" + (f", phase {phase}" if phase else ""), *rest

    for place, created, name, title, rationale in select("id, title, rationale", "decisions"):
        yield ExternalRecord("decision", name, f"{title}: {rationale}", place, created, created)
    for place, created, name, summary, count in select("fingerprint, summary, count", "failures"):
        yield ExternalRecord(
            "failure", name, summary, f"{place}, seen {counted(count, 'time')}", created, created
        )
    for place, created, name, statement, status, resolution, closed in select(
        "id, statement, status, resolution, closed_ms * 1000", "assumptions"
    ):
        # A closed assumption is replaced by a record of its outcome, which is also worth finding.
        yield ExternalRecord(
            "assumption", name, statement, place, created, created, closed or FOREVER, closed or 0
        )
        if closed:
            outcome = f"{statement} ({status}: {resolution})" if resolution else f"{statement} ({status})"
            yield ExternalRecord("assumption", name, outcome, place, closed, closed)
