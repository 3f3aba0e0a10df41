"""Find and describe claims. The fast path imports this."""

from __future__ import annotations

import io
from codecs import BOM_UTF8
from collections import deque
from functools import cached_property
from itertools import islice

from keepcoding.claims.evidence import UnusableEvidenceError, citation_findings, split_ref
from keepcoding.claims.findings import ClaimsError, shown
from keepcoding.claims.parts import checkpoint_part_path
from keepcoding.claims.reserved import GATE_PREDICATE, GATE_TOOL
from keepcoding.claims.side_files import SideFiles
from keepcoding.claims.storage import Storage
from keepcoding.domain.text import counted, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from keepcoding.claims.anchors import AnchorWatch
    from keepcoding.claims.encoding import Record
    from keepcoding.claims.graph import Graph

MAX_LINES_SHOWN = 200
MAX_COLUMNS_SHOWN = 2000
_MAX_LISTED = 5
_WIRE_NAMES = {"exit_code": "exitCode"}


class ClaimReader:
    """This reads a repository's graph as it is now. A repository with no graph reads as empty."""

    def __init__(self, root: str, graph: Graph | None = None) -> None:
        self._storage = Storage(root)
        self.graph = graph or self._storage.read().well_formed()
        self.side_files = SideFiles(root, self._storage.home, self.graph.sides)

    def entity(self, subject: str) -> Record:
        """Find an entity by its exact id, or else by an exact alias."""
        matches = self.graph.entities_named(subject)
        if len(matches) == 1:
            return matches[0]
        if matches:
            names = ", ".join(entity["id"] for entity in matches[:20])
            raise ClaimsError(
                "GK201", f"The alias {shown(subject)} belongs to {names}.", "Query one by its id."
            )
        wanted = subject.casefold()
        near = [
            entity["id"]
            for entity in self.graph.entities
            if any(wanted in name.casefold() for name in (entity["id"], *entity["aliases"]))
        ]
        suggestion = f"Did you mean {' or '.join(near[:3])}? " if near else ""
        hint = "`keep-coding claims list` shows the entities, and `claims search TEXT` looks through claims."
        raise ClaimsError("GK202", f"No entity has the id or alias {shown(subject)}.", suggestion + hint)

    def about(self, entity_id: str, history: bool = False) -> list[Record]:
        return self._oldest_first(
            (each for each in self.graph.claims if each["subject"] == entity_id), history
        )

    def search(self, text: str, history: bool = False) -> list[Record]:
        """Return the claims that hold every word of `text`, in any field or in an alias of their subject."""
        words = text.casefold().split()
        aliases = {entity["id"]: " ".join(entity["aliases"]) for entity in self.graph.entities}

        def matches(claim: Record) -> bool:
            values = (*claim.values(), *claim["source"].values(), aliases.get(claim["subject"]))
            everything = " ".join([value for value in values if type(value) is str]).casefold()
            return all(word in everything for word in words)

        return self._oldest_first(filter(matches, self.graph.claims), history)

    def chain(self, claim_id: str) -> list[Record]:
        """Return the claim with those that it supersedes and those that supersede it, oldest first."""
        latest, claims = self.graph.latest(claim_id), self.graph.by_id["claims"]
        names = dict.fromkeys([*reversed(self.graph.predecessors(latest)), latest])
        return [claims[name] for name in names if name in claims]

    def evidence(self, path: str) -> bytes:
        return self._storage.evidence(self.graph).read(path)

    def anchors(self, claim: Record) -> list[Record]:
        return [anchor for side in self.side_files.about(claim) for anchor in side.get("anchors", ())]

    def stale(self) -> list[Record]:
        """Return the active claims whose anchored code has changed."""
        anchored = self._oldest_first(filter(self.anchors, self.graph.claims))
        watch = self._watch(anchored)
        return [claim for claim in anchored if watch and any(map(watch.change, self.anchors(claim)))]

    def stale_summary(self, limit: int, rechecked_runs: str) -> list[str]:
        """Describe stale claims, newest first. Those from users and agents come before those from checkpoints."""
        wanted = (
            each
            for each in self.stale()
            if each["predicate"] != GATE_PREDICATE or rechecked_runs not in each["produced_by"]
        )
        stale = sorted(wanted, key=lambda claim: not self._is_from_checkpoint(claim))[::-1]
        listed = stale if len(stale) <= limit else stale[: max(limit - 1, 1)]
        lines = [
            f"Stale {claim['id']} ({one_line(claim['object'], 60)}): {one_line(why_stale(claim, 1))}"
            for claim in self.describe(listed)
        ]
        if len(listed) < len(stale):
            lines.append(
                f"{counted(len(stale) - len(listed), 'more stale claim')}: `keep-coding claims stale`"
            )
        return lines[:limit]

    @cached_property
    def contradictions(self) -> dict[tuple[str, str], list[Record]]:
        """Return the active claims of each subject and predicate whose objects differ."""
        groups: dict[tuple[str, str], list[Record]] = {}
        for claim in self.graph.active_claims():
            groups.setdefault((claim["subject"], claim["predicate"]), []).append(claim)
        competing = {
            key: [claim for claim in claims if not self._is_from_checkpoint(claim)]
            for key, claims in groups.items()
            if len(claims) > 1
        }
        return {
            key: claims for key, claims in competing.items() if len({each["object"] for each in claims}) > 1
        }

    def describe(self, claims: Sequence[Record], lines: bool = False) -> list[Record]:
        """Return the claims as every entry point shows them. `lines` adds the evidence that each one cites."""
        changes = self._changes(claims)
        described = [self._describe(claim, changes.get(claim["id"], [])) for claim in claims]
        for claim in described:
            if lines and "ref" in claim["source"]:
                claim |= self._cited_lines(claim["source"]["ref"])
        return described

    def _describe(self, claim: Record, changes: list[Record]) -> Record:
        successors = self.graph.successors.get(claim["id"])
        side = self.side_files.fields_about(claim)
        competing = [] if successors else self.contradictions.get((claim["subject"], claim["predicate"]), [])
        source = {_WIRE_NAMES.get(name, name): value for name, value in claim["source"].items()}
        evidence_file = None
        if "ref" in source:
            source["exitCode"] = int(source["exitCode"])
            path = split_ref(source["ref"])[0]
            in_part = path in self.graph.evidence
            evidence_file = self._storage.home.prefix + (
                checkpoint_part_path(claim["produced_by"]) if in_part else path
            )
        return {
            **{name: claim[name] for name in ("id", "subject", "predicate", "object")},
            "source": source,
            "evidenceFile": evidence_file,
            "producedBy": claim["produced_by"],
            "created": claim["created"],
            "confidence": claim.get("confidence"),
            "supersedes": claim.get("supersedes"),
            "supersededBy": successors[0] if successors else None,
            "active": not successors,
            "stale": bool(changes),
            "staleBecause": changes,
            "anchors": [label(anchor) for anchor in self.anchors(claim)],
            "contradicts": [
                each["id"] for each in competing[-_MAX_LISTED:] if each["object"] != claim["object"]
            ],
            "validFrom": side.get("validFrom"),
            "validTo": side.get("validTo"),
            "lines": None,
            "linesProblem": None,
        }

    def _changes(self, claims: Sequence[Record]) -> dict[str, list[Record]]:
        watch = self._watch(claims)
        if watch is None:
            return {}
        changed = [
            (claim, anchor, change)
            for claim in claims
            for anchor in self.anchors(claim)
            if (change := watch.change(anchor))
        ]
        watch.read_history([anchor for _, anchor, _ in changed])
        changes: dict[str, list[Record]] = {}
        for claim, anchor, change in changed:
            commit = watch.commit(anchor, claim["created"])
            reason = {
                "path": anchor["path"],
                "symbol": anchor.get("symbol"),
                "change": change,
                "commit": commit,
            }
            changes.setdefault(claim["id"], []).append(reason)
        return changes

    def _watch(self, claims: Iterable[Record]) -> AnchorWatch | None:
        anchors = [anchor for claim in claims for anchor in self.anchors(claim)]
        if not anchors:
            return None
        from keepcoding.claims.anchors import AnchorWatch
        from keepcoding.git.repository import Repository

        return AnchorWatch(Repository.at(self._storage.root), anchors)

    def _cited_lines(self, ref: str) -> Record:
        """Return the cited lines. A long range keeps its start and its end, where a command gives its verdict."""
        path, first, last = split_ref(ref)
        try:
            data = self.evidence(path)
        except UnusableEvidenceError as error:
            return {"linesProblem": f"{path} {error}"}
        if problem := next(citation_findings([("", ref)], lambda _: data), None):
            return {"linesProblem": problem.message}
        cited = enumerate(islice(io.BytesIO(data.removeprefix(BOM_UTF8) + b"\n"), first - 1, last), first)
        half = MAX_LINES_SHOWN // 2
        ends = [*islice(cited, half), *deque(cited, maxlen=half)]
        texts = {number: line.decode().rstrip("\r\n")[:MAX_COLUMNS_SHOWN] for number, line in ends}
        return {"lines": [{"number": number, "text": text} for number, text in texts.items()]}

    def _is_from_checkpoint(self, claim: Record) -> bool:
        return bool(self.graph.by_id["runs"].get(claim["produced_by"], {}).get("tool") == GATE_TOOL)

    def _oldest_first(self, claims: Iterable[Record], history: bool = False) -> list[Record]:
        wanted = [claim for claim in claims if history or claim["id"] not in self.graph.successors]
        return sorted(wanted, key=lambda claim: (claim["created"], claim["id"]))


def label(anchor: Record) -> str:
    return "::".join(anchor[part] for part in ("path", "symbol") if anchor.get(part))


def why_stale(described: Record, limit: int = _MAX_LISTED) -> str:
    changes = described["staleBecause"]
    reasons = [
        f"{label(each)} {each['change']} in {each['commit'][:12] if each['commit'] else 'the work tree'}"
        for each in changes[:limit]
    ]
    return "; ".join([*reasons, f"and {len(changes) - limit:,} more"] if len(changes) > limit else reasons)
