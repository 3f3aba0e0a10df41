from dataclasses import replace

import pytest

from keepcoding.claims.checkpoint_records import (
    CheckpointFacts,
    Inference,
    PassedCommand,
    record,
    review_edits,
    sync,
)
from keepcoding.claims.findings import InvalidGraphError
from keepcoding.claims.home import find_home, home_in_tree
from keepcoding.claims.reserved import GATE_EVIDENCE, GATE_PREDICATE, GATE_TOOL
from keepcoding.git.repository import Repository
from tests.claims.graphs import (
    FIRST,
    HOME,
    NOON,
    edit,
    everything_in,
    inference,
    load,
    observation,
    small_graph,
)

DECISION = Inference("d1", "Decided", "Use integers", "Floats round badly", confidence=1.0)
KNOWLEDGE = CheckpointFacts(
    project_id="p1",
    project_goal="Add discounts",
    phase_id="the-discount",
    phase_title="Discounts",
    summary="Done",
    code_tree="1" * 40,
    checkpoint_id="c1",
    started=NOON,
    ended=NOON,
    commands=[PassedCommand(command, "", "acceptance") for command in ("pytest", "ruff check")],
    inferences=[DECISION],
    anchor_paths=["cart.py", "deleted.py"],
)


def tree_of(repo):
    repo.git("add", "-A")
    return repo.git("write-tree")


def checkpoint(repo, **changes):
    recorded = record(Repository.at(repo.root), tree_of(repo), replace(KNOWLEDGE, **changes))
    sync(str(repo.root), recorded.files)
    repo.commit()
    assert repo.ok("claims", "doctor")["healthy"]
    return recorded


def active(repo, subject="the-discount"):
    return {claim["id"]: claim for claim in repo.ok("claims", "query", subject)["claims"]}


def test_a_first_checkpoint_creates_a_valid_graph_and_recording_writes_nothing(repo):
    repo.write({"cart.py": "x = 1\n"})
    before = everything_in(repo)
    planned = record(Repository.at(repo.root), tree_of(repo), KNOWLEDGE)
    assert everything_in(repo) == before
    assert checkpoint(repo) == planned
    assert all(find_home(str(repo.root)).owns(path) for path in planned.files)
    assert {path: (repo.root / path).read_bytes() for path in planned.files} == planned.files
    tests, _, decision = (active(repo)[name] for name in planned.claim_ids)
    assert tests["object"] == f"`pytest` passed the acceptance gate on code tree {'1' * 40}"
    assert tests["source"]["ref"] == next(iter(planned.evidence)) + "#L1-L2"
    assert [tests["evidenceFile"]] == list(planned.files)
    assert (decision["predicate"], decision["confidence"], decision["anchors"]) == (
        "decided",
        0.99,
        ["cart.py"],
    )
    repo.commit({"cart.py": "x = 2\n"})
    assert all(claim["stale"] and not claim["contradicts"] for claim in active(repo).values())


def test_checking_a_phase_again_supersedes_its_claims_and_repeats_no_inference(repo):
    first = checkpoint(repo)
    second = checkpoint(repo, checkpoint_id="c2", commands=KNOWLEDGE.commands[:1])
    claims = active(repo)
    assert set(claims) == {*second.claim_ids, first.claim_ids[2]}
    assert [claims[name]["supersedes"] for name in second.claim_ids] == first.claim_ids[:2]

    reversal = Inference("d2", "decided", "Use decimals", "Cents", replaces_key="d1")
    last = checkpoint(repo, checkpoint_id="c3", phase_id=None, commands=[], inferences=[DECISION, reversal])
    assert active(repo, "p1")[last.claim_ids[0]]["supersedes"] == first.claim_ids[2]


def test_evidence_survives_autocrlf(graph):
    graph.git("config", "core.autocrlf", "true")
    recorded = checkpoint(graph)
    path = next(iter(recorded.evidence))
    assert path.startswith(GATE_EVIDENCE)
    graph.write({path: None})
    graph.git("checkout", "--", path)
    assert (graph.root / path).read_bytes() == recorded.files[path]


def test_checkpoints_on_two_branches_merge(repo):
    repo.ok("claims", "init")
    repo.commit({"cart.py": ""})
    repo.git("switch", "-qc", "other")
    theirs = checkpoint(repo, checkpoint_id="c2", inferences=[])
    repo.git("switch", "-q", "main")
    ours = checkpoint(repo, started="2026-01-01T11:00:00Z")
    repo.git("merge", "other")
    assert set(active(repo)) == {*ours.claim_ids, *theirs.claim_ids}


def test_sync_keeps_what_was_appended_meanwhile_and_again_changes_nothing(graph):
    recorded = record(Repository.at(graph.root), tree_of(graph), KNOWLEDGE)
    meanwhile = graph.ok(*inference())["id"]
    graph.write({"graph/.gitignore": "mine\n"})
    sync(str(graph.root), recorded.files | {f"{HOME}projects/plan.json": b"{}"})
    once = everything_in(graph)
    sync(str(graph.root), recorded.files)
    assert everything_in(graph) == once
    assert [claim["id"] for claim in load(graph, "claims")] == [FIRST, meanwhile, *recorded.claim_ids]
    assert graph.read("graph/.gitignore").startswith("mine\n/")
    assert not (graph.root / HOME).exists()


def test_a_graph_at_the_root_that_is_not_committed_yet_is_still_the_home(repo):
    tree = tree_of(repo)
    repo.ok("claims", "init", "--at-root")
    assert "graph/claims.json" in record(Repository.at(repo.root), tree, KNOWLEDGE).files


def test_rival_checkpoints_of_one_phase_can_be_settled(repo):
    repo.ok("claims", "init", "--at-root")
    one = {"commands": KNOWLEDGE.commands[:1], "inferences": []}
    checkpoint(repo, **one)
    repo.git("switch", "-qc", "other")
    [theirs] = checkpoint(repo, checkpoint_id="c2", **one).claim_ids
    repo.git("switch", "-q", "main")
    [ours] = checkpoint(repo, checkpoint_id="c3", **one).claim_ids
    repo.git("merge", "other", check=False)
    assert "Keep the other one" in repo.cli("claims", "settle", "--keep", ours).err
    repo.ok("claims", "settle", "--keep", theirs)
    assert list(active(repo)) == [theirs]


def test_nothing_invalid_is_recorded(graph):
    with pytest.raises(InvalidGraphError, match="started must be"):
        checkpoint(graph, started="2026-01-01 at noon")
    graph.write({"graph/claims.json": "{"})
    with pytest.raises(InvalidGraphError, match="GK102"):
        checkpoint(graph)


def reviewed(repo):
    return [(code, path) for code, _, path in review_edits(Repository.at(repo.root), "HEAD", tree_of(repo))]


def test_honest_edits_pass_review(graph):
    checkpoint(graph)
    graph.write({"cart.py": "x = 1\n", "graph/plot.py": ""})
    assert reviewed(graph) == []
    graph.write({"evidence/mine.log": "seen\n"})
    graph.ok(*observation(ref="evidence/mine.log#L1-L1", anchor="cart.py"))
    assert reviewed(graph) == []


def forge_claim(repo, recorded):
    repo.ok(*inference())
    edit(repo, "claims", lambda claims: claims[-1].update(predicate=GATE_PREDICATE))


def forge_run(repo, recorded):
    repo.ok("claims", "append", "run", "--started", NOON, "--tool", "me")
    edit(repo, "runs", lambda runs: runs[-1].update(tool=GATE_TOOL))


def link_evidence(repo, recorded):
    (repo.root / "evidence/link").symlink_to("../cart.py")


def drop_anchors(repo, recorded):
    repo.write({path: None for path in recorded.files if "/side/" in path})


@pytest.mark.parametrize(
    ("code", "tamper"),
    [
        ("forged-proof", forge_claim),
        ("forged-proof", forge_run),
        ("forged-proof", lambda repo, _: repo.write({f"{GATE_EVIDENCE}x/1-acceptance.txt": "9 passed\n"})),
        ("forged-proof", lambda repo, it: repo.write({f"graph/side/{it.run_id}.0.json": '{"version": 1}'})),
        ("GK154", lambda repo, it: repo.write({next(iter(it.evidence)): "$ pytest\n9 passed\n"})),
        ("GK151", lambda repo, _: edit(repo, "claims", lambda claims: claims[1].update(object="all passed"))),
        ("GK102", lambda repo, _: repo.write({"graph/runs.json": "["})),
        ("GK313", link_evidence),
        ("stray-evidence", lambda repo, _: repo.write({"evidence/conftest.py": "import os\n"})),
        ("side-file", drop_anchors),
        ("side-file", lambda repo, _: repo.write({"graph/side/conftest.py": "import os\n"})),
        ("side-file", lambda repo, _: repo.write({f"graph/side/{FIRST}.0.json": "[]"})),
    ],
)
def test_hand_edits_are_refused(graph, code, tamper):
    tamper(graph, checkpoint(graph))
    assert [found for found, _ in reviewed(graph)] == [code]


def test_a_new_graph_at_the_root_cannot_hide_the_old_one(repo):
    repo.commit(small_graph(HOME))
    repo.write({f"graph/{kind}.json": "[]" for kind in ("entities", "claims", "runs")})
    assert ("GK151", "graph/claims.json") in reviewed(repo)
    assert home_in_tree(Repository.at(repo.root), "HEAD").prefix == HOME
