"""Parse the files of a graph: GraphKeeper's three, and any parts. The fast path imports this."""

from __future__ import annotations

from functools import cached_property

from keepcoding.claims import encoding
from keepcoding.claims.findings import GraphFinding, InvalidGraphError
from keepcoding.claims.home import FILES, KINDS
from keepcoding.claims.parts import parse_part, part_file
from keepcoding.claims.schema import CODES, schema_findings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

    from keepcoding.claims.encoding import Record

GROWING_FIELDS = {
    "entities": ("aliases", "source_docs"),
    "claims": (),
    "runs": ("evidence", "claims_written"),
}


class Graph:
    """A read-only graph. `findings` holds its parse errors and schema violations."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        """`files` maps a kind, such as "claims", or a part's path to its bytes. A missing kind counts as empty."""
        self.files = files
        self.findings: list[GraphFinding] = []
        self.records: dict[str, list[Record]] = {kind: self._parse(kind) for kind in KINDS}
        self.evidence: dict[str, bytes] = {}  # this and `sides` are what checkpoints keep in their parts
        self.sides: dict[str, Record] = {}
        if parts := sorted(files.keys() - KINDS):
            self._merge_parts(parts)
        self.entities, self.claims, self.runs = self.records.values()

    def _merge_parts(self, paths: list[str]) -> None:
        added: dict[str, list[tuple[str, Record]]] = {kind: [] for kind in KINDS}
        follows: dict[str, str] = {}
        for path in paths:
            try:
                part = parse_part(self.files[path])
            except ValueError as error:
                self.findings.append(GraphFinding("GK102", path, str(error), path))
                continue
            self.evidence |= part.evidence
            self.sides |= part.sides
            follows |= part.follows
            for kind, records in part.records.items():
                violations = schema_findings(kind, records)
                self.findings += [GraphFinding(each.code, path, each.detail, path) for each in violations]
                added[kind] += [] if violations else [(path, record) for record in records]
        added["entities"].sort(key=lambda each: each[1]["first_seen"])  # the earliest one gives the type
        if not self.findings:
            self.records = {kind: self._merged(kind, added[kind]) for kind in KINDS}
            for claim in self.records["claims"]:
                if claim["id"] in follows and "supersedes" in claim:
                    claim["supersedes"] = follows[claim["id"]]

    def _merged(self, kind: str, added: list[tuple[str, Record]]) -> list[Record]:
        merged = {record["id"]: record for record in self.records[kind]}
        for path, record in added:
            known = merged.get(record["id"], record)
            if not is_same_record(kind, known, record):
                message = f"id is used by a different record in {path} too"
                self.findings.append(GraphFinding(CODES[kind], record["id"], message, path))
            merged[record["id"]] = merge_record(kind, known, record)
        return list(merged.values())

    def _parse(self, kind: str) -> list[Record]:
        try:
            parsed = encoding.parse(self.files.get(kind, encoding.EMPTY))
        except ValueError as error:
            self.findings.append(GraphFinding("GK102", FILES[kind], str(error), FILES[kind]))
            return []
        violations = schema_findings(kind, parsed)
        self.findings += violations
        return _identified(parsed) if violations else parsed

    @property
    def unparsed(self) -> list[GraphFinding]:
        return [finding for finding in self.findings if finding.code == "GK102"]

    def well_formed(self) -> Graph:
        if self.findings:
            raise InvalidGraphError(self.findings)
        return self

    @cached_property
    def by_id(self) -> dict[str, dict[str, Record]]:
        return {kind: {record["id"]: record for record in records} for kind, records in self.records.items()}

    @cached_property
    def successors(self) -> dict[str, list[str]]:
        """Map each claim id to the claims that supersede it. More than one is a fork."""
        found: dict[str, list[str]] = {}
        for claim in self.claims:
            if isinstance(target := claim.get("supersedes"), str):
                found.setdefault(target, []).append(claim["id"])
        return found

    @cached_property
    def forks(self) -> dict[str, list[str]]:
        return {target: competing for target, competing in self.successors.items() if len(competing) > 1}

    def entities_named(self, name: str) -> list[Record]:
        """Return the entity with this id, or else all entities with this alias."""
        if name in self.by_id["entities"]:
            return [self.by_id["entities"][name]]
        return [entity for entity in self.entities if name in entity["aliases"]]

    def active_claims(self) -> list[Record]:
        return [claim for claim in self.claims if claim["id"] not in self.successors]

    def predecessors(self, claim_id: str) -> list[str]:
        """Return the claim that this one supersedes, the one that it superseded, and so on."""
        found: dict[str, None] = {}
        claims = self.by_id["claims"]
        while isinstance(target := claims.get(claim_id, {}).get("supersedes"), str) and target not in found:
            found[claim_id := target] = None
        return list(found)

    def latest(self, claim_id: str) -> str:
        """Return the active claim at the end of this claim's chain."""
        seen = {claim_id}
        while (after := self.successors.get(claim_id)) and after[0] not in seen:
            seen.add(claim_id := after[0])
        return claim_id

    def files_with(self, additions: Mapping[str, list[Record]]) -> dict[str, bytes]:
        """Return the files that change when these records are merged in. Merging them twice changes nothing."""
        changed = {}
        for kind in KINDS:
            known = self.by_id[kind]
            new, grown = [], {}
            for record in additions.get(kind, ()):
                if (ours := known.get(record["id"])) is None:
                    new.append(record)
                elif (both := merge_record(kind, ours, record)) != ours:
                    grown[record["id"]] = both
            if new or grown or kind not in self.files:
                quick = None if grown else encoding.appended(self.files.get(kind, b""), new)
                changed[kind] = quick or self.serialised(kind, [*{**known, **grown}.values(), *new])
        return changed

    def part_with(self, additions: Mapping[str, list[Record]]) -> dict[str, bytes]:
        """Return a new part that holds what these records add to the graph, or nothing if they add nothing."""
        news: dict[str, list[Record]] = {kind: [] for kind in KINDS}
        for kind in KINDS:
            for record in additions.get(kind, ()):
                known = self.by_id[kind].get(record["id"])
                if known is None:
                    news[kind].append(record)
                elif merge_record(kind, known, record) != known:
                    # An open run lists only what it gains, or its parts would grow with every claim.
                    gaining = GROWING_FIELDS[kind] if kind == "runs" and "ended" not in record else ()
                    gained = {name: sorted(set(record[name]) - set(known[name])) for name in gaining}
                    news[kind].append(record | gained)
        owners = [*news["runs"], *news["claims"], *news["entities"]]
        if not owners:
            return {}
        # With this count in their names, the parts of one run are read in the order that they were written.
        count = sum(len(run["claims_written"]) for run in additions.get("runs", ()))
        return dict([part_file(f"{owners[0]['id'][:80]}.{count:04}", news)])

    def serialised(self, kind: str, records: list[Record]) -> bytes:
        """Serialise the records with the line endings that their file has now."""
        data = encoding.serialise(records)
        return data.replace(b"\n", b"\r\n") if self.files.get(kind, b"").endswith(b"\r\n") else data


def is_same_record(kind: str, ours: Record, theirs: Record) -> bool:
    """Return whether two records with one id are versions of the same record, and so can be merged."""
    identity = {"entities": (), "claims": (*ours, *theirs), "runs": ("started", "tool")}[kind]
    return all(ours.get(field) == theirs.get(field) for field in identity)


def merge_record(kind: str, ours: Record, theirs: Record) -> Record:
    """Combine two records with the same id. Sets gain members, and for any other field ours wins."""
    if kind == "claims" or ours == theirs:
        return ours
    both = {**ours, **{name: value for name, value in theirs.items() if name not in ours}}
    for name in GROWING_FIELDS[kind]:
        if name in both:
            both[name] = distinct([*ours.get(name, ()), *theirs.get(name, ())])
    return both


def conflict_sides(files: Mapping[str, bytes]) -> tuple[Graph, Graph] | None:
    """Return the two graphs in files with conflict markers, if both can be parsed."""
    split = {kind: encoding.conflict_sides(data) or (data, data) for kind, data in files.items()}
    ours, theirs = (Graph({kind: sides[side] for kind, sides in split.items()}) for side in (0, 1))
    return None if ours.unparsed or theirs.unparsed else (ours, theirs)


def distinct(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(values))


def _identified(parsed: Any) -> list[Record]:
    """Return the records that have an id. Their links and history can be checked even if the schema is broken."""
    records = parsed if isinstance(parsed, list) else []
    return [record for record in records if isinstance(record, dict) and isinstance(record.get("id"), str)]
