"""Add records, and refuse any that would break a rule or could never be fixed afterwards."""

from __future__ import annotations

import os
import re
from contextlib import suppress

from keepcoding.claims.evidence import UnusableEvidenceError, citation_findings, citations
from keepcoding.claims.findings import InvalidGraphError, refusal, shown
from keepcoding.claims.graph import distinct, merge_record
from keepcoding.claims.home import AT_ROOT
from keepcoding.claims.reserved import reserved_name_problems
from keepcoding.claims.review import missing_files
from keepcoding.claims.schema import SHAPES, record_problems, slug
from keepcoding.claims.side_files import side_file
from keepcoding.claims.storage import Additions, Storage
from keepcoding.git.known_secrets import secrets_of
from keepcoding.system.clock import timestamp
from keepcoding.system.secrets.evidence_text import committable
from keepcoding.system.secrets.scanner import find_secrets, mask_secrets

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    from keepcoding.claims.encoding import Record
    from keepcoding.claims.graph import Graph

MAX_TEXT = 100_000
DEFAULT_ENTITY_TYPE = "topic"
_FREE_TEXT = ("object", "basis", "command", "task", "tool", "aliases")
_NAMES = ("id", "type", "predicate")


class Draft:
    """Records that are about to be added to a graph. Each method refuses with every problem of its record."""

    def __init__(self, storage: Storage, graph: Graph) -> None:
        self.graph = graph
        self.additions = Additions()
        self._evidence = storage.evidence(graph)
        self._root = storage.root

    def add_entity(self, fields: Record) -> Record:
        """Add an entity, or add aliases and source documents to one that exists."""
        known = self._find("entities", fields["id"])
        defaults = {"type": DEFAULT_ENTITY_TYPE, "first_seen": timestamp(), **(known or {}), "aliases": []}
        entity = self._well_formed("entities", defaults | self._given(fields))
        problems = [finding.message for finding in citation_findings(citations([entity], ()), self._read)]
        problems += self._secrets_in_new_evidence(
            ref.partition("#")[0] for ref in entity.get("source_docs", ())
        )
        if known and (entity["type"], entity["first_seen"]) != (known["type"], known["first_seen"]):
            problems.append(f"{known['id']} exists, and its type ({known['type']}) and first_seen are final")
        elif known and merge_record("entities", known, entity) == known:
            problems.append(f"id {known['id']} exists already, with every alias and source document given")
        return self._accept("entities", entity, problems)

    def add_run(self, fields: Record) -> Record:
        defaults = {"id": self.new_run_id(fields["started"]), "evidence": [], "claims_written": []}
        run = self._well_formed("runs", defaults | self._given(fields))
        return self._accept("runs", run, list(self._run_problems(run)))

    def close_run(self, name: str, ended: str, verdict: str) -> Record:
        if problem := self._why_not_open(name, "id"):
            raise refusal([problem])
        run = {**(self._find("runs", name) or {}), "ended": ended, "verdict": verdict}
        return self._accept("runs", self._well_formed("runs", run), [])

    def add_claim(self, fields: Record, side: Record | None = None) -> Record:
        """Add a claim, and list it and the evidence that it cites in its run."""
        defaults = {"id": self._new_id("claims", "claim_", 4), "created": timestamp()}
        claim = self._well_formed("claims", defaults | self._given(fields))
        self._accept("claims", claim, list(self._claim_problems(claim)))
        cited = [ref.partition("#")[0] for _, ref in citations((), [claim])]
        gained = {"evidence": cited, "claims_written": [claim["id"]]}
        self._accept("runs", merge_record("runs", self._find("runs", claim["produced_by"]) or {}, gained), [])
        if side := {name: value for name, value in (side or {}).items() if value}:
            self.add_side_file(claim["id"], side)
        return claim

    def add_side_file(self, name: str, content: Record) -> Record:
        claim = self._find("claims", name)
        if claim is None:
            raise refusal([f"{shown(name)} is not the id of a claim"])
        self.additions.files.update([side_file(name, content)])
        return claim

    def entity_for(self, subject: str, entity_type: str | None = None) -> str:
        """Return the id of the entity with this id or alias, and add the entity if there is none."""
        matches = self.graph.entities_named(subject) or self.graph.entities_named(self._cleaned(subject))
        if len(matches) > 1:
            raise refusal(
                [f"subject {shown(subject)} is an alias of {', '.join(e['id'] for e in matches[:5])}"]
            )
        if matches:
            return str(matches[0]["id"])
        subject = self._cleaned(subject)
        name = slug(subject, len(subject))
        if not name or len(name) > 64 or not subject.isascii():
            import hashlib

            mark = hashlib.sha256(subject.encode(errors="backslashreplace")).hexdigest()[:6]
            name = f"{slug(subject) or DEFAULT_ENTITY_TYPE}_{mark}"
        self.add_entity(
            {
                "id": name,
                "type": None if self._find("entities", name) else entity_type,
                "aliases": [] if name == subject else [subject],
            }
        )
        return name

    def new_run_id(self, started: str) -> str:
        """Return an unused run id.

        An invalid start gets a dummy date, so that it is not also reported as a bad id.
        """
        date = started[:10] if SHAPES["runs"].fields["started"].allows(started) else "0000-00-00"
        return self._new_id("runs", f"run_{date}-", 2)

    def long_run_id(self, started: str) -> str:
        """Return a run id that is long enough for two branches not to pick the same one."""
        return self.new_run_id(started) + os.urandom(3).hex()

    def _claim_problems(self, claim: Record) -> Iterator[str]:
        if self._find("claims", claim["id"]):
            yield f"id {claim['id']} exists already"
        if not self._find("entities", claim["subject"]):
            owners = " or ".join(entity["id"] for entity in self.graph.entities_named(claim["subject"])[:3])
            advice = (
                f"it is an alias of {owners}" if owners else "add it with `keep-coding claims append entity`"
            )
            yield f"subject {shown(claim['subject'])} is not the id of an entity; {advice}"
        if problem := self._why_not_open(claim["produced_by"], "produced_by"):
            yield problem
        if target := claim.get("supersedes"):
            if not self._find("claims", target):
                yield f"supersedes {target}, which is not the id of a claim"
            elif target in self.graph.successors:
                active = self.graph.latest(target)
                yield f"supersedes {target}, which is superseded already; the active claim is {active}"
        for finding in citation_findings(citations((), [claim]), self._read):
            yield f"source.ref: {finding.message}"
        yield from self._secrets_in_new_evidence(ref.partition("#")[0] for _, ref in citations((), [claim]))

    def _run_problems(self, run: Record) -> Iterator[str]:
        if self._find("runs", run["id"]):
            yield f"id {run['id']} exists already"
        for name in run["claims_written"]:
            if (self._find("claims", name) or {}).get("produced_by") != run["id"]:
                yield f"claims_written lists {name}, which is not a claim that this run produced"
        for path in run["evidence"]:
            try:
                self._read(path)
            except UnusableEvidenceError as error:
                yield f"evidence: {path} {error}"
        yield from self._secrets_in_new_evidence(run["evidence"])

    def _given(self, fields: Record) -> Record:
        """Return the fields that have a value, with secrets and private data removed from their text."""
        given = {}
        for name, value in fields.items():
            if isinstance(value, dict):
                value = self._given(value)
            elif name in _FREE_TEXT and value:
                value = list(map(self._cleaned, value)) if isinstance(value, list) else self._cleaned(value)
            elif (
                name in _NAMES and isinstance(value, str) and not _is_generated(value) and find_secrets(value)
            ):
                raise refusal([f"{name} holds a secret, and the graph is committed"])
            if value is not None:
                given[name] = distinct(value) if isinstance(value, list) else value
        return given

    def _cleaned(self, text: str) -> str:
        # Overlong text is refused later.
        return text if len(text) > MAX_TEXT else committable(text, self._root)

    def _secrets_in_new_evidence(self, paths: Iterable[str]) -> Iterator[str]:
        listed = {path for run in self.graph.runs for path in run["evidence"]}
        for path in {*paths} - listed - self.additions.files.keys():
            with suppress(UnusableEvidenceError):
                for secret in find_secrets(self._read(path).decode(errors="replace"))[:1]:
                    yield f"{path}:{secret.line} holds a secret ({secret.rule}); take it out of that file"

    def _why_not_open(self, name: str, field: str) -> str | None:
        run = self._find("runs", name)
        if run is None:
            return f"{field} {shown(name)} is not the id of a run; start one with `claims append run`"
        return f"{field} {name} is a closed run, and so is final" if "ended" in run else None

    def _well_formed(self, kind: str, record: Record) -> Record:
        """Validate a record, and return it with its fields in the order that GraphKeeper writes them."""
        values = (*record.values(), *record.get("source", {}).values())
        if any(isinstance(value, str) and len(value) > MAX_TEXT for value in values):
            raise refusal([f"a field is longer than the limit of {MAX_TEXT:,} characters"])
        if problems := list(record_problems(kind, record)) or list(reserved_name_problems(kind, record)):
            raise refusal(problems)
        return {name: record[name] for name in SHAPES[kind].fields if name in record}

    def _accept(self, kind: str, record: Record, problems: list[str]) -> Record:
        if problems:
            raise refusal(problems)
        others = [each for each in self.additions.records[kind] if each["id"] != record["id"]]
        self.additions.records[kind] = [*others, record]
        return record

    def _find(self, kind: str, name: str) -> Record | None:
        drafted = (record for record in self.additions.records[kind] if record["id"] == name)
        return next(drafted, None) or self.graph.by_id[kind].get(name)

    def _read(self, path: str) -> bytes:
        return self.additions.files.get(path) or self._evidence.read(path)

    def _new_id(self, kind: str, prefix: str, random_bytes: int) -> str:
        while self._find(kind, name := prefix + os.urandom(random_bytes).hex()):
            pass
        return name


def write(root: str, compose: Callable[[Draft], Record], create: bool = False) -> Record:
    """Store what `compose` drafts, and return the record that it returns. `create` allows a first graph."""
    storage = Storage(root)
    composed: list[Record] = []

    def plan(graph: Graph) -> Additions:
        if (graph.files or not create) and (missing := missing_files(graph, storage.home)):
            raise InvalidGraphError(missing)
        draft = Draft(storage, graph)
        composed.append(compose(draft))
        if not graph.files and storage.home is AT_ROOT:
            from keepcoding.claims.git_settings import missing_settings

            draft.additions.files |= missing_settings(storage)
        return draft.additions

    with secrets_of(root):
        storage.add(plan)
    return composed[-1]


def add_in_own_run(draft: Draft, run: Record, claim: Record, side: Record | None = None) -> Record:
    """Open a run, add the claim and close the run."""
    started = run.get("started") or timestamp()
    name = run.get("id") or draft.long_run_id(started)
    draft.add_run({**run, "id": name, "started": started, "verdict": None})
    added = draft.add_claim({**claim, "produced_by": name}, side)
    draft.close_run(name, max(started, timestamp()), run.get("verdict", "passed"))
    return added


def append_inference(
    root: str,
    *,
    subject: str,
    predicate: str,
    text: str,
    basis: str,
    tool: str,
    confidence: float | None = None,
    supersedes: str | None = None,
    anchors: Sequence[Record] = (),
    entity_type: str | None = None,
) -> Record:
    """Add an inference with its entity and its closed run, in one write."""

    def compose(draft: Draft) -> Record:
        claim = {
            "id": None,
            "subject": draft.entity_for(subject, entity_type),
            "predicate": slug(mask_secrets(predicate)) or "states",
            "object": text,
            "source": {"kind": "inference", "basis": basis},
            "confidence": confidence,
            "supersedes": supersedes,
        }
        return add_in_own_run(draft, {"tool": tool}, claim, {"anchors": list(anchors)})

    return write(root, compose, create=True)


def _is_generated(name: str) -> bool:
    """Return whether an id has the form that we give it. Such ids look random, and searching them is slow."""
    return bool(re.fullmatch(r"claim_[0-9a-f]{8}|run_[\d-]{11}[0-9a-z]{1,10}", name))
