"""Check the graph in a Git tree against the tree that it came from, before it is committed."""

from __future__ import annotations

from keepcoding.claims import side_files
from keepcoding.claims.evidence import citation_findings, citations, split_ref
from keepcoding.claims.findings import GraphFinding
from keepcoding.claims.graph import Graph
from keepcoding.claims.history import history_findings, rewritten_evidence
from keepcoding.claims.home import EVIDENCE, FILES, PARTS, SIDE
from keepcoding.claims.links import as_check_reports, link_findings, members
from keepcoding.claims.parts import is_part
from keepcoding.claims.reserved import GATE_EVIDENCE, GATE_TOOL, is_gate_evidence, reserved_name_problems
from keepcoding.claims.side_files import owner_of, parse_side_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from keepcoding.claims.encoding import Record
    from keepcoding.claims.home import Home
    from keepcoding.claims.trees import GraphInTree

FORGED = "forged-proof"


def missing_files(graph: Graph, home: Home) -> list[GraphFinding]:
    if graph.files and all(map(is_part, graph.files)):
        return []
    advice = "restore it from Git" if graph.files else "run `keep-coding claims init`"
    return [
        GraphFinding("GK101", home.prefix + path, f"is missing; {advice}", path)
        for kind, path in FILES.items()
        if kind not in graph.files
    ]


def findings_within(
    graph: Graph, home: Home, against_history: Callable[[], list[GraphFinding]]
) -> list[GraphFinding]:
    """Apply every rule of `check` in order. Files that cannot be parsed get no further findings."""
    missing = missing_files(graph, home)
    if graph.unparsed:
        return missing + [
            GraphFinding(each.code, home.prefix + each.path, each.message, each.path)
            for each in graph.unparsed
        ]
    return [*missing, *graph.findings, *as_check_reports(link_findings(graph)), *against_history()]


def rewritten_evidence_between(old: GraphInTree, new: GraphInTree) -> list[GraphFinding]:
    final = (EVIDENCE, PARTS) if old.home is new.home else EVIDENCE  # a move to the root merges the parts
    return [
        rewritten_evidence(path, "changed" if path in new.entries else "removed")
        for path, entry in old.entries.items()
        if path.startswith(final) and new.entries.get(path) != entry
    ]


class GraphReview:
    """`merged` are the other parents of a merge. What they hold does not count as new."""

    def __init__(self, old: GraphInTree, new: GraphInTree, merged: Sequence[GraphInTree] = ()) -> None:
        self._old = old
        self._new = new
        self._graph = Graph(new.files())
        self._parents = [Graph(parent.files()) for parent in (old, *merged)]

    def findings(self) -> list[GraphFinding]:
        """Return every violation. Only new citations are checked, since a broken committed one can never be fixed."""
        findings = findings_within(self._graph, self._new.home, self._rewrites)
        if self._graph.findings:
            return findings
        cited = citations(self._graph.entities, self._graph.claims)
        for parent in self._parents:
            known = set() if parent.findings else set(citations(parent.entities, parent.claims))
            cited = [citation for citation in cited if citation not in known]
        read = self._new.evidence_reader(split_ref(ref)[0] for _, ref in cited)
        return [
            *findings,
            *citation_findings(cited, lambda path: self._graph.evidence.get(path) or read(path)),
        ]

    def _rewrites(self) -> list[GraphFinding]:
        committed, *merged = self._parents
        records = history_findings(committed.files, self._graph, merged)
        return records + rewritten_evidence_between(self._old, self._new)

    def hand_edit_findings(self) -> Iterator[GraphFinding]:
        """Yield the edits that the format allows, but that only a checkpoint may make."""
        if self._graph.findings:
            return
        for kind, records in self._graph.records.items():
            for record in records:
                if self._is_new_work(kind, record):
                    for problem in reserved_name_problems(kind, record):
                        yield GraphFinding(FORGED, record["id"], problem, FILES[kind])
        added = [path for path in self._new.entries if path not in self._old.entries]
        if self._old.home is not self._new.home:  # a move to the root makes files of what the parts held
            old = self._parents[0]
            added = [path for path in added if path not in old.evidence and owner_of(path) not in old.sides]
        for path in added:
            if path.startswith(PARTS) and not is_part(path):
                yield GraphFinding("side-file", path, "is not a part of the graph; delete it", path)
        yield from self._added_evidence([path for path in added if path.startswith(EVIDENCE)])
        yield from self._added_side_files([path for path in added if path.startswith(SIDE)])
        for path, entry in self._old.entries.items():
            if path.startswith(SIDE) and self._new.entries.get(path) != entry:
                yield GraphFinding("side-file", path, "was changed or removed after it was committed", path)

    def _is_new_work(self, kind: str, record: Record) -> bool:
        """Return whether a record is new, or is a run that grew. A changed claim is reported as a rewrite instead."""
        before = self._parents[0].by_id[kind].get(record["id"])
        return before is None or (kind == "runs" and before != record)

    def _added_evidence(self, paths: list[str]) -> Iterator[GraphFinding]:
        listed = {path for run in self._graph.runs for path in members(run, "evidence")}
        listed.update(split_ref(ref)[0] for _, ref in citations(self._graph.entities, ()))
        for path in paths:
            if is_gate_evidence(path):
                yield GraphFinding(
                    FORGED, path, f"is under {GATE_EVIDENCE}, which only checkpoints write", path
                )
            elif not self._new.entries[path].mode.startswith("100"):
                yield GraphFinding("GK313", path, "is not a regular file", path)
            elif path not in listed and not path.endswith("/.gitkeep"):
                message = "belongs to no run; cite it in a claim, or delete it"
                yield GraphFinding("stray-evidence", path, message, path)

    def _added_side_files(self, paths: list[str]) -> Iterator[GraphFinding]:
        contents = self._new.read(paths, side_files.MAX_BYTES)
        runs, claims = self._graph.by_id["runs"], self._graph.by_id["claims"]
        for path in paths:
            owner = owner_of(path)
            if owner in runs and runs[owner]["tool"] == GATE_TOOL:
                yield GraphFinding(FORGED, path, "is about a checkpoint's run", path)
            elif not path.endswith(".json") or (owner not in runs and owner not in claims):
                yield GraphFinding("side-file", path, "is not named after a claim or a run; delete it", path)
            elif path in contents.too_large:
                yield GraphFinding("side-file", path, side_files.TOO_LARGE, path)
            else:
                try:
                    parse_side_file(contents.get(path, b""))
                except ValueError as error:
                    yield GraphFinding("side-file", path, str(error), path)
