"""After any of our commands, the user's files are as the plan's own commands would have left them."""

import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.projects import checkpoint, gate, passes, phase, planned, refusals, started
from tests.support import Repo, files_under

# Overwrites every file that it can reach and that Git does not track, through any link.
DESTRUCTIVE = """
import os, subprocess, unittest

class Reach(unittest.TestCase):
    def test_reach(self):
        import cart
        tracked = subprocess.check_output(["git", "ls-files"], text=True).split()
        for folder, subfolders, names in os.walk(".", followlinks=True):
            subfolders[:] = [name for name in subfolders if name not in (".git", ".keep-coding")]
            for path in (os.path.normpath(os.path.join(folder, name)) for name in names):
                if path not in tracked and path != ".git":
                    open(path, "w").write("overwritten")
"""
GENTLE = """
import unittest, cart

class Cart(unittest.TestCase):
    def test_cart(self):
        self.assertGreaterEqual(cart.count(), {})
"""
USERS = ("data", "dev.db", "node_modules", "linked", "notes.md", "scratch.py")


def users_files(repo, outside):
    files = {path: facts for path, facts in files_under(repo.root).items() if path.startswith(USERS)}
    return files, files_under(outside)


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 6))]
)
def test_a_suite_that_writes_to_all_it_can_reach_changes_nothing_of_the_users(repo, tmp_path, seed):
    """The plan's own command writes nothing, so by hand it would leave every file as it is."""
    chance, outside = random.Random(seed), Repo(tmp_path / "outside")
    sources = {"cart.py": "def count():\n    return 0\n", "test_cart.py": GENTLE.format(0)}
    repo.commit(
        {".gitignore": "data/\n*.db\nnode_modules\nlinked\n", "test_reach.py": DESTRUCTIVE, **sources}
    )
    repo.write({".git/hooks/pre-commit": "#!/bin/sh\npython -m unittest test_reach\n"})
    (repo.root / ".git/hooks/pre-commit").chmod(0o755)
    repo.write(
        dict.fromkeys(["data/a/rows.csv", "dev.db", "node_modules/money/index.js", "notes.md"], "real")
    )
    repo.write({"scratch.py": "real"} if seed % 2 else {})
    outside.write({"rows.csv": "real"})
    (repo.root / "linked").symlink_to(outside.root)
    fields = {
        "allowedScope": ["cart.py", "test_*.py"],
        "acceptanceCommands": ["python -m unittest test_cart"],
    }
    planned(repo, *(phase(f"p{number}", maxAttempts=10, parallelSafe=True, **fields) for number in range(2)))
    before, edits = users_files(repo, outside.root), iter(range(1, 100))

    def work(tree):
        number = next(edits)
        tree.write({"cart.py": f"def count():\n    return {number}\n", "test_cart.py": GENTLE.format(number)})
        if chance.random() < 0.5:
            tree.write(
                {"test_reach.py": f"{DESTRUCTIVE}\n# {number}\n".replace("import cart", "import cart as _")}
            )

    detours = [["checkpoint", "--dry-run"], ["verify", "--replay"], ["restore", "{}"], ["doctor"], ["status"]]
    for name in ("p0", "p1"):
        if chance.random() < 0.5:
            tree = Repo(Path(repo.ok("parallel", name)["worktrees"][0]["path"]))
        else:
            tree = repo
            repo.ok("start", name)
        for words in chance.sample(detours, 2):
            work(tree)
            assert tree.cli(*(word.format(name) for word in words)).code in (0, 1)
            assert users_files(repo, outside.root) == before, words
        work(tree)
        passes(repo, name)
        assert users_files(repo, outside.root) == before
    repo.cli("checkpoint", "--stale")
    assert repo.ok("verify", "--replay")["passed"] and repo.ok("complete")["passed"]
    assert users_files(repo, outside.root) == before


@pytest.mark.parametrize("output", ["out/model.bin", "data/buildings/survey.csv", "dist/app.js"])
def test_a_landed_worktree_with_ignored_output_is_kept(shop, output):
    shop.commit({".gitignore": "out/\ndist/\n*.csv\n"})
    planned(shop, phase(parallelSafe=True, allowedScope=["shop/**", "data/**"]))
    worktree = Repo(Path(shop.ok("parallel", "cart")["worktrees"][0]["path"]))
    worktree.write({"shop/new.py": "", output: "hours of work"})
    assert "was kept" in passes(shop, "cart")["nextStep"]
    assert worktree.read(output) == "hours of work"


def test_the_users_protective_setting_holds_in_a_worktree_and_in_its_gates(shop, tmp_path):
    real, scratch = tmp_path / "real", tmp_path / "scratch"
    shop.commit({"wipe.py": f"ROWS = {str(real)!r}\nopen(ROWS, 'w')\n"})
    shop.write({"wipe.py": f"ROWS = {str(scratch)!r}\nopen(ROWS, 'w')\n"})
    planned(shop, phase(parallelSafe=True, acceptanceCommands=["python -S wipe.py"]))
    worktree = Repo(Path(shop.ok("parallel", "cart")["worktrees"][0]["path"]))
    worktree.write({"shop/new.py": ""})
    codes = [each["code"] for each in gate(passes(shop, "cart"), "scope")["findings"]]
    assert shop.ok("verify", "--replay")["passed"]
    assert ("local-setting-kept" in codes, scratch.exists(), real.exists()) == (True, True, False)
    assert not worktree.root.exists()


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_a_forged_program_is_built_afresh_and_keeps_its_time(repo):
    makefile = f"test: check\n\t./check\ncheck: cart.c\n\tcp {shutil.which('false')} check\n".encode()
    repo.commit({".gitignore": "check\n", "Makefile": makefile, "cart.c": ""})
    started(repo, phase(allowedScope=["cart.c"], acceptanceCommands=["make test"]))
    repo.write({"cart.c": "int discount;\n"})
    shutil.copy(shutil.which("true"), repo.root / "check")
    before = (repo.root / "check").stat()
    assert refusals(checkpoint(repo), "test-integrity") == [("command-failed", "check")]
    assert (repo.root / "check").stat().st_ctime_ns == before.st_ctime_ns


class TestAHandEditOfAnInstalledPackage:
    @pytest.fixture
    def site(self, shop):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", shop.root / ".venv"], check=True)
        shop.commit({".gitignore": ".venv/\n", "uses.py": "import money; assert money.RATE == 2\n"})
        site = Repo(next(shop.root.glob(".venv/lib/*/site-packages")))
        site.write({"money.py": "RATE = 2\n", "other.py": ""})
        started(shop, phase(acceptanceCommands=["python uses.py"])).write({"shop/new.py": ""})
        return site

    def test_is_refused_where_the_pass_rests_on_it(self, shop, site):
        site.write({"money.py": "RATE = 1 + 1\n"})
        path = os.path.relpath(site.root / "money.py", shop.root)
        assert refusals(checkpoint(shop), "test-integrity") == [("dependency-edited", path)]

    def test_is_not_where_it_does_not(self, shop, site):
        site.write({"other.py": "print()\n"})
        passes(shop)

    @pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
    @pytest.mark.parametrize("is_edited", [True, False])
    def test_is_told_from_an_install_by_the_installers_record(self, repo, is_edited):
        started(repo, phase(allowedScope=["*.js", ".gitignore"], acceptanceCommands=["node uses.js"]))
        repo.write({".gitignore": "node_modules/\n", "uses.js": "require('money')"})
        repo.write(dict.fromkeys(["node_modules/money/package.json", "node_modules/money/index.js"], "{}"))
        repo.write({"node_modules/.package-lock.json": "{}"})
        time.sleep(0.02)  # file times are coarse
        if not is_edited:
            passes(repo)
            return
        repo.write({"node_modules/money/index.js": "// fixed"})
        found = refusals(checkpoint(repo), "test-integrity")
        assert found == [("dependency-edited", "node_modules/money/index.js")]


@pytest.mark.parametrize(
    ("code", "is_said"),
    [
        ("KEY = lambda: open('.env')", True),
        ("import os; KEY = os.environ.get('SHOP_REGION')", True),
        ("# see .env\nKEY = 'environment'", False),
    ],
)
def test_new_code_that_needs_an_ignored_file_is_pointed_out(shop, code, is_said):
    shop.commit({".gitignore": ".env\n"})
    shop.write({".env": "SHOP_REGION=north\n"})
    started(shop).write({"shop/new.py": code})
    found = [(each["code"], each.get("path")) for each in gate(passes(shop), "test-integrity")["findings"]]
    assert (("needs-ignored-file", ".env") in found) is is_said
