"""The repository is moved or copied, or its branch renamed, deleted, rewritten or reset, under a project."""

import shutil
from pathlib import Path

import pytest

from tests.crashing import copy_of, run_until
from tests.faults import complaints, follow_advice
from tests.projects import GOOD_CART, checkpoint, passes, phase, planned, receipts, started, state
from tests.support import Repo

CHECKPOINT = ["checkpoint", "cart", "-m", "Do the work"]


@pytest.fixture
def worktree(shop):
    """Of a parallel phase, with its work done."""
    (made,) = planned(shop, phase(parallelSafe=True)).ok("parallel", "cart")["worktrees"]
    found = Repo(Path(made["path"]))
    found.write({"shop/cart.py": GOOD_CART})
    return found


@pytest.mark.parametrize("command", [CHECKPOINT, ["restore", "cart"], ["abandon", "--yes"], ["parallel"]])
def test_nothing_done_in_a_copy_reaches_the_original(shop, worktree, tmp_path, command):
    def everything():
        return {path: path.read_bytes() for path in shop.root.rglob("*") if path.is_file()}

    copy, before = copy_of(shop, tmp_path / "copy"), everything()
    copy.ok(*command)
    assert everything() == before
    assert str(shop.root) not in copy.git("worktree", "list")
    assert (copy.read("shop/cart.py") == GOOD_CART) == (command == CHECKPOINT)


def test_a_landing_that_was_cut_short_is_finished_in_a_copy_alone(shop, worktree, tmp_path):
    assert run_until(shop, CHECKPOINT, 1, after="--create-reflog")
    copy = copy_of(shop, tmp_path / "copy")
    assert (state(copy), copy.git("status", "--porcelain"), complaints(copy)) == (("COMPLETED", 0), "", [])
    assert worktree.read("shop/cart.py") == GOOD_CART


@pytest.mark.parametrize("pruned", [False, True])
def test_a_worktree_goes_on_working_after_its_repository_was_moved(shop, worktree, tmp_path, pruned):
    moved = Repo(shop.root.rename(tmp_path / "moved"))
    if pruned:
        moved.git("worktree", "prune")
    passes(Repo(moved.root / worktree.root.relative_to(shop.root)))
    assert (moved.read("shop/cart.py"), moved.git("status", "--porcelain")) == (GOOD_CART, "")
    assert complaints(moved) == []


def test_installed_hooks_go_on_working_after_a_move(shop, tmp_path):
    shop.ok("install", "claude")
    shop.ok("claims", "init")
    shop.commit()
    moved = Repo(started(shop).root.rename(tmp_path / "moved"))
    assert not [
        path for path in moved.root.rglob("*") if path.is_file() and bytes(shop.root) in path.read_bytes()
    ]
    moved.write({"shop/cart.py": GOOD_CART})
    passes(moved)
    moved.ok("uninstall", "claude", "--yes")
    assert not (moved.root / ".claude" / "settings.json").exists()


@pytest.mark.parametrize(
    "meanwhile",
    [["branch", "-m", "trunk"], ["switch", "-c", "side"], ["commit", "--amend", "--only", "-m", "Reworded"]],
)
def test_a_half_landed_commit_is_finished_wherever_it_has_gone(shop, meanwhile):
    started(shop).write({"shop/cart.py": GOOD_CART})
    assert run_until(shop, CHECKPOINT, 1, after="--create-reflog")
    (shop.root / ".git" / "index.lock").unlink()  # as Git advises
    shop.git(*meanwhile)
    complaints(shop)
    shop.cli("follow")
    assert (state(shop), shop.git("status", "--porcelain")) == (("COMPLETED", 0), "")
    assert (shop.git("rev-list", "--count", "HEAD"), len(receipts(shop)), complaints(shop)) == ("2", 1, [])


@pytest.mark.parametrize(
    ("meanwhile", "back"),
    [
        ("switch -c side", "switch main"),
        ("branch -m trunk", "branch -m main"),
        ("reset --soft HEAD~", "reset --soft HEAD@{1}"),
    ],
)
def test_a_branch_that_changes_while_the_gates_run_gets_no_commit(shop, tmp_path, meanwhile, back):
    once = tmp_path / "once"
    shop.commit({"check.py": f"import os\n\nos.system('mkdir {once} && git {meanwhile}')\n"})
    started(shop).write({"shop/cart.py": GOOD_CART})
    result = checkpoint(shop)
    assert (result.code, result.json["error"]["code"]) == (4, "branch-moved")
    shop.git(*back.split())
    assert (state(shop), shop.git("rev-list", "--count", "--branches")) == (("IN_PROGRESS", 0), "2")
    passes(shop)


def test_a_project_whose_branch_was_deleted_can_still_be_abandoned(shop):
    started(shop).git("switch", "--orphan", "other")
    shop.commit({"other.txt": "unrelated\n"})
    shop.git("branch", "-D", "main")
    (complaint,) = complaints(shop)
    follow_advice(shop, complaint["hint"])
    shop.ok("abandon", "--yes")
    assert complaints(shop) == []


def test_a_checkpoint_that_was_reset_away_comes_back_as_doctor_says(shop):
    started(shop).write({"shop/cart.py": GOOD_CART})
    passes(shop)
    shop.git("reset", "--soft", "HEAD~")
    assert "commit them again" in complaints(shop)[0]["hint"]
    shop.commit()
    assert complaints(shop) == []
    shop.git("reset", "--hard", "HEAD~")
    follow_advice(shop, complaints(shop)[0]["hint"])
    shop.ok("complete")
    assert (shop.read("shop/cart.py"), shop.ok("verify")["passed"]) == (GOOD_CART, True)


def test_a_deleted_worktree_is_no_reason_to_say_that_there_was_no_work(shop, worktree):
    shutil.rmtree(worktree.root)
    assert shop.cli("restore", "cart", "--json").json["error"]["code"] == "worktree-missing"


def test_phases_whose_work_was_reset_away_cannot_pass_without_it(shop):
    started(shop, phase(), phase("tax", dependencies=["cart"])).write({"shop/cart.py": GOOD_CART})
    passes(shop)
    shop.ok("start")
    shop.write({"shop/cart.py": GOOD_CART + "RATE = 20\n"})
    passes(shop)
    shop.git("reset", "--hard", "HEAD~2")
    assert checkpoint(shop, "cart").json["error"]["code"] == "wrong-phase-status"
    assert shop.cli("complete", "--json").json["error"]["code"] == "phases-open"
    assert (state(shop), state(shop, "tax")) == (("READY", 0), ("PENDING", 0))
    shop.ok("start")
    shop.write({"shop/cart.py": GOOD_CART})
    passes(shop)
    assert shop.ok("verify")["passed"]


def test_work_that_was_committed_again_without_its_receipt_is_only_verified_again(shop):
    started(shop).write({"shop/cart.py": GOOD_CART})
    passes(shop)
    shop.git("reset", "HEAD~")
    assert (shop.cli("complete", "--json").json["error"]["code"], state(shop)) == (
        "checkpoint-undone",
        ("COMPLETED", 0),
    )
    shutil.rmtree(shop.root / ".keep-coding")
    shop.commit()
    shop.ok("complete")
    assert (receipts(shop)[-1]["reverified"], state(shop)) == (["cart"], ("COMPLETED", 0))
    assert shop.ok("verify")["passed"]


def test_a_checkpoint_may_come_back_after_its_phase_was_taken_for_undone(shop):
    started(shop).write({"shop/cart.py": GOOD_CART})
    commit = passes(shop)["commit"]
    shop.git("reset", "--hard", "HEAD~")
    assert (shop.cli("complete").code, state(shop)) == (1, ("READY", 0))
    shop.git("reset", "--hard", commit)
    shop.ok("complete")
    assert (receipts(shop)[-1]["reverified"], state(shop)) == (["cart"], ("COMPLETED", 0))
    assert shop.ok("verify")["passed"]


def test_half_way_through_a_rebase_no_checkpoint_counts_as_lost(shop):
    started(shop).write({"shop/cart.py": GOOD_CART})
    passes(shop)
    shop.git("-c", "sequence.editor=sed -i.bak 1s/pick/edit/", "rebase", "--interactive", "--root")
    assert shop.cli("complete", "--json").json["error"]["code"] == "git-busy"
    shop.git("rebase", "--continue")
    shop.ok("complete")
