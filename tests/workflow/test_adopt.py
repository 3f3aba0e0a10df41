import json

import pytest

from keepcoding.domain.errors import RefusedError
from keepcoding.operations import verify as operations
from keepcoding.operations.catalogue import Call
from tests.clones import TAX_CHECK, clone_of, do_phase, evidence_of, new_project, origin, replace_in
from tests.projects import CHECK, FILES, GOOD_CART, amend, claims, passes, phase, receipts, started, state


@pytest.fixture
def clone(tmp_path, tmp_path_factory):
    return clone_of(origin(tmp_path_factory), tmp_path / "clone")


@pytest.fixture
def teammate(clone, tmp_path):
    """A second clone. Both have adopted the project."""
    other = clone_of(clone, tmp_path / "teammate")
    for each in (clone, other):
        each.ok("adopt", "--yes")
    return other


def phases(repo):
    return [
        {key: each[key] for key in ("id", "status", "attempts", "commit")}
        for each in repo.ok("status")["phases"]
    ]


def pull(repo, other):
    repo.git("pull", "-q", "--no-rebase", "--no-edit", other.root, "main")


def has_journal(repo):
    return (repo.root / ".git/keep-coding/state.db").exists()


def test_status_in_a_fresh_clone_points_to_adopt(clone):
    assert "keep-coding adopt" in clone.cli("status").text


def test_the_commands_are_shown_before_anything_is_trusted(clone):
    unconfirmed = clone.cli("adopt")
    assert (unconfirmed.code, CHECK in unconfirmed.out, TAX_CHECK in unconfirmed.out) == (2, True, True)
    assert clone.cli("adopt", "--json").json["error"]["commands"] == [CHECK, TAX_CHECK]
    assert clone.ok("adopt", "--dry-run")["commands"] == [CHECK, TAX_CHECK]
    assert not has_journal(clone)
    assert TAX_CHECK in clone.cli("adopt", "--yes").out
    assert not (clone.root / ".git/keep-coding/attestations.jsonl").exists()


def test_a_clone_stands_where_the_author_stood_and_carries_on(clone, tmp_path_factory):
    reply = clone.ok("adopt", "--yes")
    assert (reply["adopted"], "keep-coding start" in reply["nextStep"]) == (2, True)
    assert phases(clone) == phases(origin(tmp_path_factory))
    assert "Count with len" in clone.ok("context")["context"]
    assert clone.git("status", "--porcelain") == ""

    do_phase(clone, {"shop/ship.py": ""})
    clone.ok("complete")
    *_, last = receipts(clone)
    assert (last["number"], sum(usage["tokens"] for usage in last["usage"])) == (4, 700)
    assert len(list(clone.root.glob(".keep-coding/projects/*/plan-*"))) == 1
    assert [each["object"] for each in claims(clone)].count("Count with len") == 1
    clone.ok("claims", "check")


def test_a_later_phase_still_re_verifies_an_adopted_one(clone, tmp_path):
    clone.ok("adopt", "--yes")
    assert do_phase(clone, {"shop/tax.py": "RATE = 20\nOTHER = 5\n"})["reverified"] == ["tax"]
    other = clone_of(clone, tmp_path / "other")
    other.ok("adopt", "--yes")
    assert phases(other) == phases(clone)


def test_adopting_again_changes_nothing(clone):
    clone.ok("adopt", "--yes")
    clone.ok("start")
    before = clone.ok("status")
    assert "already has every checkpoint" in clone.cli("adopt", "--yes").out
    assert (clone.ok("status")["sequence"], state(clone, "ship")[0]) == (before["sequence"], "IN_PROGRESS")


def test_a_teammates_checkpoints_and_amendments_are_caught_up(clone, teammate):
    clone.ok("start")
    assert amend(teammate, addPhases=[phase("wrap")]).code == 0
    do_phase(teammate, {"shop/ship.py": ""}, "ship")
    pull(clone, teammate)
    assert clone.ok("adopt", "--yes")["adopted"] == 1
    assert phases(clone) == phases(teammate)
    assert clone.git("for-each-ref", "refs/keep-coding") == ""


def test_a_clashing_amendment_gives_way_and_is_kept_in_the_log(clone, teammate):
    assert amend(clone, addPhases=[phase("mine")], reason="My own idea").code == 0
    assert amend(teammate, addPhases=[phase("theirs")]).code == 0
    do_phase(teammate, {"shop/ship.py": ""}, "ship")
    pull(clone, teammate)
    assert "replaced yours (My own idea)" in clone.cli("adopt", "--yes").out
    assert (state(clone, "theirs")[0], state(clone, "mine")[0]) == ("READY", "SUPERSEDED")
    assert "Write shop/mine.py" in json.dumps(clone.ok("log"))


def test_two_clones_that_each_checkpointed_can_merge_and_finish(clone, teammate):
    assert amend(clone, addPhases=[phase("wrap")]).code == 0
    do_phase(clone, {"shop/wrap.py": ""}, "wrap")
    do_phase(teammate, {"shop/ship.py": ""})
    pull(clone, teammate)
    assert clone.ok("adopt", "--yes")["adopted"] == 1
    clone.ok("complete")
    assert len(clone.ok("verify", "--replay")["checkpoints"]) == 5


def test_a_completed_project_with_a_superseded_phase(repo, tmp_path):
    repo.commit(FILES)
    started(repo, phase("cart"), phase("old")).write({"shop/cart.py": GOOD_CART})
    passes(repo)
    assert amend(repo, supersedePhaseIds=["old"], addPhases=[phase("new")]).code == 0
    do_phase(repo, {"shop/new.py": ""})
    repo.ok("complete")
    other = clone_of(repo, tmp_path / "other", "--depth", "1")
    other.ok("adopt", "--yes")
    assert other.ok("status")["status"] == "COMPLETED"
    assert [state(other, name) for name in ("cart", "old", "new")] == [
        state(repo, name) for name in ("cart", "old", "new")
    ]


def test_code_that_changed_since_is_pointed_out(clone):
    clone.commit({"shop/other.py": ""})
    assert "The code has changed since" in clone.cli("adopt", "--yes").out


def test_an_abandoned_project_can_be_taken_up_again(clone):
    clone.ok("adopt", "--yes")
    clone.ok("start")
    clone.ok("abandon", "--yes")
    clone.ok("adopt", "--yes")
    assert do_phase(clone, {"shop/ship.py": ""})["phase"] == "ship"


def test_one_of_several_projects_can_be_named(clone, tmp_path):
    first = receipts(clone)[0]["projectId"]
    new_project(clone, "abc", {"shop/abc.py": ""})
    other = clone_of(clone, tmp_path / "other")
    assert other.ok("adopt", "--dry-run")["otherProjects"] == [first]
    assert (
        other.cli("adopt", "--project", "nothing", "--yes", "--json").json["error"]["code"]
        == "unknown-project"
    )
    other.ok("adopt", "--project", first, "--yes")
    assert state(other, "ship")[0] == "READY"


def test_another_unfinished_project_on_the_branch_is_left_alone(clone):
    clone.ok("init", stdin="Something else")
    result = clone.cli("adopt", "--yes", "--json")
    assert (result.code, result.json["error"]["code"]) == (1, "branch-has-project")
    assert clone.ok("status")["status"] == "PLANNING"


def test_a_tampered_proof_is_not_adopted(clone):
    replace_in(evidence_of(clone, "cart"), "sha256", "sha512")
    clone.commit()
    result = clone.cli("adopt", "--yes")
    assert (result.code, "was edited" in result.err, has_journal(clone)) == (1, True, False)


def test_only_the_commit_that_was_shown_is_adopted(clone):
    shown = clone.ok("adopt", "--dry-run")["head"]
    clone.commit()
    with pytest.raises(RefusedError, match="HEAD has moved"):
        operations.adopt(Call(clone.root), head=shown)
    assert not has_journal(clone)


def test_with_no_checkpoint_there_is_nothing_to_adopt(repo):
    result = repo.cli("adopt", "--yes", "--json")
    assert (result.code, result.json["error"]["code"], has_journal(repo)) == (3, "no-receipts", False)


def test_the_links_of_requirements_come_along_in_mid_job(repo, tmp_path):
    repo.commit(FILES)
    started(
        repo, phase(), phase("ship"), phase("last"), doneWhen=["It adds up", "It looks right", "It ships"]
    )
    repo.ok("confirm", 2, "--note", "I looked at it", "--yes")
    repo.write({"shop/cart.py": GOOD_CART})
    passes(repo, "--prove-command", f"1={CHECK}")
    do_phase(repo, {"shop/ship.py": "DAYS = 2\n"})

    clone = clone_of(repo, tmp_path / "clone")
    clone.ok("adopt", "--yes")
    adopted = clone.ok("status")["requirements"]
    assert adopted == repo.ok("status")["requirements"]
    assert [each["state"] == "open" for each in adopted] == [False, False, True]
    carriers = ["It looks right" in json.dumps(each) for each in receipts(repo)]
    assert carriers == [True, False], "a receipt repeats no link"
