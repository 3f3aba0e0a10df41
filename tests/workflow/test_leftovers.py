"""`doctor` names what a fault left behind, and its advice works when it is followed to the letter."""

import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from keepcoding.system.scratch import scratch_folder
from tests.faults import complaints, follow_advice
from tests.projects import GOOD_CART, checkpoint, passes, phase, planned, started, state
from tests.support import Repo

LEFTOVERS = [
    ".git/HEAD.lock",
    ".git/config.lock",
    ".git/packed-refs.lock",
    ".git/refs/heads/main.lock",
    ".git/keep-coding-restore-1.lock-draft",
    ".git/.index.0123abcd.keep-coding-tmp",
    ".git/keep-coding/installs/.ledger.json.0123abcd.keep-coding-tmp",
    ".incoming-0123abcd.keep-coding-tmp",
    "a folder/.settings.json.0123abcd.keep-coding-tmp",
]


def test_each_lock_and_draft_is_named_and_cleared_by_its_advice(shop):
    started(shop).write({"shop/cart.py": GOOD_CART, **dict.fromkeys(LEFTOVERS, "")})
    found = complaints(shop)
    assert sorted(each["message"].partition(" is ")[0] for each in found) == sorted(
        str(shop.root / name) for name in LEFTOVERS
    )
    for each in found:
        follow_advice(shop, each["hint"])
    passes(shop)
    assert complaints(shop) == []


@pytest.mark.parametrize("then", ["kept", "deleted", "moved"])
def test_the_worktree_of_an_abandoned_phase(shop, tmp_path, then):
    (made,) = planned(shop, phase(parallelSafe=True)).ok("parallel", "cart")["worktrees"]
    Repo(Path(made["path"])).write({"shop/cart.py": GOOD_CART})
    shop.ok("abandon", "--yes")
    if then == "deleted":
        shutil.rmtree(made["path"])
    elif then == "moved":
        shop = Repo(shop.root.rename(tmp_path / "moved here"))
    found = complaints(shop)
    assert found
    for each in found:
        follow_advice(shop, each["hint"])
    assert (complaints(shop), len(shop.git("worktree", "list").splitlines())) == ([], 1)


def test_only_the_temporary_folders_of_killed_commands_are_cleared(shop, tmp_path, monkeypatch):
    (someones := tmp_path / "temp" / "keep-coding-checkout-of-mine").mkdir(parents=True)
    monkeypatch.setenv("TMPDIR", str(someones.parent))
    monkeypatch.setattr(tempfile, "tempdir", None)
    killed = (
        "from keepcoding.system.scratch import *\nwith scratch_folder('checkout'): os.kill(os.getpid(), 9)"
    )
    subprocess.run([sys.executable, "-c", killed])
    with scratch_folder("checkout") as in_use:
        assert "Cleared 1 temporary folder" in shop.cli("doctor").out
        assert set(someones.parent.iterdir()) == {someones, in_use}


def test_a_temp_folder_inside_the_work_tree_stays_out_of_git(shop, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(shop.root))
    with scratch_folder("checkout") as folder:
        (folder / "file").write_text("scratch")
        assert shop.git("status", "--porcelain") == ""


@pytest.fixture
def half_done(shop):
    """One phase has passed, and the other is under way."""
    started(shop, phase(), phase("tax", dependencies=["cart"])).write({"shop/cart.py": GOOD_CART})
    passes(shop)
    shop.ok("start")
    shop.write({"shop/tax.py": "RATE = 20\n"})
    return shop


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:8192] + b"\xa5" * (len(data) - 8192),
        lambda data: data.replace(b'"acceptance_commands"', b'{acceptance_commands"'),
        lambda data: data.replace(b"acceptance_commands", b"acceptance_commandz"),
    ],
    ids=["truncated", "garbage pages", "broken JSON", "a flipped letter"],
)
def test_a_damaged_journal_is_rebuilt_and_the_work_goes_on(half_done, damage):
    journal = half_done.root / ".git/keep-coding/state.db"
    journal.write_bytes(damage(journal.read_bytes()))
    result = checkpoint(half_done)
    assert (result.code, result.json["error"]["code"]) == (4, "journal-damaged")
    follow_advice(half_done, complaints(half_done)[0]["hint"])
    half_done.ok("adopt", "--yes")
    half_done.ok("start", "--include", "shop/tax.py")
    passes(half_done)
    assert "moved aside" in half_done.cli("doctor").out
    assert (complaints(half_done), half_done.ok("verify")["passed"]) == ([], True)


def test_a_journal_that_lost_its_write_ahead_log_catches_up_with_git(shop):
    started(shop).write({"shop/cart.py": GOOD_CART})
    journal = shop.root / ".git/keep-coding/state.db"
    without_the_log = journal.read_bytes()
    passes(shop)
    journal.write_bytes(without_the_log)
    (complaint,) = complaints(shop)
    follow_advice(shop, complaint["hint"])
    assert (state(shop), shop.git("rev-list", "--count", "HEAD"), complaints(shop)) == (
        ("COMPLETED", 0),
        "2",
        [],
    )


def test_a_stale_write_ahead_log_does_not_follow_the_journal_into_its_successor(shop):
    journal = started(shop).root / ".git/keep-coding/state.db"
    with closing(sqlite3.connect(journal)) as holding_the_log_open:
        holding_the_log_open.execute("SELECT 1 FROM events").fetchall()
        shop.ok("decide", "Cents", "--rationale", "Floats lose them")
        stale = Path(f"{journal}-wal").read_bytes()
    shop.write({"shop/cart.py": GOOD_CART})
    passes(shop)
    Path(f"{journal}-wal").write_bytes(stale)
    follow_advice(shop, complaints(shop)[0]["hint"])
    shop.ok("adopt", "--yes")
    assert (state(shop), complaints(shop)) == (("COMPLETED", 0), [])


def test_damage_inside_a_value_of_the_index_changes_no_answer(shop):
    before = shop.ok("impact", "shop/cart.py")
    assert "check.py" in before["files"]
    index = shop.root / ".git/keep-coding/index.db"
    whole = index.read_bytes()
    index.write_bytes(whole.replace(b"cart", b"card"))
    assert index.read_bytes() != whole
    assert shop.ok("impact", "shop/cart.py") == before


def test_doctor_finds_a_damaged_page_of_memory_that_no_search_has_met_yet(shop):
    shop.ok("memory", "remember", "Prices are in cents.")
    memory = shop.root / ".git/keep-coding/memory.db"
    with closing(sqlite3.connect(memory)) as connection:
        [(page,)] = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'vectors_by_id'")
    with memory.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xa5" * 4096)
    shop.ok("memory", "search", "cents")
    assert [(each["name"], "move it away" in each["hint"]) for each in complaints(shop)] == [("memory", True)]
    memory.unlink()
    shop.ok("memory", "remember", "Prices are in cents.")
