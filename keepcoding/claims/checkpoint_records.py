"""Record what a checkpoint proved as one closed run in the claim graph."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from keepcoding.claims import evidence, side_files
from keepcoding.claims.findings import InvalidGraphError, one_per_code
from keepcoding.claims.git_settings import SETTINGS, with_lines
from keepcoding.claims.graph import Graph, distinct
from keepcoding.claims.home import AT_ROOT, EVERY_FOLDER, FILES, KINDS, NESTED, SIDE, find_home
from keepcoding.claims.reading import ClaimReader
from keepcoding.claims.reserved import (
    GATE_EVIDENCE,
    GATE_PREDICATE,
    GATE_TOOL,
    RECHECK_PREDICATE,
    gate_claim_text,
)
from keepcoding.claims.review import GraphReview
from keepcoding.claims.schema import recordable_exit_code, schema_findings, slug
from keepcoding.claims.side_files import owner_of, parse_side_file, side_file
from keepcoding.claims.storage import Additions, Storage, read_regular
from keepcoding.claims.trees import GraphInTree
from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.text import one_line
from keepcoding.git.repository import SUBMODULE_MODE, Repository
from keepcoding.system.secrets.evidence_text import committable

if TYPE_CHECKING:
    from keepcoding.claims.encoding import Record

_MAX_CONFIDENCE = 0.99  # the format reserves 1 for tool output
_MAX_ANCHORS = 500
_GATE_ATTRIBUTES = GATE_EVIDENCE + ".gitattributes"


@dataclass(frozen=True)
class PassedCommand:
    command: str
    exit_code: int
    summary: str  # derived from the run, and never its raw output
    captured: str
    gate: str


@dataclass(frozen=True)
class Inference:
    key: str  # stable within the project, such as a decision's id
    predicate: str
    text: str
    basis: str
    confidence: float | None = None
    replaces_key: str | None = None


@dataclass(frozen=True, kw_only=True)
class CheckpointFacts:
    """What a checkpoint records. Times are in the form that `clock.timestamp` gives."""

    project_id: str
    project_goal: str
    phase_id: str | None  # None for the run that completes the project
    phase_title: str
    summary: str
    code_tree: str
    checkpoint_id: str
    started: str
    ended: str
    commands: Sequence[PassedCommand] = ()
    inferences: Sequence[Inference] = ()
    anchor_paths: Sequence[str] = ()


@dataclass(frozen=True)
class CheckpointRecords:
    """The files and ids that were drafted. Paths are relative to the repository's root."""

    files: dict[str, bytes]
    run_id: str
    claim_ids: list[str]  # the commands' claims first, in order
    evidence_paths: list[str]


def record(repo: Repository, tree: str, knowledge: CheckpointFacts) -> CheckpointRecords:
    """Return the files to add to `tree`. Nothing is written, and the same input gives the same bytes."""
    stored = GraphInTree.at(repo, tree)
    graph = Graph(stored.files()).well_formed()
    draft = _CheckpointDraft(graph, _committable(knowledge, repo))
    draft.add_commands()
    if knowledge.inferences:
        draft.add_inferences(_recorded_keys(stored, draft.project_mark))
    records = draft.records()
    if violations := [finding for kind in KINDS for finding in schema_findings(kind, records[kind])]:
        raise InvalidGraphError(violations)

    files = {FILES[kind]: data for kind, data in graph.files_with(records).items()} | draft.evidence
    if draft.evidence and _GATE_ATTRIBUTES not in stored.entries:
        files[_GATE_ATTRIBUTES] = b"* -text\n"
    side = {"anchors": _anchors(repo, tree, knowledge.anchor_paths), "keys": draft.keys}
    if draft.claims and any(side.values()):
        files.update([side_file(draft.run_id, side)])
    settings = stored.read(SETTINGS)
    files |= {
        path: data for path, lines in SETTINGS.items() if (data := with_lines(settings.get(path), lines))
    }
    # Where `claims init --at-root` is not committed yet, a second graph elsewhere would be hidden by it.
    prefix = (stored.home if graph.files else find_home(str(repo.root))).prefix
    return CheckpointRecords(
        {prefix + path: data for path, data in files.items()},
        draft.run_id,
        [claim["id"] for claim in draft.claims],
        [prefix + path for path in draft.evidence],
    )


def _committable(knowledge: CheckpointFacts, repo: Repository) -> CheckpointFacts:
    inferences = [
        replace(each, text=committable(each.text, repo.root), basis=committable(each.basis, repo.root))
        for each in knowledge.inferences
    ]
    return replace(knowledge, inferences=inferences)


def sync(root: str, files: Mapping[str, bytes]) -> None:
    """Copy committed files into the work tree, keeping what was appended there meanwhile.

    It is safe to repeat. Paths outside the graph are skipped.
    """
    home = NESTED if any(map(NESTED.owns, files)) else AT_ROOT
    ours = {path.removeprefix(home.prefix): data for path, data in files.items() if home.owns(path)}
    if not ours:
        return
    storage = Storage(root, home)
    committed = Graph({kind: ours.pop(path) for kind, path in FILES.items() if path in ours}).well_formed()

    def plan(graph: Graph) -> Additions:
        missing = {}
        for path, data in ours.items():
            present = read_regular(storage.path(path))
            wanted = with_lines(present, SETTINGS[path]) if present and path in SETTINGS else data
            if wanted is not None and wanted != present:
                missing[path] = wanted
        news = {
            kind: [each for each in records if each != graph.by_id[kind].get(each["id"])]
            for kind, records in committed.records.items()
        }
        return Additions(missing, **news)

    storage.add(plan)


def review_edits(repo: Repository, base_tree: str, tree: str) -> list[tuple[str, str, str]]:
    """Return the code, message and path of each problem in a phase's edits to the graph."""
    touched_files = ("diff-tree", "-r", "--name-only", base_tree, tree, "--", *EVERY_FOLDER)
    if base_tree == tree or not repo.run(*touched_files):
        return []
    old, new = GraphInTree.at(repo, base_tree), GraphInTree.at(repo, tree)
    if old.entries == new.entries:
        return []
    review = GraphReview(old, new)
    findings = one_per_code([*review.findings(), *review.hand_edit_findings()])
    return [(finding.code, finding.detail, new.home.prefix + finding.path) for finding in findings]


def stale_summary(repo: Repository, limit: int) -> list[str]:
    """Return at most `limit` lines about stale claims for the brief. A damaged graph must not raise here."""
    root = str(repo.root)
    if not os.path.isdir(find_home(root).on_disk(root, SIDE)):
        return []
    try:
        return ClaimReader(root).stale_summary(limit)
    except (KeepCodingError, OSError):
        return ["The claim graph cannot be read: run `keep-coding claims check`."][:limit]


class _CheckpointDraft:
    """This collects the records of one checkpoint."""

    def __init__(self, graph: Graph, knowledge: CheckpointFacts) -> None:
        self._graph = graph
        self._knowledge = knowledge
        self._taken = set(graph.by_id["claims"])
        self._superseded = set(graph.successors)
        self.project_mark = _digest(knowledge.project_id)[:6]
        self.entity = _entity(knowledge)
        label = "complete" if knowledge.phase_id is None else slug(knowledge.phase_id, 32) or "phase"
        unique = _digest(knowledge.checkpoint_id, knowledge.code_tree)[:8]
        self.run_id = f"run_{knowledge.started[:10]}-{label}-{self.project_mark}-{unique}"
        self.claims: list[Record] = []
        self.evidence: dict[str, bytes] = {}
        self.keys: dict[str, str] = {}

    def add_commands(self) -> None:
        """Add a claim for each command.

        It supersedes the claim that an earlier checkpoint of this phase made for it.
        """
        knowledge = self._knowledge
        earlier = [
            claim
            for claim in self._graph.active_claims()
            if claim["subject"] == self.entity["id"] and claim["predicate"] == GATE_PREDICATE
        ]
        for number, passed in enumerate(knowledge.commands, 1):
            path = f"{GATE_EVIDENCE}{self.run_id.removeprefix('run_')}/{number}-{slug(passed.gate)}.txt"
            self.evidence[path] = evidence.transcript(passed.command, passed.summary, passed.exit_code)
            source = {
                "kind": "tool_output",
                "command": passed.command,
                "exit_code": recordable_exit_code(passed.exit_code),
                "ref": f"{path}#L1-L{evidence.count_lines(self.evidence[path])}",
                "captured": passed.captured,
            }
            same = next(
                (claim for claim in earlier if claim["source"].get("command") == passed.command), None
            )
            if same:
                earlier.remove(same)
            text = gate_claim_text(passed.command, passed.gate, knowledge.code_tree)
            self._add(GATE_PREDICATE, text, source, 1, same["id"] if same else None)
        for claim in earlier:
            text = f"Checked again on code tree {knowledge.code_tree}, without this command"
            source = {"kind": "inference", "basis": f"The checkpoint {self.run_id} replaces the earlier one."}
            self._add(RECHECK_PREDICATE, text, source, None, claim["id"])

    def add_inferences(self, recorded: dict[str, str]) -> None:
        for inference in self._knowledge.inferences:
            if inference.key in recorded or inference.key in self.keys:
                continue
            earlier_key = inference.replaces_key or ""
            replaced = self.keys.get(earlier_key) or recorded.get(earlier_key, "")
            self.keys[inference.key] = self._add(
                slug(inference.predicate) or "noted",
                inference.text or inference.key,
                {"kind": "inference", "basis": inference.basis or "No reason was given."},
                None if inference.confidence is None else min(inference.confidence, _MAX_CONFIDENCE),
                self._graph.latest(replaced) if replaced in self._taken else None,
            )

    def records(self) -> dict[str, list[Record]]:
        knowledge = self._knowledge
        title = knowledge.phase_title or knowledge.phase_id or knowledge.project_goal
        run = {
            "id": self.run_id,
            "started": knowledge.started,
            "tool": GATE_TOOL,
            "evidence": list(self.evidence),
            "claims_written": [claim["id"] for claim in self.claims],
            "task": one_line(": ".join(filter(None, (title, knowledge.summary))), 500) or "Checkpoint",
            "ended": max(knowledge.ended, knowledge.started),
            "verdict": "passed",
        }
        return {"entities": [self.entity], "claims": self.claims, "runs": [run]}

    def _add(
        self, predicate: str, text: str, source: Record, confidence: float | None, supersedes: str | None
    ) -> str:
        name = f"claim_{_digest(self.run_id, str(len(self.claims)))[:8]}"
        while name in self._taken:
            name = f"claim_{_digest(name, self.run_id)[:8]}"
        claim: Record = {
            "id": name,
            "subject": self.entity["id"],
            "predicate": predicate,
            "object": text,
            "source": source,
            "produced_by": self.run_id,
            "created": self._knowledge.ended,
        }
        if confidence is not None:
            claim["confidence"] = confidence
        if supersedes and supersedes not in self._superseded:
            claim["supersedes"] = supersedes
            self._superseded.add(supersedes)
        self._taken.add(name)
        self.claims.append(claim)
        return name


def _entity(knowledge: CheckpointFacts) -> Record:
    project, phase = knowledge.project_id, knowledge.phase_id
    if phase is None:
        kind, name, aliases = "project", project, [project, one_line(knowledge.project_goal)]
    else:
        kind, name, aliases = "phase", phase, [phase, f"{project}/{phase}", one_line(knowledge.phase_title)]
    return {
        "id": slug(f"{kind} {slug(name, 32)} {_digest(project, phase or '')[:6]}"),
        "type": kind,
        "aliases": distinct(filter(None, aliases)),
        "first_seen": knowledge.started,
    }


def _recorded_keys(stored: GraphInTree, project_mark: str) -> dict[str, str]:
    """Map inference keys to claim ids, from the side files of this project's earlier checkpoints."""
    paths = [
        path for path in stored.entries if path.startswith(SIDE) and f"-{project_mark}-" in owner_of(path)
    ]
    keys: dict[str, str] = {}
    for data in stored.read(paths, side_files.MAX_BYTES).values():
        try:
            keys |= parse_side_file(data).get("keys", {})
        except ValueError:  # at worst, an inference is recorded twice
            continue
    return keys


def _anchors(repo: Repository, tree: str, paths: Sequence[str]) -> list[Record]:
    wanted = sorted(set(paths))[:_MAX_ANCHORS]
    entries = repo.entries(tree, *wanted) if wanted else {}
    return [
        {"path": path, "blob": entries[path].oid}
        for path in wanted
        if path in entries and entries[path].mode != SUBMODULE_MODE
    ]


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="backslashreplace")).hexdigest()
