"""Record what a checkpoint proved as one closed run in the claim graph."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from keepcoding.claims import side_files
from keepcoding.claims.findings import InvalidGraphError, one_per_code
from keepcoding.claims.git_settings import SETTINGS, with_lines
from keepcoding.claims.graph import Graph, distinct
from keepcoding.claims.home import AT_ROOT, EVERY_FOLDER, FILES, KINDS, NESTED, PARTS, SIDE, find_home
from keepcoding.claims.parts import GraphPart, checkpoint_part_file, files_kept_in_parts
from keepcoding.claims.reading import ClaimReader
from keepcoding.claims.reserved import (
    GATE_PREDICATE,
    RECHECK_PREDICATE,
)
from keepcoding.claims.review import GraphReview
from keepcoding.claims.schema import schema_findings, slug
from keepcoding.claims.side_files import owner_of, parse_side_file
from keepcoding.claims.storage import Additions, Storage, read_regular
from keepcoding.claims.trees import GraphInTree
from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.receipt import SHORT_ID_LENGTH
from keepcoding.domain.text import one_line
from keepcoding.git.repository import SUBMODULE_MODE, Repository
from keepcoding.system.secrets.evidence_text import committable

if TYPE_CHECKING:
    from keepcoding.claims.encoding import Record

_MAX_CONFIDENCE = 0.99  # the format reserves 1 for tool output
_MAX_ANCHORS = 500


@dataclass(frozen=True)
class PassedCommand:
    command: str
    summary: str  # derived from the run, and never its raw output
    gate: str
    duration_ms: int = 0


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
    """The files and ids that were drafted."""

    files: dict[str, bytes]  # by their paths from the repository's root
    run_id: str
    claim_ids: list[str]  # the commands' claims first, in order
    evidence: dict[str, bytes]  # for each command; the paths are within the graph's home


def record(repo: Repository, tree: str, facts: CheckpointFacts) -> CheckpointRecords:
    """Return the files to add to `tree`. Nothing is written, and the same input gives the same bytes."""
    stored = GraphInTree.at(repo, tree)
    graph = Graph(stored.files()).well_formed()
    draft = _CheckpointDraft(graph, _committable(facts, repo))
    draft.add_commands()
    if facts.inferences:
        draft.add_inferences(_recorded_keys(stored, graph, draft.project_mark))
    document = draft.document(_anchors(repo, tree, facts.anchor_paths))
    part = GraphPart(document)
    if violations := [finding for kind in KINDS for finding in schema_findings(kind, part.records[kind])]:
        raise InvalidGraphError(violations)

    # Where `claims init --at-root` is not committed yet, a second graph elsewhere would be hidden by it.
    home = stored.home if graph.files else find_home(str(repo.root))
    if home is NESTED:
        files = dict([checkpoint_part_file(document)])
    else:
        files = {FILES[kind]: data for kind, data in graph.files_with(part.records).items()}
        files |= files_kept_in_parts(part.evidence, part.sides)
        settings = stored.read(SETTINGS)
        files |= {
            path: data for path, lines in SETTINGS.items() if (data := with_lines(settings.get(path), lines))
        }
    claim_ids = [claim["id"] for claim in part.records["claims"]]
    return CheckpointRecords(
        {home.prefix + path: data for path, data in files.items()}, draft.run_id, claim_ids, part.evidence
    )


def _committable(facts: CheckpointFacts, repo: Repository) -> CheckpointFacts:
    inferences = [
        replace(each, text=committable(each.text, repo.root), basis=committable(each.basis, repo.root))
        for each in facts.inferences
    ]
    return replace(facts, inferences=inferences)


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
        if home is NESTED:  # only a checkpoint that the first release began has changed the shared files
            shared = Graph({kind: graph.files[kind] for kind in KINDS if kind in graph.files})
            changed = shared.files_with(committed.records) if committed.files else {}
            return Additions(missing | {FILES[kind]: data for kind, data in changed.items()})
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


def stale_summary(repo: Repository, limit: int, project_id: str = "") -> list[str]:
    """Return at most `limit` lines about stale claims for the brief. A damaged graph must not raise here.

    The commands of the project's own phases are left out, since its checkpoints run those again.
    """
    root = str(repo.root)
    if not any(os.path.isdir(find_home(root).on_disk(root, folder)) for folder in (SIDE, PARTS)):
        return []
    try:
        return ClaimReader(root).stale_summary(limit, f"-{_project_mark(project_id)}-")
    except (KeepCodingError, OSError):
        return ["The claim graph cannot be read: run `keep-coding claims check`."][:limit]


class _CheckpointDraft:
    """This collects the records of one checkpoint."""

    def __init__(self, graph: Graph, facts: CheckpointFacts) -> None:
        self._graph = graph
        self._facts = facts
        self._taken = set(graph.by_id["claims"])
        self._superseded = set(graph.successors)
        self.project_mark = _project_mark(facts.project_id)
        self.entity = _entity(facts)
        label = "complete" if facts.phase_id is None else slug(facts.phase_id, 32) or "phase"
        unique = _digest(facts.checkpoint_id, facts.code_tree)[:8]
        self.run_id = f"run_{facts.started[:10]}-{label}-{self.project_mark}-{unique}"
        self._passed: list[Record] = []
        self._inferred: list[Record] = []

    def add_commands(self) -> None:
        """Add a claim for each command.

        It supersedes the claim that an earlier checkpoint of this phase made for it.
        """
        facts = self._facts
        earlier = [
            claim
            for claim in self._graph.active_claims()
            if claim["subject"] == self.entity["id"] and claim["predicate"] == GATE_PREDICATE
        ]
        for passed in facts.commands:
            same = next(
                (claim for claim in earlier if claim["source"].get("command") == passed.command), None
            )
            if same:
                earlier.remove(same)
            fields = {"command": passed.command, "gate": passed.gate, "evidence": passed.summary}
            self._passed.append(self._claim(fields, same["id"] if same else None))
        for claim in earlier:
            fields = {
                "predicate": RECHECK_PREDICATE,
                "object": f"Checked again on code tree {facts.code_tree}, without this command",
                "basis": f"The checkpoint {self.run_id} replaces the earlier one.",
            }
            self._inferred.append(self._claim(fields, claim["id"]))

    def add_inferences(self, recorded: dict[str, str]) -> None:
        """`recorded` maps the keys of the inferences that the graph has to their claims, and gains the new ones."""
        for inference in self._facts.inferences:
            if inference.key in recorded:
                continue
            replaced = recorded.get(inference.replaces_key or "", "")
            fields: Record = {
                "predicate": slug(inference.predicate) or "noted",
                "object": inference.text or inference.key,
                "basis": inference.basis or "No reason was given.",
                "key": inference.key,
            }
            if inference.confidence is not None:
                fields["confidence"] = min(inference.confidence, _MAX_CONFIDENCE)
            claim = self._claim(fields, self._graph.latest(replaced) if replaced in self._taken else None)
            self._inferred.append(claim)
            recorded[inference.key] = claim["id"]

    def document(self, anchors: dict[str, str]) -> Record:
        """Return the checkpoint in the short form that `parts.GraphPart` expands."""
        facts = self._facts
        return {
            "checkpoint": self.run_id,
            "task": one_line(facts.summary, 200) or "Checkpoint",
            "subject": self.entity,
            "started": facts.started,
            "ended": max(facts.ended, facts.started),
            "codeTree": facts.code_tree,
            "passed": self._passed,
            "inferred": self._inferred,
            "anchors": anchors,
        }

    def _claim(self, fields: Record, supersedes: str | None) -> Record:
        name = f"claim_{_digest(self.run_id, str(len(self._passed) + len(self._inferred)))[:8]}"
        while name in self._taken:
            name = f"claim_{_digest(name, self.run_id)[:8]}"
        self._taken.add(name)
        claim = {"id": name, **fields}
        if supersedes and supersedes not in self._superseded:
            claim["supersedes"] = supersedes
            self._superseded.add(supersedes)
        return claim


def _entity(facts: CheckpointFacts) -> Record:
    project, phase = facts.project_id, facts.phase_id
    if phase is None:
        kind, name, aliases = "project", project, [project, one_line(facts.project_goal)]
    else:
        kind, name, aliases = "phase", phase, [phase, f"{project}/{phase}", one_line(facts.phase_title)]
    return {
        "id": slug(f"{kind} {slug(name, 32)} {_digest(project, phase or '')[:6]}"),
        "type": kind,
        "aliases": distinct(filter(None, aliases)),
    }


def _recorded_keys(stored: GraphInTree, graph: Graph, project_mark: str) -> dict[str, str]:
    """Map inference keys to claim ids, for this project's earlier checkpoints."""
    paths = [
        path for path in stored.entries if path.startswith(SIDE) and f"-{project_mark}-" in owner_of(path)
    ]
    keys: dict[str, str] = {}
    for run_id, side in graph.sides.items():
        if f"-{project_mark}-" in run_id:
            keys |= side["keys"]
    for data in stored.read(paths, side_files.MAX_BYTES).values():
        try:
            keys |= parse_side_file(data).get("keys", {})
        except ValueError:  # at worst, an inference is recorded twice
            continue
    return keys


def _anchors(repo: Repository, tree: str, paths: Sequence[str]) -> dict[str, str]:
    wanted = sorted(set(paths))[:_MAX_ANCHORS]
    entries = repo.entries(tree, *wanted) if wanted else {}
    return {
        path: entries[path].oid[:SHORT_ID_LENGTH]
        for path in wanted
        if path in entries and entries[path].mode != SUBMODULE_MODE
    }


def _project_mark(project_id: str) -> str:
    """Return the part of a run's id that stands for its project."""
    return _digest(project_id)[:6]


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="backslashreplace")).hexdigest()
