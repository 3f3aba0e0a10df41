"""An approval lasts, and `keep-coding.toml` holds every job to the team's rules."""

import json
from pathlib import Path

import pytest

from tests.clones import clone_of, do_phase
from tests.projects import (
    GOOD_CART,
    checkpoint,
    committed,
    gate,
    passes,
    phase,
    plan,
    planned,
    refusals,
    started,
    state,
)
from tests.support import Repo

RULES = "keep-coding.toml"
LINT = "python -S lint.py"
API = {"shop/api.py": "VERSION = 1\n"}


def waits_for(result):
    assert gate(result, "approvals")["outcome"] == "waiting", result.text
    return [path for _, path in refusals(result, "approvals")]


def errors_of(repo, *options):
    reply = repo.cli("verify", "--json", *options).json
    findings = [*reply["findings"], *(each for report in reply["checkpoints"] for each in report["findings"])]
    return [(each["code"], each.get("path")) for each in findings if each["severity"] == "error"]


@pytest.fixture
def approved(shop):
    started(shop, phase("api", requiresApproval=True), phase("cart"))
    shop.write(API)
    assert waits_for(checkpoint(shop)) == [None]
    shop.ok("approve", "api", "--yes")
    return shop


def test_approving_commits_the_tree_that_passed_and_runs_nothing(shop, tmp_path):
    runs = tmp_path / "runs"
    shop.commit({"count.py": f"open({str(runs)!r}, 'a').write('x')\n"})
    started(shop, phase("api", requiresApproval=True, acceptanceCommands=["python -S count.py"]))
    shop.write(API)
    checkpoint(shop)
    before = runs.read_text()
    shop.write({"shop/api.py": "VERSION = 2\n"})
    assert shop.ok("approve", "api", "--yes")["commit"] == shop.git("rev-parse", "HEAD")
    assert (runs.read_text(), state(shop, "api")) == (before, ("COMPLETED", 0))
    assert (shop.git("show", "HEAD:shop/api.py"), shop.read("shop/api.py")) == (
        "VERSION = 1",
        "VERSION = 2\n",
    )
    assert checkpoint(shop).code == 1
    shop.write(API)
    assert passes(shop)["commit"] == shop.git("rev-parse", "HEAD")
    assert shop.ok("verify")["passed"]


def test_an_approval_after_the_branch_has_moved_needs_a_checkpoint(shop):
    started(shop, phase("api", requiresApproval=True))
    shop.write(API)
    checkpoint(shop)
    shop.commit()
    assert shop.ok("approve", "api", "--yes")["commit"] is None
    passes(shop)


def test_a_later_phase_needs_approval_for_an_approved_file_and_a_note_sends_it_back(approved):
    approved.ok("start")
    approved.write({"shop/api.py": None, "shop/cart.py": GOOD_CART})
    assert waits_for(checkpoint(approved)) == ["shop/api.py"]
    assert "Keep the API" in approved.ok("reject", "cart", "--note", "Keep the API", "--yes")["nextStep"]
    assert state(approved) == ("IN_PROGRESS", 0)
    approved.ok("unblock", "cart", "--yes")
    asked = approved.ok("request", "--question", "Which currency?")["id"]
    approved.ok("approve", asked, "--note", "Euros", "--yes")
    assert "Euros" in approved.ok("status")["nextStep"]
    approved.write(API)
    passes(approved)
    assert committed(approved) == ["shop/cart.py"]


def test_an_approved_file_that_was_changed_outside_any_phase_holds_up_completion(approved):
    approved.commit({"shop/api.py": "VERSION = 2\n"})
    do_phase(approved, {"shop/cart.py": GOOD_CART})
    assert waits_for(approved.cli("complete", "--json")) == ["shop/api.py"]
    assert approved.ok("approve", "complete", "--yes")["commit"]
    assert approved.ok("status")["status"] == "COMPLETED"
    approved.commit({"README.md": "# A shop\n"})
    assert approved.ok("complete")["passed"]


def test_the_rules_hold_as_they_were_when_the_project_began(shop, tmp_path):
    rules = f'protected = ["shop/api.py"]\nchecks = ["{LINT}"]\napprovePlan = true\n'
    shop.commit({RULES: rules, "lint.py": "assert 'count' in open('shop/cart.py').read()\n"})
    shop.git("switch", "-qc", "job")
    shop.ok("init", stdin="Extend the cart")
    shop.commit({RULES: ""})
    held = shop.cli("plan", "save", "-", "--json", stdin=json.dumps(plan(phase(allowedScope=["**"]))))
    assert (held.code, shop.cli("start").code) == (1, 1)
    assert "may change `**`; needs approval for `shop/api.py`" in held.json["grants"][0]
    shop.ok("approve", "plan", "--yes")
    shop.ok("start")
    shop.write({**API, RULES: rules + "\n"})
    assert waits_for(checkpoint(shop)) == [RULES, "shop/api.py"]
    shop.ok("approve", "cart", "--yes")
    assert LINT in shop.cli("complete").out
    do_phase(shop, {"shop/cart.py": GOOD_CART}, "--reopen")
    shop.ok("complete")
    assert errors_of(shop, "--replay", "--since", "main") == []

    clone = clone_of(shop, tmp_path / "clone")
    clone.commit({"shop/api.py": "VERSION = 2\n"})
    assert ("rules-not-met", "shop/api.py") in errors_of(clone, "--replay", "--since", "origin/main")


def test_verify_refuses_a_job_that_removed_the_rules_before_it_began(shop):
    shop.commit({RULES: f'protected = ["shop/api.py"]\nchecks = ["{LINT}"]\n', "lint.py": ""})
    shop.git("switch", "-qc", "job")
    shop.commit({RULES: None})
    started(shop).write(API)
    passes(shop)
    shop.ok("complete")
    found = errors_of(shop, "--since", "main")
    assert errors_of(shop) == found
    assert [code for code, _ in found] == ["rules-not-met"] * 3
    assert {RULES, "shop/api.py"} < {path for _, path in found}


@pytest.mark.parametrize("default", ["refs/heads/trunk", "refs/remotes/origin/master"])
def test_the_rules_of_the_default_branch_apply_whatever_its_name(shop, default):
    shop.commit({RULES: 'protected = ["shop/api.py"]\n'})
    shop.git("remote", "add", "origin", "../elsewhere")
    shop.git("update-ref", default, "HEAD")
    shop.git("branch", "-m", "job")
    shop.commit({RULES: None})
    started(shop).write(API)
    passes(shop)
    assert {path for _, path in errors_of(shop)} == {RULES, "shop/api.py"}


def test_a_plain_commit_to_a_protected_file_fails_the_replay(shop):
    shop.commit({RULES: 'protected = ["README.md"]\n'})
    started(shop).write(API)
    passes(shop)
    shop.commit({"README.md": "# Mine\n"})
    assert ("rules-not-met", "README.md") in errors_of(shop, "--replay")
    assert waits_for(shop.cli("complete", "--json")) == ["README.md"]
    shop.ok("approve", "complete", "--yes")
    assert errors_of(shop, "--replay") == []


def test_a_bad_rules_file_is_named_and_nothing_passes(shop):
    shop.commit({RULES: 'protcted = ["shop/**"]\n'})
    assert "protcted" in shop.ok("init", stdin="Extend the cart")["nextStep"]
    started(shop).write(API)
    refused = checkpoint(shop)
    assert (gate(refused, "approvals")["outcome"], refused.json["commit"]) == ("error", None)
    assert "protcted: Unknown key" in refused.json["error"]["message"]
    assert state(shop) == ("IN_PROGRESS", 0)


def test_approving_lands_a_parallel_phase(shop):
    specs = (
        phase(name, allowedScope=[f"{name}/**"], parallelSafe=True, requiresApproval=True)
        for name in ("aa", "bb")
    )
    for each in planned(shop, *specs).ok("parallel")["worktrees"]:
        worktree = Repo(Path(each["path"]))
        worktree.write({f"{each['phase']}/new.py": "A = 1\n"})
        assert waits_for(checkpoint(worktree)) == [None]
    assert shop.ok("approve", "aa", "--yes")["commit"]
    assert (shop.read("aa/new.py"), shop.git("status", "--porcelain")) == ("A = 1\n", "")
    assert shop.ok("approve", "bb", "--yes")["commit"] is None  # the two were never tested together
