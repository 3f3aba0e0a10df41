"""Jobs as a team meets them: in a diff, beside other branches, and after a review."""

import json
import shutil

from tests.clones import clone_of, do_phase
from tests.projects import CHECK, GOOD_CART, amend, checkpoint, committed, passes, phase, plan, started, state


def job(repo, name, **fields):
    repo.git("switch", "-qc", name, "main")
    started(repo, phase(name, **fields), goal=f"Add the module {name}")
    repo.write({f"shop/{name}.py": "VALUE = 1\n"})
    passes(repo)
    return repo.ok("complete")


def footprint(repo, since):
    rows = [
        row.split("\t") for row in repo.git("diff", "--numstat", since, "--", ".keep-coding").splitlines()
    ]
    sizes = (len((repo.root / path).read_bytes()) for _, _, path in rows)
    return len(rows), sum(int(added) for added, _, _ in rows), sum(sizes)


def move_main(repo, files):
    branch = repo.git("branch", "--show-current")
    repo.git("switch", "-q", "main")
    repo.commit(files)
    repo.git("switch", "-q", branch)


def test_a_job_commits_little_however_large_the_project_and_its_suite_are(shop):
    many = "".join(
        f"    def test_{number}(self): self.assertEqual(total([{number}]), {number})\n"
        for number in range(150)
    )
    suite = "python -m unittest discover -s tests -t ."
    files = {f"folder{number}/file.txt": "" for number in range(80)} | {
        "package.json": "{}",
        "biome.json": "{}",
    }
    header = "import unittest\nfrom shop.cart import total\nclass T(unittest.TestCase):\n"
    start = shop.commit(files | {"tests/__init__.py": "", "tests/test_cart.py": header + many})
    started(shop, phase(acceptanceCommands=[suite, CHECK]), selectiveTests={"fullSuiteCommands": [suite]})
    shop.write(
        {"shop/cart.py": "def total(prices):\n    return sum(prices, 0)\n", "shop/tax.py": "RATE = 20\n"}
    )
    passes(shop)
    done = shop.ok("complete")["commit"]
    files, lines, size = footprint(shop, start)
    assert (files <= 8, lines <= 120, size <= 6000) == (True, True, True), (files, lines, size)
    attributes = shop.git("check-attr", "linguist-generated", *shop.git("ls-files", ".keep-coding").split())
    assert all(("/receipts/" in line) == line.endswith(": set") for line in attributes.splitlines())

    assert amend(shop, addPhases=[phase("ship")]).code == 0
    shop.ok("start")
    shop.ok("decide", "Ship by weight", "--rationale", "The carrier does")
    shop.write({"shop/ship.py": "FEE = 5\n"})
    passes(shop)
    shop.git("rm", "-q", "--cached", *shop.git("ls-files", "*/plan-v2-*").split())
    files, lines, _ = footprint(shop, done)
    assert (files, lines <= 40) == (2, True), lines
    assert "Ship by weight" in [claim["object"] for claim in shop.ok("claims", "query", "ship")["claims"]]


def test_two_jobs_are_rebased_reviewed_and_squashed_in_a_plain_clone(shop, tmp_path):
    for name in ("tax", "ship"):
        job(shop, name)
        about = ("--subject", "shop", "--predicate", f"has_{name}")
        assert shop.cli("claims", "capture", *about, "--", *CHECK.split()).code == 0
        shop.commit(message="Record a claim")
    move_main(shop, {"README.md": "# A shop\n"})
    for name in ("tax", "ship"):
        shop.git("switch", "-q", name)
        before = shop.spawn("status", "--json").json["phases"][0]["commit"]
        shop.git("rebase", "-q", "main")
        assert (
            before
            != shop.spawn("status", "--json").json["phases"][0]["commit"]
            == shop.git("rev-parse", "HEAD~2")
        )
        assert shop.cli("verify").code == 1
        again = shop.ok("complete")["commit"]
        assert shop.ok("complete")["commit"] == again == shop.git("rev-parse", "HEAD")
        assert [each["findings"] for each in shop.ok("verify")["checkpoints"]] == [[], [], []]
        do_phase(shop, {f"shop/{name}.py": "VALUE = 2\n"}, "--reopen")
        assert shop.ok("status")["status"] == "READY_TO_COMPLETE"
        shop.ok("complete")
        description = shop.cli("pr-description").out
        assert "**Complete.**" in description and "| Do the work; Do the work |" in description

    forge = clone_of(shop, tmp_path / "forge", "--branch", "main")
    for name in ("tax", "ship"):
        forge.git("merge", "--squash", f"origin/{name}")
        forge.commit(message=name)
    verified = forge.ok("verify", "--replay")
    (warning,) = [each["message"] for report in verified["checkpoints"] for each in report["findings"]]
    assert (verified["unverified"], "taken as a whole" in warning) == ([], True)
    assert forge.ok("claims", "doctor")["healthy"]
    assert [len(forge.ok("claims", "query", name)["claims"]) for name in ("tax", "ship", "shop")] == [1, 1, 2]
    shop.git("switch", "-q", "main")
    shop.git("pull", "-q", forge.root, "main")
    for repo in (forge, shop):
        status = repo.spawn("status", "--json").json
        assert (status["status"], status["goal"]) == ("COMPLETED", "Add the module ship")
        assert status["phases"][0]["commit"] == forge.git("rev-parse", "HEAD")

    forge.ok("adopt", "--yes")
    assert forge.ok("status")["status"] == "COMPLETED"
    forge.ok("claims", "init", "--at-root")
    forge.commit(message="Move the graph")
    assert len(json.loads(forge.read("graph/runs.json"))) == 12
    assert forge.ok("claims", "doctor")["healthy"]
    assert forge.ok("verify", "--replay")["passed"]


def test_a_merge_from_main_that_breaks_a_phase_is_not_complete(shop):
    job(shop, "tax", allowedScope=["**"])
    move_main(shop, {"shop/cart.py": "def total(prices):\n    return 0\n"})
    shop.git("merge", "-q", "--no-edit", "main")
    assert shop.cli("complete").code == 1
    assert shop.ok("status")["status"] != "COMPLETED"


def test_a_refused_reopening_leaves_the_project_complete(shop):
    job(shop, "tax")
    assert shop.cli("start", "typo", "--reopen").code == 1
    assert amend(shop, supersedePhaseIds=["typo"]).code == 1
    assert "--reopen" in shop.cli("start", "tax").err
    assert shop.ok("status")["status"] == "COMPLETED"


def test_commits_have_the_summary_as_subject_and_drafts_stay_out_of_the_way(shop):
    shop.write({"prompt.md": "Extend the cart", "plan.json": json.dumps(plan()), "notes/spec.md": "Mine"})
    shop.ok("init", "--prompt", "prompt.md")
    shop.ok("plan", "save", "plan.json")
    shop.ok("start")
    shop.write(
        {
            "amendment.json": json.dumps(
                {"reason": "Say more", "contractPatch": {"nonGoals": ["Tax"]}}
            ).replace("Say more", "Say what is left out")
        }
    )
    shop.ok("plan", "amend", "amendment.json")
    shop.write({"shop/cart.py": GOOD_CART})
    shop.ok("checkpoint", "-m", "feat(cart): count the items\n\nWhy.\n\nRefs: SHOP-1")
    shop.ok("complete")
    assert shop.git("log", "-2", "--format=%s").split("\n") == [
        "chore: record the final checks",
        "feat(cart): count the items",
    ]
    trailers = shop.git("log", "-1", "--format=%(trailers)", "HEAD^").split("\n")
    assert trailers == [
        "Refs: SHOP-1",
        "Keep-Coding-Phase: cart",
        f"Keep-Coding-Project: {shop.ok('status')['projectId']}",
    ]
    assert shop.git("status", "--porcelain") == "?? notes/"
    assert (shop.root / "plan.json").exists()


def test_a_checkpoint_re_verifies_the_phases_that_it_reaches(shop):
    shop.commit({"check_tax.py": "from shop.tax import RATE\n\nassert RATE == 20, 'wrong rate'\n"})
    started(shop, phase("tax", acceptanceCommands=["python -S check_tax.py"]), phase("ship"))
    shop.write({"shop/tax.py": "RATE = 20\n"})
    passes(shop)
    shop.ok("start")
    shop.write({"shop/tax.py": "RATE = 5\n"})
    shutil.rmtree(shop.root / "shop/__pycache__", ignore_errors=True)
    refused = checkpoint(shop)
    assert (refused.code, "The earlier phase `tax` must still pass" in refused.out) == (1, True)
    shop.write({"shop/tax.py": "RATE = 20\nFEE = 5\n"})
    assert passes(shop)["reverified"] == ["tax"]
    assert state(shop, "tax") == ("COMPLETED", 0)
    head = shop.git("rev-parse", "HEAD")
    assert shop.ok("checkpoint", "--stale")["passed"]
    assert shop.ok("checkpoint", "tax")["passed"]
    assert (shop.git("rev-parse", "HEAD"), committed(shop)) == (head, ["shop/tax.py"])
    shop.write({"shop/tax.py": "RATE = 20\nFEE = 6\n"})
    assert shop.cli("checkpoint", "tax").code == 1
