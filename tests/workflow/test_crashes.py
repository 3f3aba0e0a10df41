import itertools
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tests.crashing import copy_of, run_until
from tests.projects import FILES, GOOD_CART, claims, passes, phase, planned, receipts, started, state
from tests.support import Repo

CHECKPOINT = ["checkpoint", "cart", "-m", "Do the work"]


def assert_one_commit_or_none(repo, before):
    """Then the work goes on to exactly one. Returns whether the crash had got as far as the commit."""
    status, attempts = state(repo)
    landed = repo.git("rev-list", "--count", "HEAD") == "2"
    assert (status, attempts) == ("COMPLETED" if landed else "IN_PROGRESS", 0)
    if not landed:
        passes(repo, "cart")
    assert (repo.git("rev-list", "--count", "HEAD"), len(receipts(repo))) == ("2", 1)
    assert repo.git("status", "--porcelain") == before
    assert repo.read("shop/cart.py") == GOOD_CART
    assert repo.git("for-each-ref", "refs/keep-coding") == ""
    assert not list((repo.root / ".git").glob("index.lock")) + list(repo.root.glob(".git/*.lock-draft"))
    assert repo.cli("claims", "check").code == 0
    return landed


@pytest.mark.slow
@pytest.mark.parametrize(("after", "effects"), [(None, range(0, 36, 5)), ("commit-tree", itertools.count())])
def test_sigkill_at_every_step_recovers_to_one_commit_or_none(shop, tmp_path, after, effects):
    shop.write({"README.md": "staged\n"})
    shop.git("add", "README.md")
    started(shop).write({"shop/cart.py": GOOD_CART})
    shop.ok("checkpoint", "--dry-run")
    outcomes = set()
    for effect in effects:
        repo = copy_of(shop, tmp_path / f"copy-{effect}")
        if not run_until(repo, CHECKPOINT, effect, after):
            break
        outcomes.add(assert_one_commit_or_none(repo, "M  README.md"))
    assert outcomes == ({False, True} if after else {False})


@pytest.mark.slow
def test_sigkill_while_a_parallel_phase_lands(shop, tmp_path):
    planned(shop, phase(parallelSafe=True))
    outcomes = set()
    for effect in itertools.count(0, 3):
        repo = copy_of(shop, tmp_path / f"copy-{effect}")
        worktree = Repo(Path(repo.ok("parallel", "cart")["worktrees"][0]["path"]))
        worktree.write({"shop/cart.py": GOOD_CART})
        if not run_until(worktree, CHECKPOINT, effect, after="--create-reflog"):
            break
        outcomes.add(assert_one_commit_or_none(repo, ""))
        assert not worktree.root.exists()
    assert outcomes == {False, True}


def test_sigkill_during_the_first_migration_leaves_no_half_made_journal(shop, tmp_path):
    for effect in itertools.count():
        repo = copy_of(shop, tmp_path / f"copy-{effect}")
        repo.write({"prompt.md": "Extend the cart"})
        if not run_until(repo, ["init", "--prompt", "prompt.md"], effect):
            break
        repo.ok("init", "--prompt", "prompt.md")
        assert [each["type"] for each in repo.ok("log", "--all")["events"]] == ["project_initialised"]
    assert effect > 2


def test_recovery_after_the_repository_was_moved(shop, tmp_path):
    started(shop).write({"shop/cart.py": GOOD_CART})
    assert run_until(shop, CHECKPOINT, 1, after="--create-reflog")
    moved = Repo(shop.root.rename(tmp_path / "moved"))
    assert "has been recovered" in moved.cli("doctor").out
    assert assert_one_commit_or_none(moved, "")


@pytest.fixture
def running_checkpoint(shop, tmp_path):
    """A checkpoint in its own process, whose command waits until `release` exists."""
    began, release = tmp_path / "began", tmp_path / "release"
    waiting = f"import os, time\nopen('{began}', 'w').write(str(os.getpid()))\n"
    shop.write(
        {"check.py": f"{waiting}while not os.path.exists('{release}'): time.sleep(0.02)\n{FILES['check.py']}"}
    )
    shop.git("commit", "-a", "--amend", "--no-edit")
    started(shop).write({"shop/cart.py": GOOD_CART})
    process = subprocess.Popen(
        [Repo.PROGRAM, *CHECKPOINT],
        cwd=shop.root,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # a background job inherits it ignored
    )
    while not (began.exists() and began.read_text()):
        assert process.poll() is None
        time.sleep(0.02)
    yield process, release
    release.touch()
    process.communicate()


def test_a_second_checkpoint_is_refused_while_reading_and_deciding_go_on(shop, running_checkpoint):
    process, release = running_checkpoint
    for arguments in (CHECKPOINT, ["block", "--reason", "x"], ["restore", "cart"]):
        second = shop.cli(*arguments, "--json")
        assert (second.code, second.json["error"]["code"]) == (4, "checkpoint-running")
    assert state(shop) == ("VERIFYING", 0)
    shop.ok("decide", "Meanwhile", "--rationale", "nothing is locked")
    shop.ok(
        "claims", "infer", "--subject", "cart", "--predicate", "is", "--object", "busy", "--basis", "seen"
    )
    release.touch()
    assert process.wait() == 0
    assert "busy" in [each["object"] for each in claims(shop)]
    shop.ok("complete")
    assert (len(receipts(shop)), shop.git("status", "--porcelain")) == (2, "")


def test_ctrl_c_stops_the_command_and_costs_no_attempt(shop, running_checkpoint):
    process, release = running_checkpoint
    process.send_signal(signal.SIGINT)
    assert (b"Traceback" in process.stdout.read(), process.wait()) == (False, 130)
    with pytest.raises(ProcessLookupError):
        os.kill(int(release.with_name("began").read_text()), 0)
    release.touch()
    assert not assert_one_commit_or_none(shop, "")


@pytest.mark.slow
def test_a_first_claim_killed_at_any_step_does_not_hold_up_the_checkpoint(shop, tmp_path):
    started(shop).write({"shop/cart.py": GOOD_CART})
    inference = "claims infer --subject cart --predicate is --object fine --basis seen"
    for effect in itertools.count():
        repo = copy_of(shop, tmp_path / f"copy-{effect}")
        if not run_until(repo, inference.split(), effect):
            break
        assert not assert_one_commit_or_none(repo, "")
    assert effect > 5
