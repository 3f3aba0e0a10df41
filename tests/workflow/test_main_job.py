import json
import re
import subprocess
from hashlib import sha256

import pytest

from tests.projects import (
    BROKEN_CART,
    CHECK,
    GOOD_CART,
    checkpoint,
    claims,
    committed,
    gate,
    passes,
    phase,
    plan,
    planned,
    receipts,
    refusals,
    started,
    state,
)


def test_a_request_goes_through_a_refusal_and_two_phases_to_completion(shop):
    started(shop, phase(), phase("tax", dependencies=["cart"]))
    assert [each["status"] for each in shop.ok("status")["phases"]] == ["IN_PROGRESS", "PENDING"]

    shop.write({"shop/cart.py": BROKEN_CART})
    refused = checkpoint(shop)
    assert refusals(refused, "acceptance") == [("command-failed", None)]
    assert "the total is wrong" in gate(refused, "acceptance")["findings"][0]["excerpt"]
    assert (state(shop), shop.ok("status")["activePhase"]) == (("FAILED", 1), "cart")

    shop.write({"shop/cart.py": GOOD_CART})
    first = passes(shop)
    assert first["commit"] == shop.git("rev-parse", "HEAD")
    assert committed(shop) == ["shop/cart.py"]
    assert shop.git("log", "-1", "--format=%s") == "Do the work"
    assert shop.cli("complete", "--json").json["error"]["code"] == "phases-open"

    assert shop.ok("start")["phase"] == "tax"
    shop.write({"shop/tax.py": "RATE = 20\n"})
    passes(shop)
    assert shop.ok("complete")["status"] == "COMPLETED"
    assert [each["kind"] for each in receipts(shop)] == ["checkpoint", "checkpoint", "completion"]
    assert shop.git("status", "--porcelain") == ""
    assert shop.git("for-each-ref", "refs/keep-coding") == ""
    assert shop.git("rev-list", "--count", "HEAD") == "4"
    assert shop.cli("claims", "doctor").code == 0
    assert "checkpoint_refused" in [each["type"] for each in shop.ok("log")["events"]]


def test_the_commit_holds_the_claims_the_evidence_and_the_plan(shop):
    started(shop)
    shop.ok("decide", "Count with len", "--rationale", "It is constant time", "--alternative", "a loop")
    shop.write({"shop/cart.py": GOOD_CART})
    reply = passes(shop)

    command, decision = claims(shop)
    assert command["source"]["command"] == CHECK
    assert reply["codeTree"] in command["object"]
    assert decision["source"] == {"kind": "inference", "basis": "It is constant time Rejected: a loop."}
    (receipt,) = receipts(shop)
    evidence = shop.git("show", f"HEAD:.keep-coding/graph/claim-parts/{receipt['runId']}.json")
    assert sha256(b"fine\n").hexdigest()[:12] in evidence and "fine" not in evidence
    assert (
        json.loads(shop.git("show", f"HEAD:{receipt['plan']['path']}"))["plan"]["phases"][0]["id"] == "cart"
    )
    assert shop.git("ls-tree", "--name-only", reply["codeTree"]).split() == ["README.md", "check.py", "shop"]


def test_a_dry_run_commits_nothing_and_costs_nothing(shop):
    head = started(shop).git("rev-parse", "HEAD")
    shop.write({"shop/cart.py": BROKEN_CART})
    assert shop.cli("checkpoint", "--dry-run").code == 1
    shop.write({"shop/cart.py": GOOD_CART})
    reply = shop.ok("checkpoint", "--dry-run")
    assert (reply["passed"], reply["commit"]) == (True, None)
    assert (state(shop), shop.git("rev-parse", "HEAD")) == (("IN_PROGRESS", 0), head)


def test_the_last_attempt_blocks_until_the_operator_unblocks(shop):
    started(shop, phase(maxAttempts=2)).write({"shop/cart.py": BROKEN_CART})
    checkpoint(shop)
    second = checkpoint(shop)
    assert gate(second, "acceptance")["findings"][0]["excerpt"].startswith(
        "[the same as in the last attempt]"
    )
    assert (state(shop), shop.ok("status")["status"]) == (("BLOCKED", 2), "BLOCKED")

    shop.write({"shop/cart.py": GOOD_CART})
    assert checkpoint(shop).json["error"]["code"] == "phase-blocked"
    assert shop.cli("start", "cart").code == 1
    assert shop.cli("unblock", "cart").code == 2
    shop.ok("unblock", "cart", "--yes")
    assert passes(shop)["changedFiles"] == ["shop/cart.py"]


def test_a_blocked_phase_lets_another_run_and_later_resumes(shop):
    started(shop, phase(), phase("tax")).write({"shop/cart.py": GOOD_CART})
    shop.ok("block", "--reason", "It needs a key")
    assert "It needs a key" in shop.cli("status").out
    assert shop.ok("start", "tax")["leftOut"] == ["shop/cart.py"]
    assert shop.ok("unblock", "cart", "--yes")["status"] == "READY"
    assert checkpoint(shop, "cart").json["error"]["code"] == "phase-in-progress"
    shop.write({"shop/tax.py": "RATE = 20\n"})
    assert passes(shop)["changedFiles"] == ["shop/tax.py"]
    assert passes(shop, "cart")["changedFiles"] == ["shop/cart.py"]


def test_init_again_changes_nothing_and_a_finished_project_makes_way(shop):
    first = shop.ok("init", stdin="Extend the cart")
    again = shop.ok("init", stdin="Something else")
    assert (again["projectId"], again["created"], shop.ok("status")["sequence"]) == (
        first["projectId"],
        False,
        1,
    )
    shop.ok("abandon", "--yes")
    assert shop.cli("decide", "x", "--rationale", "y", "--json").json["error"]["code"] == "project-finished"
    assert shop.ok("init", stdin="Something else")["projectId"] != first["projectId"]
    assert [each["type"] for each in shop.ok("log", "--all")["events"]] == [
        "project_initialised",
        "project_abandoned",
        "project_initialised",
    ]


def test_the_starter_plan_has_the_repositorys_test_command_and_is_valid(shop):
    shop.commit({"tests/test_cart.py": "def test_nothing():\n    assert 1\n"})
    shown = shop.cli("init", stdin="# Count\n\nAdd a count").out
    starter = json.loads(shown[shown.index("{") : shown.rindex("}") + 1])
    assert starter["phases"][0]["acceptanceCommands"] == ["python -m pytest -q"]
    assert shop.ok("plan", "save", "-", stdin=json.dumps(starter))["applied"]


@pytest.mark.parametrize(("source", "scope"), [("src/a.c", ["src/**", "Makefile"]), ("src/a.py", ["src/**"])])
def test_the_starter_plan_lets_a_new_c_file_be_added_to_the_build(repo, source, scope):
    repo.commit({source: "", "Makefile": "all:\n"})
    shown = repo.cli("init", stdin="Add a count").out
    assert json.loads(shown[shown.index("{") : shown.rindex("}") + 1])["phases"][0]["allowedScope"] == scope


def test_prompt_and_plan_files_are_neither_blamed_nor_committed(shop):
    shop.write({"job.txt": "Extend the cart", "shop/steps.json": json.dumps(plan())})
    shop.ok("init", "--prompt", "job.txt")
    shop.ok("plan", "save", "shop/steps.json")
    assert shop.ok("start")["leftOut"] == []
    shop.write({"shop/cart.py": GOOD_CART, "shop/steps.json": "{}", "amendment.yaml": "reason: later"})
    passes(shop)
    assert committed(shop) == ["shop/cart.py"]


def test_a_project_stays_on_its_branch_until_it_is_asked_to_follow(shop):
    started(shop).git("switch", "-c", "feature")
    status = shop.ok("status")
    assert (status["status"], [each["branch"] for each in status["otherProjects"]]) == (
        "NO_PROJECT",
        ["main"],
    )
    assert "keep-coding follow" in checkpoint(shop).json["error"]["hint"]
    assert shop.cli("follow", "nonesuch").code == 1

    shop.ok("follow")
    shop.write({"shop/cart.py": GOOD_CART})
    assert passes(shop)["commit"] == shop.git("rev-parse", "feature") != shop.git("rev-parse", "main")
    assert shop.cli("follow", "--json").json["error"]["code"] == "branch-has-project"
    shop.git("switch", "main")
    assert shop.cli("follow", "--json").json["error"]["code"] == "not-cut-from-project"
    shop.ok("init", stdin="A second job")
    assert "feature" in shop.cli("status").out


def test_complete_runs_every_phases_commands_on_the_final_tree(shop):
    started(shop).write({"shop/cart.py": GOOD_CART})
    passes(shop)
    shop.commit({"shop/cart.py": BROKEN_CART})
    shop.write({"shop/cart.py": GOOD_CART})  # an uncommitted mend is not the final tree
    assert refusals(shop.cli("complete", "--json"), "acceptance") == [("command-failed", None)]
    assert shop.ok("status")["status"] == "READY_TO_COMPLETE"

    assert shop.cli("start", "cart").code == 1
    shop.ok("start", "cart", "--reopen", "--include", "shop/cart.py")
    passes(shop)
    assert shop.ok("complete")["passed"]


def test_complete_runs_the_full_suite_in_place_of_the_phases_commands(shop):
    suite = "python -S -B check.py"
    started(shop, selectiveTests={"fullSuiteCommands": [suite]}).write({"shop/cart.py": GOOD_CART})
    passes(shop)
    shop.ok("complete")
    assert [each["command"] for each in receipts(shop)[-1]["commands"]] == [suite]


def test_the_agent_can_block_when_only_completion_is_left(shop):
    started(shop).write({"shop/cart.py": GOOD_CART})
    passes(shop)
    assert shop.ok("block", "--reason", "The suite needs a database")["phase"] == "cart"
    assert shop.ok("unblock", "cart", "--yes")["status"] == "REVERIFY_REQUIRED"


def test_a_checkpoint_that_was_reset_away_no_longer_counts(shop):
    started(shop).write({"shop/cart.py": GOOD_CART})
    passes(shop)
    shop.git("reset", "--hard", "HEAD~1")
    assert "no longer on main" in shop.cli("doctor").out
    assert shop.cli("complete", "--json").json["error"]["code"] == "phases-open"
    assert state(shop) == ("READY", 0)


def test_pausing_holds_the_work(shop):
    started(shop).ok("pause", "--yes")
    assert checkpoint(shop).json["error"]["code"] == "project-paused"
    assert not shop.ok("unpause", "--yes")["paused"]


def test_failures_that_differ_only_in_numbers_are_counted_together(shop):
    started(shop).ok("failure", "Timed out after 30 s in /tmp/a/b")
    assert shop.ok("failure", "timed out after 31.5 s in /tmp/c/d")["count"] == 2
    assert shop.ok("failure", "Floats lose cents")["count"] == 1
    assert "(2 times)" in shop.ok("context")["context"]


@pytest.mark.parametrize(
    ("arguments", "code", "exit_code"),
    [
        (["start", "crat"], "unknown-phase", 1),
        (["start", "tax"], "dependencies-open", 1),
        (["checkpoint", "-m", "x"], "no-active-phase", 1),
        (["checkpoint", "cart", "-m", "x"], "wrong-phase-status", 1),
        (["start", "--include", "nothing.py"], "nothing-to-include", 1),
        (["unblock", "cart", "--yes"], "wrong-phase-status", 1),
        (["approve", "cart", "--yes"], "nothing-to-answer", 1),
        (["waive", "cart", "--reason", "x", "--yes"], "nothing-to-waive", 1),
        (["request", "--scope", "../up", "--reason", "x"], "invalid-scope", 1),
        (["request", "--reason", "x"], "usage", 2),
        (["usage", "--tokens", "-5"], "invalid-input", 1),
        (["usage", "--cost-usd", "nan"], "invalid-input", 1),
        (["usage"], "invalid-input", 1),
        (["decide", " ", "--rationale", "x"], "invalid-input", 1),
        (["plan", "show", "--version", "9"], "unknown-version", 1),
        (["plan", "save", "missing.json"], "unreadable-file", 3),
        (["poll", "soon"], "usage", 2),
        (["restore", "cart"], "no-baseline", 1),
        (["abandon"], "confirmation-needed", 2),
    ],
)
def test_bad_input_is_refused_by_name_and_changes_nothing(shop, arguments, code, exit_code):
    before = planned(shop, phase(), phase("tax", dependencies=["cart"])).ok("status")
    result = shop.cli(*arguments, "--json")
    assert (result.json["error"]["code"], result.code) == (code, exit_code)
    assert result.json["error"]["hint"]
    assert shop.ok("status") == before


def test_an_empty_prompt_begins_nothing(shop):
    assert shop.cli("init", "--json", stdin=" \n").json["error"]["code"] == "empty-prompt"
    assert shop.cli("status").code == 3
    assert not (shop.root / ".git/keep-coding").exists()


def test_a_missing_program_costs_no_attempt(shop):
    started(shop, phase(acceptanceCommands=["./absent-checker"])).write({"shop/cart.py": GOOD_CART})
    result = checkpoint(shop)
    assert (result.code, gate(result, "acceptance")["outcome"]) == (3, "error")
    assert state(shop) == ("IN_PROGRESS", 0)


@pytest.mark.parametrize(
    ("script", "timeout", "code"),
    [
        ("import time; time.sleep(600)", 300, "command-timeout"),
        ("import os\nwhile True: os.write(1, b'x' * 999 + b'\\n')", 120_000, "command-output-limit"),
    ],
)
def test_a_command_that_hangs_or_floods_is_stopped(shop, script, timeout, code):
    shop.commit({"check.py": script})
    started(shop, phase(timeoutMs=timeout)).write({"shop/cart.py": GOOD_CART})
    result = checkpoint(shop)
    assert refusals(result, "acceptance") == [(code, None)]
    assert len(result.out) < 20_000


def test_every_reply_for_people_ends_with_the_next_step(shop):
    shop.write({"plan.json": json.dumps(plan(budget={"maxTokens": 900}))})
    steps = [
        *(
            ["init"],
            ["plan", "save", "plan.json"],
            ["plan", "show"],
            ["start"],
            ["status"],
            ["log"],
            ["doctor"],
        ),
        *(
            ["decide", "a", "--rationale", "b"],
            ["failure", "c"],
            ["usage", "--tokens", "5"],
            ["restore", "cart"],
        ),
        *(["request", "--question", "Why?"], ["approve", "cart", "--yes"], ["checkpoint", "--dry-run"]),
        *(["block", "--reason", "d"], ["unblock", "cart", "--yes"], ["checkpoint", "-m", "e"], ["complete"]),
    ]
    for arguments in steps:
        if arguments == ["checkpoint", "-m", "e"]:
            shop.write({"shop/cart.py": GOOD_CART})
        assert re.match(r"Next: \S", shop.cli(*arguments, stdin="Extend the cart").out.splitlines()[-1]), (
            arguments
        )
    assert shop.ok("status")["status"] == "COMPLETED"


@pytest.mark.slow
def test_two_processes_recording_fifty_decisions_each_store_a_hundred(shop):
    started(shop)
    script = (
        "import sys; from keepcoding.__main__ import run\n"
        "sys.exit(max(run(['decide', f'{sys.argv[1]} {n}', '--rationale', 'why']) for n in range(50)))"
    )
    writers = [
        subprocess.Popen(["python", "-c", script, name], cwd=shop.root, stdout=subprocess.DEVNULL)
        for name in "ab"
    ]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert len({each["title"] for each in shop.ok("log", "--type", "decision_recorded")["events"]}) == 100
