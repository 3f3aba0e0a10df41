import shutil
import subprocess
from pathlib import Path

import pytest

from tests.projects import checkpoint, claims, passes, phase, planned, refusals, state
from tests.support import Repo


def side_by_side(name, **fields):
    return phase(name, **{"allowedScope": [f"{name}/**"], "parallelSafe": True, **fields})


def worktrees(repo, *names):
    return {each["phase"]: Repo(Path(each["path"])) for each in repo.ok("parallel", *names)["worktrees"]}


@pytest.fixture
def pair(shop):
    shop.commit({".gitignore": "*.secret\n", "aa/lines.txt": "1\n2\n3\n4\n5\n"})
    return worktrees(planned(shop, side_by_side("aa"), side_by_side("bb")))


def test_both_land_on_the_branch_and_their_worktrees_go(shop, pair):
    assert shop.git("status", "--porcelain") == ""
    pair["aa"].commit({"aa/new.py": "A = 1\n"})
    pair["bb"].write({"bb/new.py": "B = 1\n"})
    for name, worktree in pair.items():
        assert (
            worktree.cli(
                "claims",
                "capture",
                "--subject",
                name,
                "--predicate",
                "is",
                "--object",
                "fine",
                "--",
                "python",
                "-V",
            ).code
            == 0
        )
    assert str(shop.root) in passes(pair["aa"])["nextStep"]
    passes(shop, "bb")
    assert (shop.read("aa/new.py"), shop.read("bb/new.py")) == ("A = 1\n", "B = 1\n")
    assert (shop.git("status", "--porcelain"), shop.git("worktree", "list").count("\n")) == ("", 0)
    assert [each["object"] for each in claims(shop)].count("fine") == 2
    assert shop.cli("claims", "doctor").code == 0
    assert shop.ok("complete")["passed"]


def test_phases_that_pass_alone_and_fail_together_do_not_both_complete(shop):
    shop.commit(
        {"alone.py": "import os\nassert not (os.path.exists('aa/port') and os.path.exists('bb/port'))\n"}
    )
    pair = worktrees(
        planned(shop, side_by_side("aa", acceptanceCommands=["python -S alone.py"]), side_by_side("bb"))
    )
    for name, worktree in pair.items():
        worktree.write({f"{name}/port": "80"})
        worktree.ok("checkpoint", "--dry-run")
    passes(pair["aa"])
    assert refusals(checkpoint(pair["bb"]), "acceptance") == [("command-failed", None)]
    assert (pair["bb"].read("bb/port"), (shop.root / "bb").exists()) == ("80", False)


def test_a_conflict_leaves_both_sides_intact_and_can_be_resolved(shop, pair):
    tip = shop.commit({"aa/lines.txt": "theirs\n2\n3\n4\n5\n"})
    pair["aa"].commit({"aa/lines.txt": "ours\n2\n3\n4\n5\n"})
    assert refusals(checkpoint(pair["aa"]), "git") == [("merge-conflict", None)]
    assert (shop.git("rev-parse", "HEAD"), state(shop, "aa")) == (tip, ("IN_PROGRESS", 0))

    pair["aa"].git("merge", "main", check=False)
    pair["aa"].commit({"aa/lines.txt": "both\n2\n3\n4\n5\n"})
    shop.commit({"aa/lines.txt": "theirs\n2\n3\n4\nlater\n"})
    passes(pair["aa"])
    assert shop.read("aa/lines.txt") == "both\n2\n3\n4\nlater\n"


def test_landing_never_overwrites_an_uncommitted_edit(shop, pair):
    shop.write({"aa/lines.txt": "mine\n"})
    pair["aa"].write({"aa/lines.txt": "the agent's\n"})
    assert refusals(checkpoint(pair["aa"]), "git") == [("uncommitted-edits", None)]
    assert shop.read("aa/lines.txt") == "mine\n"


def test_a_worktree_with_unsaved_work_is_kept_and_doctor_names_it(shop, pair):
    pair["aa"].write({"aa/new.py": "A = 1\n", "aa/notes.secret": "not in any commit"})
    assert "was kept" in passes(pair["aa"])["nextStep"]
    assert pair["aa"].read("aa/notes.secret") == "not in any commit"
    assert f"{pair['aa'].root} was kept" in shop.cli("doctor").out


def test_abandoning_removes_only_the_worktrees_with_nothing_in_them(shop, pair):
    pair["aa"].write({"aa/new.py": "A = 1\n"})
    shop.ok("abandon", "--yes")
    assert (pair["aa"].root.exists(), pair["bb"].root.exists()) == (True, False)


def test_parallel_again_mends_a_moved_repository_and_a_deleted_worktree(shop, pair, tmp_path):
    pair["aa"].write({"aa/new.py": "A = 1\n"})
    shutil.rmtree(pair["bb"].root)
    moved = Repo(shop.root.rename(tmp_path / "moved"))
    assert checkpoint(moved, "bb").json["error"]["code"] == "worktree-missing"
    assert "is no longer at" in moved.cli("doctor").out
    mended = worktrees(moved)
    assert passes(mended["aa"])["changedFiles"] == ["aa/new.py"]
    assert mended["bb"].ok("status")["activePhase"] == "bb"


def test_a_phase_does_not_land_on_another_branch(shop, pair):
    shop.git("switch", "-c", "elsewhere")
    pair["aa"].write({"aa/new.py": "A = 1\n"})
    assert checkpoint(pair["aa"]).json["error"]["code"] == "branch-switched"


def test_the_commands_import_the_worktrees_code_and_not_an_editable_install_of_the_main_one(shop):
    shop.commit(
        {
            ".gitignore": ".venv/\n",
            "src/lib/__init__.py": "VALUE = 1\n",
            "t/check.py": "import lib\nassert lib.VALUE == 2\n",
        }
    )
    subprocess.run(["python", "-m", "venv", "--without-pip", shop.root / ".venv"], check=True)
    (next(shop.root.glob(".venv/lib/*/site-packages")) / "lib.pth").write_text(f"{shop.root / 'src'}\n")
    (worktree,) = worktrees(
        planned(shop, side_by_side("src", acceptanceCommands=["python t/check.py"])), "src"
    ).values()
    worktree.write({"src/lib/__init__.py": "VALUE = 2\n"})
    passes(worktree)
    assert (worktree.root.exists(), (shop.root / ".venv/pyvenv.cfg").exists()) == (False, True)


@pytest.mark.parametrize(
    ("second", "names", "code"),
    [
        (side_by_side("bb", allowedScope=["**/*.py"]), ["aa", "bb"], "scopes-overlap"),
        (side_by_side("bb", allowedScope=["AA/x.py"]), [], "nothing-to-run-in-parallel"),
        (side_by_side("bb", parallelSafe=False), ["aa", "bb"], "not-parallel-safe"),
        (side_by_side("bb", dependencies=["aa"]), ["aa", "bb"], "wrong-phase-status"),
    ],
)
def test_phases_that_cannot_run_together_are_refused(shop, second, names, code):
    assert (
        planned(shop, side_by_side("aa"), second).cli("parallel", *names, "--json").json["error"]["code"]
        == code
    )
    assert state(shop, "aa") == ("READY", 0)


@pytest.mark.slow
def test_eight_phases_land_at_once_with_nothing_lost(shop):
    names = [f"p{number}" for number in range(8)]
    landings = []
    for name, worktree in worktrees(planned(shop, *map(side_by_side, names))).items():
        worktree.write({f"{name}/work.txt": name})
        command = [Repo.PROGRAM, "checkpoint", name, "-m", name]
        landings.append(
            subprocess.Popen(command, cwd=worktree.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        )
    outputs = [each.communicate()[0] for each in landings]
    assert [each.returncode for each in landings] == [0] * 8, outputs
    assert [shop.read(f"{name}/work.txt") for name in names] == names
    assert (shop.git("rev-list", "--count", "HEAD"), shop.git("status", "--porcelain")) == ("9", "")
    assert shop.ok("complete")["passed"]
    assert shop.ok("verify")["passed"]


@pytest.mark.parametrize(
    ("mine", "theirs"), [("aa/notes/mine.md", "aa/notes"), ("aa/notes", "aa/notes/new.md")]
)
def test_landing_never_replaces_a_folder_with_a_file_or_the_reverse(shop, pair, mine, theirs):
    shop.write({mine: "mine"})
    pair["aa"].write({theirs: "the agent's"})
    assert refusals(checkpoint(pair["aa"]), "git") == [("uncommitted-edits", None)]
    assert shop.read(mine) == "mine"


@pytest.mark.parametrize(
    ("unsaved", "kept"), [({}, False), ({".env": "edited"}, True), ({"data/new": ""}, True)]
)
def test_work_in_borrowed_ignored_files_keeps_the_worktree(shop, unsaved, kept):
    shop.commit({".gitignore": ".env\ndata/\n"})
    shop.write({".env": "mine", "data/db.csv": "mine"})
    (worktree,) = worktrees(planned(shop, side_by_side("aa")), "aa").values()
    worktree.write({"aa/new.py": "A = 1\n"} | unsaved)
    passes(worktree)
    assert (worktree.root.exists(), shop.read("data/db.csv")) == (kept, "mine")
