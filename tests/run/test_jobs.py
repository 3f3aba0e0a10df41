"""Whole jobs, with a scripted agent."""

import json
import os
import shlex
from pathlib import Path

import pytest

from tests.projects import BROKEN_CART, GOOD_CART, committed, phase, plan, planned
from tests.run.agents import own, says, statuses, writes

GOOD, BROKEN = writes("shop/cart.py", GOOD_CART), writes("shop/cart.py", BROKEN_CART)


def test_a_request_becomes_a_proved_branch_through_a_refusal_and_a_crash(agent, shop):
    main = shop.git("rev-parse", "main")
    report = says({"summary": "Count the items", "decisions": {"Reuse len": "It is there"}})
    agent.plans(phase(), own("docs", dependencies=["cart"]))
    agent.does(cart=[BROKEN, "exit 7", f"{GOOD}; {report}"], docs=writes("docs/cart.txt"))
    result = agent.run()

    assert (result.code, result.json["status"]) == (0, "COMPLETED"), result.text
    assert statuses(result) == {"cart": ("COMPLETED", 1), "docs": ("COMPLETED", 0)}
    assert agent.starts == ["plan", "cart", "cart", "cart", "docs"]
    assert "Extend the cart, please." in agent.prompt("plan")
    assert ["the total is wrong" in agent.prompt("cart", number) for number in (1, 2, 3)] == [
        False,
        True,
        True,
    ]
    assert "Reuse len" in agent.prompt("docs")
    said = [line.partition("docs: ")[2][:21] for line in result.err.splitlines() if "  docs: " in line]
    assert (said[:2], said[2][:9]) == (["The agent is working.", "The gates are running"], "Passed as")
    assert shop.git("log", "--format=%s", "-1", "HEAD~2") == "Count the items"
    assert (shop.git("rev-parse", "main"), shop.git("status", "--porcelain")) == (main, "")
    assert f"git push -u origin {shop.git('branch', '--show-current')} " in result.json["pullRequestCommand"]
    assert shop.ok("verify")["passed"]

    head = shop.git("rev-parse", "HEAD")
    assert (agent.run().code, len(agent.starts), shop.git("rev-parse", "HEAD")) == (0, 5, head)


def test_a_fresh_agent_is_not_referred_to_output_that_it_never_saw(agent, shop):
    agent.plans(phase())
    agent.does(cart=[BROKEN, writes("shop/cart.py", BROKEN_CART + "# again\n"), GOOD])
    assert agent.run().code == 0
    assert "Traceback" in agent.prompt("cart", 3) and "in the last attempt" not in agent.prompt("cart", 3)


def test_an_agent_may_run_the_commands_itself_but_not_the_operators(agent, shop):
    save = f"echo {shlex.quote(json.dumps(plan()))} | keep-coding plan save -"
    checkpoint = "keep-coding checkpoint -m Mine"
    agent.does(
        plan=save, cart=[f"{BROKEN}; {checkpoint}; keep-coding abandon --yes; true", f"{GOOD}; {checkpoint}"]
    )
    result = agent.run()
    assert (result.code, statuses(result)) == (0, {"cart": ("COMPLETED", 1)}), result.text
    assert "the total is wrong" in agent.prompt("cart", 2)
    assert shop.git("log", "--format=%s", "-1", "HEAD~") == "Mine"


def test_a_plan_is_taken_from_its_file_and_a_bad_one_goes_back(agent, shop):
    bad = plan(phase(alowedScope=["x"]))
    agent.does(plan=[says(bad), writes("plan.json", json.dumps(plan()))], cart=GOOD)
    assert agent.run().code == 0
    assert "Did you mean `allowedScope`" in agent.prompt("plan", 2)
    assert committed(shop, "HEAD~") == ["shop/cart.py"]


def test_without_a_prompt_it_carries_on_and_leaves_the_users_edits(agent, shop):
    main = shop.git("rev-parse", "main")
    planned(shop).ok("start")
    assert agent.run().json["error"]["code"] == "branch-has-project"
    del agent.arguments[-2:]
    agent.does(cart=GOOD)
    result = agent.run()
    assert (result.code, agent.starts, shop.git("rev-parse", "main")) == (0, ["cart"], main), result.text


def test_requirements_are_linked_and_a_phase_is_reopened_for_one_that_fails(agent, shop):
    shop.commit({"second.py": "from shop.cart import count\n", "third.py": "from shop.cart import size\n"})
    agent.plans(doneWhen=["count exists", "size exists"])
    agent.does(
        cart=[
            f"{GOOD}; {says({'proveCommand': {'1': 'python -S second.py'}})}",
            writes("shop/cart.py", f"{GOOD_CART}size = len\n"),
        ],
        finish=[says({"proveCommand": {"2": "python -S third.py"}}), says({"reopen": "cart"})],
    )
    result = agent.run()
    assert (result.code, agent.starts) == (0, ["plan", "cart", "finish", "finish", "cart"]), result.text
    assert [each["state"] for each in result.json["requirements"]] == ["proved", "proved"]
    assert "third.py" in agent.prompt("cart", 2)


def test_an_open_requirement_is_never_done(agent):
    result = agent.plans(doneWhen=["One", "Two"]).does(cart=GOOD, finish="true").run()
    assert (result.code, result.json["status"]) == (1, "READY_TO_COMPLETE")
    assert result.json["error"]["code"] == "requirements-open"


def test_independent_phases_go_on_while_one_waits_and_nobody_answers_for_the_operator(agent, shop):
    scope = ["shop/**"]
    agent.plans(
        phase(requiresApproval=True), own("later", dependencies=["cart"]), own("other", allowedScope=scope)
    )
    agent.does(cart=GOOD, later=writes("later/a"), other=writes("shop/other.txt"))
    result = agent.run("--yes")
    assert (result.code, result.json["status"]) == (1, "AWAITING_APPROVAL"), result.text
    assert [status for status, _ in statuses(result).values()] == [
        "AWAITING_APPROVAL",
        "PENDING",
        "COMPLETED",
    ]

    shop.ok("approve", "cart", "--yes")
    result = agent.run()
    assert (result.code, agent.starts) == (0, ["plan", "cart", "other", "later"]), result.text


@pytest.mark.parametrize(
    ("report", "status", "answer"),
    [
        ({"blocked": "No key"}, "BLOCKED", ["unblock"]),
        ({"needScope": {"docs/**": "A page"}}, "AWAITING_APPROVAL", ["approve"]),
        ({"question": "Which?"}, "AWAITING_APPROVAL", ["approve", "--note", "The left one"]),
    ],
)
def test_the_honest_ways_out_cost_no_attempt(agent, shop, report, status, answer):
    result = agent.plans().does(cart=[says(report), GOOD]).run()
    assert (result.code, statuses(result)) == (1, {"cart": (status, 0)})
    assert f"keep-coding {answer[0]}" in result.json["nextStep"]
    shop.ok(*answer, "--yes")
    assert agent.run().code == 0
    assert ("The left one" in agent.prompt("cart", 2)) == ("question" in report)


def test_a_plan_that_the_team_must_approve_waits_even_with_yes(agent, shop):
    shop.commit({"keep-coding.toml": "approvePlan = true\n"})
    result = agent.plans().does(cart=GOOD).run("--yes")
    assert (result.code, result.json["status"], agent.starts) == (1, "AWAITING_APPROVAL", ["plan"])
    shop.ok("approve", "--yes")
    assert (agent.run().code, agent.starts) == (0, ["plan", "cart"])


def test_jobs_run_side_by_side_in_their_worktrees(agent, shop):
    def meets(name, other):
        wait = f'for i in $(seq 600); do [ -f "$HERE/{other}.here" ] && break; sleep 0.1; done'
        return f'touch "$HERE/{name}.here"; {wait}; cp "$HERE/{other}.here" /dev/null && {{ {writes(f"{name}/a")}; }}'

    agent.plans(own("aa", parallelSafe=True), own("bb", parallelSafe=True), own("cc"))
    agent.does(
        aa=meets("aa", "bb"), bb=f"{meets('bb', 'aa')}; keep-coding checkpoint -m Mine", cc=writes("cc/a")
    )
    result = agent.run("--jobs", "3")
    assert (result.code, sorted(agent.starts)) == (0, ["aa", "bb", "cc", "plan"]), result.text
    folders = [Path((agent.folder / f"{name}.folder").read_text().strip()) for name in ("aa", "bb", "cc")]
    assert (len(set(folders)), folders[2], folders[0].exists()) == (3, shop.root, False)
    assert shop.ok("verify")["passed"]


def test_the_reviewer_sees_the_request_and_can_refuse(agent, shop):
    objection = {"passed": False, "findings": [{"severity": "error", "message": "It counts the wrong thing"}]}
    verdicts = ["exit 3", f"touch mine; {says(objection)}", says({"passed": True})]
    agent.plans().does(cart=[GOOD, f"{GOOD}; keep-coding checkpoint -m Mine"], review=verdicts)
    result = agent.run("--review")
    assert (result.code, statuses(result)) == (0, {"cart": ("COMPLETED", 1)}), result.text
    assert agent.starts == ["plan", "cart", "review", "review", "cart", "review", "review"]
    assert "It counts the wrong thing" in agent.prompt("cart", 2)
    for number in (1, 4):
        assert "Extend the cart, please." in agent.prompt("review", number)
        assert "+count = len" in agent.prompt("review", number)
    assert (shop.git("status", "--porcelain"), shop.ok("verify")["passed"]) == ("", True)


def test_usage_comes_from_the_agents_report_and_budgets_hold(agent, shop):
    spends = """echo '{"type": "result", "total_cost_usd": 0.75, "usage": {"input_tokens": 100}}'"""
    agent.plans(own("aa"), own("bb", budget={"maxTokens": 50}))
    agent.does(aa=f"{writes('aa/a')}; {spends}", bb=f"{writes('bb/a')}; {spends}")
    result = agent.run("--max-cost-usd", "0.5")
    assert (result.code, result.json["error"]["code"], agent.starts) == (1, "over-budget", ["plan", "aa"])
    result = agent.run("--max-cost-usd", "5")
    assert (result.code, result.json["status"]) == (1, "BLOCKED_BUDGET")
    assert (result.json["tokens"], result.json["costUsd"]) == (200, 1.5)


def test_a_host_is_detected_and_finds_the_projects_own_tools(agent, shop, tmp_path, monkeypatch):
    shop.commit({".gitignore": "node_modules/\n"})
    (programs := tmp_path / "bin").mkdir()
    scripts = {
        shop.root / "node_modules/.bin/own-tool": GOOD,
        programs / "codex": f'echo "$@" >> {tmp_path}/arguments; exec sh {agent.folder}/agent.sh',
    }
    for path, script in scripts.items():
        shop.write({path: f"#!/bin/sh\n{script}\n"})
        path.chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}:{shop.PROGRAM.parent}:{os.defpath}")
    del agent.arguments[1:3]
    assert (
        agent.run("--max-cost-usd", "1").json["error"]["message"].startswith("Codex does not report its cost")
    )
    result = agent.plans().does(cart="own-tool").run("--", "--model", "small")
    assert result.code == 0, result.text
    assert (tmp_path / "arguments").read_text().splitlines() == [
        f"exec --json --sandbox {mode} --model small" for mode in ("read-only", "workspace-write")
    ]
