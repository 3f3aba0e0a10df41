"""Under `.keep-coding/`, each write is a file of its own, and readers see one graph."""

import json

import pytest

from keepcoding.claims.reading import ClaimReader
from tests.claims.graphs import FIRST, HOME, NOON, RUN, claim, inference, load, small_graph

PARTS = f"{HOME}graph/claim-parts/"


@pytest.fixture
def released(repo):
    """A repository with the three files that the first release kept under `.keep-coding/`."""
    repo.commit(small_graph(HOME) | {".gitignore": "parts/\n"})
    return repo


def on_two_branches(repo, *commands):
    ids = []
    for number, command in enumerate(commands):
        repo.git("switch", "-qc", f"branch-{number}", "main")
        ids.append(repo.ok(*command)["id"])
        repo.commit()
    repo.git("merge", "-q", "--no-edit", "branch-0")
    return ids


def active(repo):
    return {each["id"] for each in repo.ok("claims", "query", "api")["claims"]}


def test_new_claims_join_a_released_graph_and_merge_with_no_driver(released):
    ids = on_two_branches(released, inference(), inference(predicate="has_port"))
    released.ok("claims", "close", "run", "--id", RUN, "--ended", NOON, "--verdict", "passed")
    assert active(released) == {FIRST, *ids}
    assert [each["id"] for each in load(released, "claims", HOME)] == [FIRST]
    assert released.cli(*inference()).code == 1
    released.commit()
    before = ClaimReader(str(released.root)).graph.records
    released.ok("claims", "init", "--at-root")
    assert {kind: load(released, kind) for kind in before} == before
    assert not (released.root / HOME).exists()
    assert released.ok("claims", "doctor")["healthy"]


@pytest.mark.parametrize("kept", [0, 1])
def test_rival_corrections_are_settled_without_changing_a_part(released, kept):
    ids = on_two_branches(released, *(inference(object=each, supersedes=FIRST) for each in ("a", "b")))
    assert "claims settle" in released.cli("claims", "check").err
    released.ok("claims", "settle", "--keep", ids[kept])
    assert [each["object"] for each in released.ok("claims", "query", "api")["claims"]] == ["ab"[kept]]
    assert released.git("diff", "--name-only") == ""


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ("[", "GK102"),
        ('{"version": 9}', "GK102"),
        ('{"version": 1, "checkpoint": 3}', "GK102"),
        ('{"version": 1, "claims": [{"id": 3}]}', "GK120"),
        (json.dumps({"version": 1, "claims": [claim(object="failing")]}), "GK120"),
    ],
)
def test_a_bad_part_is_named(released, content, code):
    released.write({f"{PARTS}bad.json": content})
    result = released.cli("claims", "check")
    assert (result.code, code in result.err, "claim-parts/bad.json" in result.err) == (1, True, True)


def test_the_claims_of_a_run_keep_their_order(released):
    ids = [released.ok(*inference(object=str(number)))["id"] for number in range(5)]
    assert ClaimReader(str(released.root)).graph.runs[0]["claims_written"] == [FIRST, *ids]


def test_a_committed_part_never_changes(released):
    released.ok(*inference())
    released.commit()
    (part,) = released.root.glob(f"{PARTS}*")
    part.write_text(part.read_text().replace("billing", "sales"))
    assert "GK151" in released.cli("claims", "check").err
    part.unlink()
    assert "GK154" in released.cli("claims", "check").err
