import os
import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepcoding.claims.graph import Graph
from keepcoding.claims.merging import merge_records
from tests.claims.graphs import FIRST, NOON, RUN, dumped, entity, flags, inference, load

OURS, THEIRS = "claim_000000aa", "claim_000000bb"


@pytest.fixture
def ready(graph, monkeypatch):
    """Set up by `init`, with `keep-coding` then taken off PATH."""
    graph.ok("claims", "init")
    graph.commit()
    graph.git("tag", "start")
    monkeypatch.setenv("PATH", os.pathsep.join([os.path.dirname(shutil.which("git")), "/usr/bin", "/bin"]))
    return graph


def diverge(repo, ours, theirs):
    for switch, commands in ((["-c", "other"], theirs), (["main"], ours)):
        repo.git("switch", "-q", *switch)
        for arguments in commands:
            repo.ok(*arguments)
        repo.commit()


def git_says(repo, *arguments):
    finished = subprocess.run(["git", *arguments], cwd=repo.root, capture_output=True, text=True)
    return finished.returncode, finished.stdout + finished.stderr


def active(repo):
    assert repo.ok("claims", "check", "--since", "start")["passed"]
    assert repo.git("status", "--porcelain") == ""
    return sorted(claim["object"] for claim in repo.ok("claims", "search")["claims"])


def both_append(repo):
    def work(side, first_seen):
        new_entity = ["claims", "append", "entity", *flags(id="db", alias=side, first_seen=first_seen)]
        infer = ["claims", "infer", *flags(subject="db", predicate=side, object=f"{side} db", basis="b")]
        return [new_entity, [*infer, "--anchor", "evidence/a.log"], inference(object=side)]

    diverge(repo, work("ours", NOON), work("theirs", "2026-02-02T00:00:00Z"))


EVERYTHING = ["ours", "ours db", "passing", "theirs", "theirs db"]


@pytest.mark.parametrize("verb", ["merge", "rebase", "cherry-pick"])
def test_two_branches_that_append_come_together(ready, verb):
    both_append(ready)
    ready.git(verb, "other")
    assert active(ready) == EVERYTHING
    assert sorted(load(ready, "entities")[1]["aliases"]) == ["ours", "theirs"]


def test_one_branch_closes_the_run_that_the_other_appends_to(ready):
    diverge(ready, [["claims", "close", "run", *flags(id=RUN, ended=NOON, verdict="passed")]], [inference()])
    ready.git("merge", "--no-commit", "other")
    ready.git("commit", "--no-edit")
    assert active(ready) == ["billing", "passing"]


@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize("markers_committed", [False, True])
def test_without_the_driver_one_command_resolves_the_conflict(ready, style, markers_committed):
    ready.git("config", "--remove-section", "merge.keep-coding-claims")
    ready.git("config", "merge.conflictStyle", style)
    both_append(ready)
    assert git_says(ready, "merge", "other")[0] == 1
    if markers_committed:
        ready.git("commit", "-a", "--no-edit", "--no-verify")
    assert "conflict markers; run `keep-coding claims resolve`" in ready.cli("claims", "check").err
    assert "Resolved graph/claims.json" in ready.cli("claims", "resolve").out
    ready.git("commit", *(["-a"] if markers_committed else []), "-m", "Merge")
    assert active(ready) == EVERYTHING
    assert ready.cli("claims", "resolve").out == "The claim graph has no conflict.\n"


def test_a_driver_whose_program_is_gone_leaves_markers_and_not_just_our_side(ready):
    both_append(ready)
    ready.git("config", "keepcoding.command", "/gone/keep-coding")
    assert git_says(ready, "merge", "other")[0] == 1
    assert "<<<<<<< ours" in ready.read("graph/claims.json")


@pytest.mark.parametrize("driver", [True, False])
@pytest.mark.parametrize(("keep", "kept"), [(OURS, "ours"), (THEIRS, "theirs")])
def test_two_successors_are_reported_with_the_command_that_settles_them(ready, driver, keep, kept):
    ours = inference(id=OURS, object="ours", supersedes=FIRST, anchor="evidence/a.log")
    diverge(ready, [ours], [inference(id=THEIRS, object="theirs", supersedes=FIRST)])
    if not driver:
        ready.git("config", "--remove-section", "merge.keep-coding-claims")
    code, said = git_says(ready, "merge", "other")
    assert code == 1
    for report in (said if driver else ready.cli("claims", "resolve").err, ready.cli("claims", "check").err):
        assert re.findall(r"`keep-coding claims settle --keep (\w+)`", report) == [OURS, THEIRS]
    before = {claim["id"]: claim for claim in load(ready, "claims")}
    assert ready.cli("claims", "settle", "--keep", keep).out.startswith("Settled")
    ready.git("commit", "--no-edit")
    assert active(ready) == [kept]
    assert before[OURS] in load(ready, "claims"), "what HEAD held is unchanged, as GraphKeeper demands"
    assert bool(ready.ok("claims", "query", "api")["claims"][0]["anchors"]) == (keep == OURS)


def test_a_fork_that_was_committed_can_still_be_settled(ready):
    diverge(ready, *([inference(id=name, object=name, supersedes=FIRST)] for name in (OURS, THEIRS)))
    git_says(ready, "merge", "other")
    ready.git("commit", "-a", "--no-edit", "--no-verify")
    ready.ok("claims", "settle", "--keep", OURS)
    ready.commit()
    assert active(ready) == [OURS]
    assert "not one of two successors" in ready.cli("claims", "settle", "--keep", OURS).err


def test_different_claims_under_one_id_are_never_merged_silently(ready):
    diverge(ready, [inference(id=OURS, object="ours")], [inference(id=OURS, object="theirs")])
    code, said = git_says(ready, "merge", "other")
    assert code == 1
    assert f"different records with the id {OURS}" in said
    assert ready.cli("claims", "resolve").code == 4
    assert '"theirs"' in ready.read("graph/claims.json")


def test_resolve_needs_a_graph(repo):
    assert repo.cli("claims", "resolve").err.startswith("GK101")


ENTITIES = st.dictionaries(st.sampled_from("abcd"), st.sets(st.sampled_from("xyz")))


@given(ENTITIES, ENTITIES, ENTITIES)
def test_merging_what_only_grew_is_a_union(base, ours, theirs):
    def union(*sides):
        return {name: set().union(*(side.get(name, ()) for side in sides)) for each in sides for name in each}

    def as_graph(aliases):
        return Graph(
            {"entities": dumped([entity(name, aliases=sorted(each)) for name, each in aliases.items()])}
        )

    merged = merge_records(
        "entities", as_graph(base), as_graph(union(base, ours)), as_graph(union(base, theirs))
    )
    assert {each["id"]: set(each["aliases"]) for each in merged} == union(base, ours, theirs)
