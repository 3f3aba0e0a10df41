"""A disk that is really full, and folders that are really read-only."""

import itertools
import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from keepcoding.briefing import reader
from keepcoding.store import schema
from keepcoding.system.resources import bundled
from tests.faults import (
    Disk,
    complaints,
    mounted_read_only,
    spawn_unprivileged,
    with_own_mounts,
    without_write_permission,
)
from tests.projects import FILES, GOOD_CART, checkpoint, passes, phase, plan, planned, started, state
from tests.support import Repo

FREE_SPACE = "Free some disk space, then try again."
CHECKPOINT = ["checkpoint", "cart", "-m", "Do the work"]
LONG = "# Long enough for a write of it to fail half way.\n" * 600
WORK = {"shop/cart.py": GOOD_CART + LONG, "shop/tax.py": LONG}


def before_init(repo):
    return ["init"], "Extend the cart"


def before_plan(repo):
    repo.ok("init", stdin="Extend the cart")
    return ["plan", "save", "-"], json.dumps(plan())


def before_start(repo):
    planned(repo)
    return ["start"], ""


def before_checkpoint(repo):
    started(repo).write(WORK)
    return CHECKPOINT, ""


def before_parallel(repo):
    repo.write({".git/info/exclude": ".env\n", ".env": LONG})
    planned(repo, phase(parallelSafe=True))
    return ["parallel", "cart"], ""


def before_landing(repo):
    (worktree,) = planned(repo, phase(parallelSafe=True)).ok("parallel", "cart")["worktrees"]
    Repo(Path(worktree["path"])).write(WORK)
    return CHECKPOINT, ""


def before_restore(repo):
    repo.write({"shop/mine.py": LONG})
    started(repo).write({"shop/mine.py": "", "shop/cart.py": ""})
    return ["restore", "cart"], ""


def before_claim(repo):
    repo.ok("init", stdin="Extend the cart")
    return [
        "claims",
        "infer",
        "--subject",
        "cart",
        "--predicate",
        "is",
        "--object",
        "fine",
        "--basis",
        "seen",
    ], ""


def before_remembering(repo):
    repo.ok("memory", "remember", "Prices are in cents.")
    return ["memory", "remember", "The cart is a list."], ""


def before_install(repo):
    return ["install", "claude"], ""


def picture(repo):
    """All that a person would look at."""
    status = repo.cli("status", "--json").json
    names = repo.git("ls-files", "-z", "--cached", "--others", "--", ":!.keep-coding").split("\0")[:-1]
    return {
        "phases": [(each["status"], each["attempts"]) for each in status.get("phases", [])],
        "files": {name: (repo.root / name).read_bytes() for name in names},
        "git status": repo.git("status", "--porcelain"),
        "commits": repo.git("log", "--format=%s"),
        "worktrees": len(repo.git("worktree", "list").splitlines()),
    }


def shop_on(disk):
    repo = Repo.create(disk.folder / "repo")
    repo.commit(FILES)
    repo.write({"README.md": "staged\n"})
    repo.git("add", "README.md")
    return repo


@pytest.mark.parametrize(
    ("prepare", "step"),
    [
        (before_init, 27),
        (before_plan, 12),
        (before_start, 11),
        (before_restore, 6),
        (before_claim, 3),
        (before_remembering, 7),
        (before_install, 2),
        pytest.param(before_parallel, 7, marks=pytest.mark.slow),
        pytest.param(before_checkpoint, 13, marks=pytest.mark.slow),
        pytest.param(before_landing, 7, marks=pytest.mark.slow),
    ],
)
@with_own_mounts
def test_wherever_the_disk_fills_the_same_command_later_gets_the_same_result(tmp_path, prepare, step):
    disk = Disk(tmp_path / "disk")
    repo = shop_on(disk)
    arguments, stdin = prepare(repo)
    shutil.copytree(repo.root, tmp_path / "before", symlinks=True)
    repo.ok(*arguments, stdin=stdin)
    expected = picture(repo)

    for pages in itertools.count(0, step):
        shutil.rmtree(repo.root)
        shutil.copytree(tmp_path / "before", repo.root, symlinks=True)
        with disk.with_room_for(pages):
            result = repo.cli(*arguments, "--json", stdin=stdin)
        if result.code:
            error = result.json["error"]
            assert (result.code, error["hint"]) == (4, FREE_SPACE), result.text
            committed = repo.git("rev-list", "--count", "HEAD") == "2"
            assert committed == ("is committed as" in error["message"]), result.text
            if not committed:
                repo.ok(*arguments, stdin=stdin)
        assert picture(repo) == expected, f"with room for {pages} pages"
        if not result.code:
            break
    assert pages > 0
    assert complaints(repo) == []


@with_own_mounts
def test_a_migration_that_fills_the_disk_leaves_the_journal_whole(tmp_path, monkeypatch):
    disk = Disk(tmp_path / "disk")
    repo = started(shop_on(disk))
    before, released = repo.ok("log"), reader.SCHEMA_REVISION
    scripts = shutil.copytree(bundled("migrations"), tmp_path / "migrations")
    (scripts / "versions/next.py").write_text(
        f"from alembic import op\nrevision, down_revision = 'next', '{released}'\n"
        "def upgrade():\n    op.execute('CREATE TABLE later AS SELECT zeroblob(100000)')\n"
    )
    monkeypatch.setattr(schema, "bundled", lambda _: scripts)
    monkeypatch.setattr(reader, "SCHEMA_REVISION", "next")
    for pages in itertools.count(0, 9):
        with disk.with_room_for(pages):
            result = repo.cli("log", "--json")
        if not result.code:
            break
        assert (result.code, result.json["error"]["hint"]) == (4, FREE_SPACE), result.text
    assert (pages > 0, result.json) == (True, before)
    with closing(sqlite3.connect(repo.root / ".git/keep-coding/state.db.before-next")) as backup:
        assert (reader.revision(backup), *backup.execute("PRAGMA integrity_check")) == (released, ("ok",))
    assert "from before a migration" in repo.cli("doctor").out


@with_own_mounts
def test_doctor_names_a_full_disk(tmp_path):
    disk = Disk(tmp_path / "disk")
    repo = started(shop_on(disk))
    with disk.with_room_for(0):
        result = repo.spawn("doctor", "--json")
    assert (result.code, result.json["nextStep"]) == (4, FREE_SPACE)
    assert str(repo.root) in next(each for each in result.json["checks"] if each["name"] == "disk")["message"]


@with_own_mounts
def test_a_command_that_fails_for_a_full_temp_folder_costs_no_attempt(shop, tmp_path):
    disk = Disk(tmp_path / "temp")
    os.environ["TMPDIR"], tempfile.tempdir = str(disk.folder), None
    shop.commit({"check.py": "import tempfile\n\ntempfile.TemporaryFile().write(bytes(500_000))\n"})
    started(shop).write({"shop/cart.py": GOOD_CART})
    for pages in (2, 60):
        with disk.with_room_for(pages):
            result = checkpoint(shop)
        assert (result.code, result.json["error"]["hint"]) == (4, FREE_SPACE), result.text
        assert state(shop) == ("IN_PROGRESS", 0)
    passes(shop)
    assert os.listdir(disk.folder) == ["filler"]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("command", ["status", "log"])
def test_a_reply_that_cannot_be_written_is_an_error_and_no_traceback(shop, command):
    planned(shop)
    with open("/dev/full", "w") as full:
        finished = subprocess.run(
            [Repo.PROGRAM, command], cwd=shop.root, stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert finished.returncode == 4
    assert "No space left on device" in finished.stderr
    assert "Traceback" not in finished.stderr and "Exception" not in finished.stderr


@pytest.mark.parametrize("folder", [".", ".git", ".git/keep-coding", ".git/objects", ".git/refs"])
@with_own_mounts
def test_on_a_read_only_mount_reading_goes_on_and_a_checkpoint_changes_nothing(shop, folder):
    started(shop).write({"shop/cart.py": GOOD_CART})
    before = picture(shop)
    with mounted_read_only(shop.root / folder, but=shop.root / ".git" if folder == "." else None):
        result = checkpoint(shop)
        assert (result.code, "sandbox" in result.json["error"]["hint"]) == (4, True), result.text
        assert picture(shop) == before
    passes(shop)
    assert complaints(shop) == []


@with_own_mounts
def test_a_read_only_home_and_cache_hold_nothing_up(shop, isolated_home):
    os.environ["XDG_CACHE_HOME"] = str(isolated_home / ".cache")
    started(shop, playbookOptIn=True).write({"shop/cart.py": GOOD_CART})
    shop.ok("failure", "Floats lose cents")
    with mounted_read_only(isolated_home):
        for arguments in (CHECKPOINT, ["complete"]):
            result = shop.spawn(*arguments)
            assert result.code == 0, result.text


def test_without_permission_reading_goes_on_and_a_write_says_why(shop):
    started(shop).write({"shop/cart.py": GOOD_CART})
    with without_write_permission(shop.root):
        assert spawn_unprivileged(shop, "log").code == 0
        assert "Nothing can be written from here" in spawn_unprivileged(shop, "doctor").out
        result = spawn_unprivileged(shop, *CHECKPOINT)
    assert (result.code, "permissions" in result.err) == (4, True), result.text
    assert spawn_unprivileged(shop, *CHECKPOINT).code == 0


def test_installing_without_permission_changes_no_file(shop):
    shop.commit({".claude/settings.json": "{}"})
    with without_write_permission(shop.root / ".claude"):
        result = spawn_unprivileged(shop, "install", "claude", "--yes")
    assert (result.code, "cannot be written from here" in result.err) == (4, True), result.text
    assert shop.git("status", "--porcelain") == ""
