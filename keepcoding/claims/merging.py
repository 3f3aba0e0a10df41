"""Merge two branches' graphs: as Git's merge driver, after a conflict, and after a fork."""

from __future__ import annotations

import os
from itertools import pairwise

from keepcoding.claims import encoding
from keepcoding.claims.append import Draft, add_in_own_run
from keepcoding.claims.findings import ClaimsError, InvalidGraphError, refusal, shown
from keepcoding.claims.graph import Graph, conflict_sides, is_same_record, merge_record
from keepcoding.claims.home import FILES, KINDS, NESTED
from keepcoding.claims.links import as_check_reports, link_findings, settle_commands
from keepcoding.claims.parts import is_part, part_file
from keepcoding.claims.reserved import reserved_name_problems
from keepcoding.claims.side_files import SideFiles
from keepcoding.claims.storage import Storage, read_regular
from keepcoding.claims.trees import GraphInTree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from keepcoding.claims.encoding import Record
    from keepcoding.git.repository import Repository

_SETTLING_TOOL = "keep-coding claims settle"


def merge_records(kind: str, base: Graph, ours: Graph, theirs: Graph) -> list[Record]:
    """Do a three-way merge by id. Our records keep their order, and their new ones follow."""
    merged = []
    for name in {**ours.by_id[kind], **theirs.by_id[kind]}:
        original, mine, other = (graph.by_id[kind].get(name) for graph in (base, ours, theirs))
        if mine == original:
            kept = other
        elif other in (original, mine):
            kept = mine
        elif mine and other:
            kept = _both(kind, mine, other)
        else:  # one side changed it, and the other removed it
            kept = mine or other
        if kept is not None:
            merged.append(kept)
    return merged


def _both(kind: str, mine: Record, other: Record) -> Record:
    if not is_same_record(kind, mine, other):
        raise ClaimsError(
            "GK004",
            f"The two branches have different records with the id {mine['id']} in {FILES[kind]}.",
            "Abort the merge, give that record another id on the unshared branch, and merge again.",
        )
    return merge_record(kind, mine, other)


def drive_merge(base: str, ours: str, theirs: str, path: str) -> None:
    """Merge Git's three temporary files for `path`. The result replaces `ours`, even if it has a fork."""
    kind = os.path.basename(path).removesuffix(".json")
    if kind not in KINDS:
        raise ClaimsError("GK004", f"{path} is not a file of a claim graph.", "Correct .gitattributes.")
    graphs = [Graph({kind: read_regular(file) or encoding.EMPTY}) for file in (base, ours, theirs)]
    if findings := graphs[1].findings + graphs[2].findings:
        raise ClaimsError("GK004", f"{path} cannot be merged: {findings[0]}", "Fix it on that branch.")
    data = graphs[1].serialised(kind, merge_records(kind, *graphs))
    with open(ours, "wb") as file:
        file.write(data)
    merged = Graph({kind: data})
    for target, competing in merged.forks.items():
        message = f"[{target}] is superseded on both branches, by {' and '.join(competing)}"
        raise ClaimsError("GK140", message, f"Run {settle_commands(merged, competing)}, then commit.")


def resolve(repo: Repository) -> list[str]:
    """Merge the graph files that Git left in conflict, stage them, and return their paths."""
    storage = Storage(str(repo.root))
    storage.require_graph()
    stages = _unmerged(repo, storage)
    with storage.lock():
        storage.repair()
        files = storage.read_files()
        resolved = {
            kind: data for kind in KINDS if (data := _resolved(kind, files.get(kind), stages.get(kind)))
        }
        graph = Graph(files | resolved).well_formed()
        for kind, data in resolved.items():
            storage.write(FILES[kind], data)
    _stage(repo, storage, [kind for kind in stages if not (kind == "claims" and graph.forks)])
    if broken := link_findings(graph):
        raise InvalidGraphError(as_check_reports(broken))
    return [storage.home.prefix + FILES[kind] for kind in resolved]


def _resolved(kind: str, present: bytes | None, stages: dict[str, bytes] | None) -> bytes | None:
    nothing, now = Graph({}), Graph({kind: present or encoding.EMPTY})
    if stages:
        base, ours, theirs = (Graph({kind: stages.get(stage, encoding.EMPTY)}) for stage in "123")
        merged = now.serialised(kind, merge_records(kind, base, ours.well_formed(), theirs.well_formed()))
        if now.findings:
            return merged
        return now.files_with(Graph({kind: merged}).records).get(kind, present)  # this keeps the user's edits
    if now.unparsed and (sides := conflict_sides(now.files)):
        return now.serialised(kind, merge_records(kind, nothing, *(side.well_formed() for side in sides)))
    return None


def settle(repo: Repository, keep: str) -> tuple[str, str]:
    """Chain competing successors one after another, so that what `keep` says stays active.

    Return the active claim, and the commands for the next fork if there is one. A successor that is already
    in HEAD cannot change, so if that is the one to keep, a copy of it is added at the end of the chain.
    """
    storage = Storage(str(repo.root))
    storage.require_graph()
    committed = Graph(GraphInTree.committed(repo).files()).by_id["claims"]
    with storage.lock():
        storage.repair()
        graph = Graph(storage.read_files()).well_formed()
        keep = graph.latest(keep)
        lineage = [keep, *graph.predecessors(keep)]
        competing = next((graph.forks[name] for name in lineage[1:] if name in graph.forks), None)
        if competing is None:
            hint = "`keep-coding claims check` names the competing claims, if there are any."
            raise refusal([f"{shown(keep)} is not one of two successors of a claim"], hint)
        order = sorted(competing, key=lambda competitor: (competitor not in committed, competitor in lineage))
        follows = {later: graph.latest(earlier) for earlier, later in pairwise(order)}
        if storage.home is NESTED:
            changed = dict([part_file(keep, {"follows": follows})])
        else:
            claims = [
                {**claim, "supersedes": follows[claim["id"]]} if claim["id"] in follows else claim
                for claim in graph.claims
            ]
            changed = {"claims": graph.serialised("claims", claims)}
        chained = Graph({**graph.files, **changed})
        draft = Draft(storage, chained)
        active = keep if order[-1] in lineage else _repeat_claim(storage, draft, keep)
        storage.write_files(changed)
        added = storage.files_with(chained, draft.additions)
        storage.store(draft.additions, added)
    if not chained.forks and "claims" in _unmerged(repo, storage):
        _stage(repo, storage, list(KINDS), *draft.additions.files, *filter(is_part, changed | added))
    return active, next((settle_commands(chained, competing) for competing in chained.forks.values()), "")


def _repeat_claim(storage: Storage, draft: Draft, name: str) -> str:
    claim = draft.graph.by_id["claims"][name]
    if any(reserved_name_problems("claims", claim)):
        hint = "Keep the other one; both stay in the history, with their evidence."
        raise refusal([f"{name} is a checkpoint's own claim, and only a checkpoint can make it again"], hint)
    again = {**claim, "id": None, "created": None, "supersedes": draft.graph.latest(name)}
    run = {"tool": _SETTLING_TOOL, "task": f"Keep {name} after a merge"}
    fields = SideFiles(storage.root, storage.home, draft.graph.sides).fields_about(claim)
    side = {field: value for field, value in fields.items() if field not in ("version", "keys")}
    return str(add_in_own_run(draft, run, again, side)["id"])


def _unmerged(repo: Repository, storage: Storage) -> dict[str, dict[str, bytes]]:
    """Return the bytes of each conflicted file, by its kind and by Git's stage (1 base, 2 ours, 3 theirs)."""
    kinds = {storage.home.prefix + path: kind for kind, path in FILES.items()}
    rows = [field.split() for field in repo.fields("ls-files", "--unmerged", "-z", "--", *kinds)]
    blobs = repo.blobs(oid for _, oid, _, _ in rows)
    stages: dict[str, dict[str, bytes]] = {}
    for _, oid, stage, path in rows:
        stages.setdefault(kinds[path], {})[stage] = blobs[oid]
    return stages


def _stage(repo: Repository, storage: Storage, kinds: list[str], *others: str) -> None:
    if paths := [storage.home.prefix + path for path in (*(FILES[kind] for kind in kinds), *others)]:
        repo.run("add", "--force", "--", *paths)
