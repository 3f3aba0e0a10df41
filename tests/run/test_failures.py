"""Agents that fail, and runs that are killed."""

import contextlib
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from keepcoding.briefing.run_state import read_agents
from tests.projects import GOOD_CART, phase, plan
from tests.run.agents import says, statuses, wait_for, writes
from tests.running import put_on_path

GOOD = writes("shop/cart.py", GOOD_CART)


@pytest.mark.parametrize(
    ("options", "exit_code", "code"),
    [
        ([], 3, "no-host"),
        (["--host", "codex"], 3, "missing-program"),
        (["--host", "cursor"], 2, "unknown-host"),
        (["--agent", "no-such-agent"], 3, "missing-program"),
        (["--agent", "git | git"], 2, "usage"),
        (["--agent", ""], 2, "usage"),
        (["--agent", "git", "--host", "codex"], 2, "usage"),
        (["--agent", "git", "--max-time", "soon"], 2, "usage"),
        (["--agent", "git", "--max-cost-usd", "nan"], 2, "usage"),
        (["--agent", "git"], 3, "no-project"),
        (["--agent", "git", "--prompt", "-"], 1, "empty-prompt"),
    ],
)
def test_bad_input_changes_nothing(shop, tmp_path, monkeypatch, options, exit_code, code):
    (tmp_path / "git").symlink_to(subprocess.check_output(["which", "git"], text=True).strip())
    monkeypatch.setenv("PATH", str(tmp_path))
    result = shop.cli("run", "--json", *options)
    assert (result.code, result.json["error"]["code"]) == (exit_code, code)
    assert shop.git("branch", "--format=%(refname:short)") == "main"


def test_the_host_that_the_repository_uses_is_chosen_from_any_folder(shop, tmp_path, monkeypatch):
    for program in ("claude", "codex"):
        put_on_path(monkeypatch, tmp_path / "bin", program, "exit 1")
    shop.write({".codex/config.toml": ""})
    refusal = shop.cli("run", "-C", "shop", "--max-cost-usd", 1).text
    assert "Codex does not report its cost" in refusal


def test_an_agent_that_only_echoes_its_prompt_writes_no_plan(agent):
    result = agent.does(plan='cat "$HERE/plan.$number.prompt" "$HERE/plan.1.prompt" || true').run()
    assert (result.code, result.json["status"], result.json["error"]["code"]) == (1, "PLANNING", "no-plan")
    assert agent.starts == ["plan"] * 3


def test_an_agent_that_does_nothing_is_blocked(agent):
    result = agent.plans().does(cart="true").run()
    assert (result.code, result.json["status"]) == (1, "BLOCKED"), result.text
    assert "The agent changed nothing." in result.err


@pytest.mark.parametrize(
    ("script", "option", "exit_code", "cause", "starts"),
    [
        ("echo Segmentation fault >&2; kill -9 $$", "--idle-time", 4, "exited 137: Segmentation fault", 4),
        ("echo 'Not logged in · Please run /login'; exit 1", "--idle-time", 3, "Not logged in", 1),
        ("yes", "--jobs", 4, "printed more than 32 MB", 4),
        ("while :; do echo Thinking; sleep 0.05; done", "--idle-time", 4, "was stuck", 4),
        ("sleep 600", "--max-time", 1, "--max-time", 1),
    ],
)
def test_a_failing_agent_stops_the_run_and_loses_nothing(
    agent, shop, script, option, exit_code, cause, starts
):
    agent.plans().does(cart=f"{GOOD}; echo 'Not logged in'; exit 1").run()
    agent.does(cart=script)
    result = agent.run(option, {"--jobs": "1", "--idle-time": "0.9s", "--max-time": "3s"}[option])
    assert (result.code, statuses(result)) == (exit_code, {"cart": ("IN_PROGRESS", 0)}), result.text
    assert cause in result.json["error"]["message"]
    assert (agent.starts.count("cart") - 1, shop.read("shop/cart.py")) == (starts, GOOD_CART)


def test_a_limit_is_waited_out_until_its_reset_time(agent):
    limited = 'date +%s > "$HERE/hit"; echo "Usage limit reached. Try again in 1 second." >&2; exit 1'
    result = (
        agent.plans()
        .does(cart=[*["echo 429; exit 1"] * 4, limited, f'date +%s > "$HERE/back"; {GOOD}'])
        .run()
    )
    assert (result.code, statuses(result)) == (0, {"cart": ("COMPLETED", 0)}), result.text
    assert int((agent.folder / "back").read_text()) > int((agent.folder / "hit").read_text())


def test_secrets_are_masked_in_the_log_and_on_the_screen(agent, shop):
    shop.commit({".gitignore": ".env\n"})
    shop.write({".env": "DATABASE_PASSWORD=plum-orchard-lantern\n"})
    halves = "printf 'It is plum-orch'; sleep 0.7; echo ard-lantern"
    result = agent.plans().does(cart=[f"{halves}; exit 1", GOOD]).run()
    logs = "".join(each.read_text() for each in Path(result.json["logDirectory"]).glob("*.log"))
    assert ("It is [masked]" in logs, "It is [masked]" in result.err) == (True, True)
    assert "plum-orch" not in logs + result.text


def is_running(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_leaves_no_agent_and_resumes(agent, shop, ending):
    lingers = f'trap "" TERM INT; {GOOD}; setsid sleep 600 & echo $$ $! > "$HERE/pids"; echo Busy; sleep 600'
    agent.plans().does(cart=[lingers, "true"])
    state = shop.root / ".git/keep-coding"
    with agent.spawn() as first:
        try:
            wait_for(
                lambda: (
                    [(each.phase, each.latest_output) for each in read_agents(state)] == [("cart", "Busy")]
                )
            )
            second = agent.run()
        finally:
            first.send_signal(ending)
        output = first.communicate()[0]
    assert (second.code, second.json["error"]["code"]) == (4, "run-in-progress")
    assert (first.returncode, "Traceback" in output) == (130 if ending == signal.SIGINT else -9, False)
    pids = (agent.folder / "pids").read_text().split()
    wait_for(lambda: not any(map(is_running, pids)), 20)
    assert read_agents(state) == []
    result = agent.run()
    assert (result.code, statuses(result)) == (0, {"cart": ("COMPLETED", 0)}), result.text


def on_a_terminal(agent, typed):
    ours, theirs = pty.openpty()
    command = [agent.repo.PROGRAM, *agent.arguments]
    with subprocess.Popen(
        command, cwd=agent.repo.root, stdin=theirs, stdout=theirs, stderr=theirs
    ) as process:
        os.close(theirs)
        os.write(ours, typed.encode())
        shown = b""
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return process.returncode, shown.decode()


def test_on_a_terminal_the_user_rejects_edits_and_accepts_the_plan(agent, shop, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("VISUAL", "sed -i s/Extend/Enlarge/")
    shop.commit({"keep-coding.toml": "approvePlan = true\n"})
    agent.does(plan=[says(plan(phase("first"))), says(plan())], cart=f"echo Editing; sleep 1; {GOOD}")
    exit_code, shown = on_a_terminal(agent, "r\nCall it cart\ne\na\n")
    assert (exit_code, shop.ok("status")["goal"]) == (0, "Enlarge the shop's cart"), shown
    assert "Call it cart" in agent.prompt("plan", 2)
    assert "may change `shop/**`" in shown and "0 of 1 phases passed" in shown


def test_a_rejected_plan_starts_no_work(agent, shop):
    exit_code, _ = on_a_terminal(agent.plans(), "r\n\n")
    assert (exit_code, shop.ok("status")["status"], agent.starts) == (1, "ABANDONED", ["plan"])
