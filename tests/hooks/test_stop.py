import json
import time

import pytest

from keepcoding.hooks.stop import MAX_REMINDERS
from tests.hooked import FILES, Session, begin, phase, plan


def owner(repo, **common):
    session = Session(repo, **common)
    assert session.write("src/app.py") is None
    return session


def test_an_owner_is_sent_back_until_the_project_is_complete(repo):
    session = owner(begin(repo))
    assert "keep-coding checkpoint build" in session.stop()
    assert session.stop(stop_hook_active=True) is None, "nothing changed"
    session.write("src/app.py")
    assert "assume invalidate" in session.stop(last_assistant_message="Sorry, I misread the format.")
    assert repo.cli("checkpoint", "-m", "Too early").code == 1
    assert "attempts left" in session.stop(stop_hook_active=True)

    repo.write({"src/app.py": "STATE = 'ready'\n"})
    repo.ok("checkpoint", "-m", "Ready")
    assert "keep-coding complete" in session.stop()
    repo.ok("complete")
    assert session.stop() is None


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Bash", {"command": "cd . && keep-coding start build"}),
        ("mcp__keep_coding__start_phase", {}),
        ("mcp__plugin_keep-coding_keep_coding__run_operation", {"operation": "start"}),
    ],
)
def test_only_the_conversation_that_started_a_phase_owns_it(repo, tool, arguments):
    starter, other = Session(begin(repo, start=False)), Session(repo, "two")
    starter.tool(tool, **arguments)
    repo.ok("start")
    other.start()
    other.write("check.py")
    other.shell("keep-coding status")
    other.tool("mcp__other__start_phase")
    other.tool(tool, **arguments)
    assert other.stop() is None
    assert starter.stop()
    other.write("src/app.py")
    assert other.stop()


@pytest.mark.parametrize("by_marker", [True, False], ids=["marker", "init"])
def test_the_conversation_that_began_a_project_is_sent_back_once_for_its_plan(repo, by_marker):
    repo.commit(FILES)
    session, other = Session(repo), Session(repo, "two")
    session.prompt("@keep coding make the app ready" if by_marker else "Make the app ready")
    repo.ok("init", stdin="Make the app ready")
    session.shell("ls")
    other.prompt("What does check.py do")
    other.shell("cat check.py")
    assert other.stop() is None

    assert session.stop(last_assistant_message="Ready for what? Tell me, and I will plan.") is None
    assert session.stop(permission_mode="plan") is None
    assert "keep-coding plan save" in session.stop(last_assistant_message="All done.")
    session.write("plan.json")
    session.prompt()
    assert session.stop() is None


def test_an_agent_may_stop_to_show_its_plan(repo):
    repo.commit(FILES)
    session = Session(repo)
    session.prompt("@keep coding make the app ready, but show me the plan first")
    repo.ok("plan", "save", "-", stdin=json.dumps(plan()))
    assert session.stop() is None
    session.shell("keep-coding start")
    repo.ok("start")
    assert "keep-coding checkpoint build" in session.stop()


def test_ownership_does_not_pass_to_the_next_project(repo):
    session = owner(begin(repo))
    repo.ok("abandon", "--yes")
    assert Session(begin(repo)).stop() is None
    assert "Keep Coding" in session.prompt()


@pytest.mark.parametrize(
    "command",
    [
        ("block", "--reason", "The service is down"),
        ("request", "--question", "Which state?", "--reason", "Two are possible"),
        ("usage", "--tokens", "1001"),
        ("usage", "--cost-usd", "2"),
    ],
    ids=lambda command: " ".join(command[:2]),
)
def test_an_agent_that_cannot_go_on_is_let_go(repo, command):
    session = owner(begin(repo, phase(budget={"maxTokens": 1000}), budget={"maxCostUsd": 1}))
    repo.cli(*command)
    assert session.stop() is None


def test_an_agent_is_let_go_once_the_clock_has_run_out(repo, monkeypatch):
    session = owner(begin(repo, budget={"maxWallClockMs": 3_600_000}))
    assert session.stop()
    session.write("src/app.py")
    later = time.time_ns() + 3601 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later)
    assert session.stop() is None


def test_the_user_can_always_stop_the_agent(repo):
    session = owner(begin(repo))
    assert session.stop(permission_mode="plan") is None
    assert session.stop(status="aborted") is None
    assert session.stop(status="completed")


def test_pushes_are_capped_until_the_user_speaks_or_a_phase_passes(repo):
    session = owner(begin(repo))

    def pushes():
        reasons = []
        for number in range(MAX_REMINDERS + 2):
            repo.ok("decide", f"Choice {number}", "--rationale", "To look busy")
            reasons.append(session.stop(stop_hook_active=True))
            session.prompt(reasons[0])  # as Gemini CLI and Cursor do with a push
        return len(list(filter(None, reasons)))

    assert pushes() == MAX_REMINDERS
    session.prompt("Please go on")
    assert pushes() == MAX_REMINDERS
    repo.write({"src/app.py": "STATE = 'ready'\n"})
    repo.ok("checkpoint", "-m", "Ready")
    assert session.stop()


@pytest.mark.parametrize(
    ("prompt", "is_sent_back"),
    [
        ("Stop. Do not change anything else. Just tell me where you are.", False),
        ("ok, let's pause here for today", False),
        ("Hold on", False),
        ("Don't touch any more files", False),
        ("Which files have you changed?", False),
        ("Don't stop until it passes", True),
        ("Can you continue?", True),
        ("Wait, use tabs, and carry on", True),
        ("Fix the stop button too", True),
    ],
)
def test_a_prompt_that_wants_no_work_lets_the_agent_stop_until_it_works_again(repo, prompt, is_sent_back):
    session = owner(begin(repo))
    session.prompt(prompt)
    session.shell("git status")
    assert bool(session.stop()) == is_sent_back
    session.write("src/app.py")
    assert "the work is not finished" in session.stop()


def test_the_user_may_limit_one_turn(repo):
    session = owner(begin(repo))
    session.prompt("Rename the constant, then stop.")
    session.write("src/app.py")
    session.prompt("<task-notification>done</task-notification>")
    assert session.stop() is None
    session.prompt("Go on")
    assert session.stop()


def test_an_agent_that_waits_for_background_work_is_not_sent_back(repo):
    session = owner(begin(repo))

    def stop_with(**task):
        return session.stop(background_tasks=[{"status": "running", **task}])

    assert stop_with(command="keep-coding start && keep-coding checkpoint -m Ready") is None
    assert stop_with(command="pytest -q") is stop_with(type="subagent") is None
    assert not (repo.root / ".git/keep-coding/idle").exists(), "what changes meanwhile is not the user's"
    assert "the work is not finished" in stop_with(command="npm run dev")


def test_a_stop_during_a_checkpoint_is_allowed(repo, tmp_path):
    reply = tmp_path / "reply"
    stop = f'echo \'{{"session_id": "one"}}\' | keep-coding hook Stop > {reply}'
    repo.commit({"stop.sh": stop})
    session = owner(begin(repo, phase(acceptanceCommands=["sh stop.sh", "python check.py"])))
    repo.write({"src/app.py": "STATE = 'not yet'\n"})
    assert repo.cli("checkpoint", "-m", "Too early").code == 1
    assert (reply.read_text(), "attempts left" in session.stop()) == ("", True)


@pytest.mark.parametrize(
    ("host", "event", "planning", "working"),
    [
        ("codex", "Stop", '{"collaboration_mode_kind":"plan"}', '{"collaboration_mode_kind":"default"}'),
        ("copilot", "Stop", '{"newMode":"plan"}', '{"newMode":"interactive"}'),
        ("geminicli", "AfterAgent", '{"name":"enter_plan_mode"}', '{"output":"Plan approved. Switching"}'),
    ],
)
def test_plan_mode_is_read_from_the_transcript(repo, tmp_path, host, event, planning, working):
    transcript = tmp_path / "transcript.jsonl"
    session = Session(begin(repo), host=host, transcript_path=transcript)
    session.send("PreToolUse", tool_name="Write", tool_input={"file_path": "src/app.py"})
    transcript.write_text(f"{working}\n{planning}\n")
    assert session.send(event) is None
    transcript.write_text(f"{planning}\n{working}\n")
    assert session.send(event)["decision"] == "block"


def test_gemini_is_planning_when_it_writes_to_its_plans_folder(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMINI_PLANS_DIR", str(tmp_path / "plans"))
    session = owner(begin(repo), host="geminicli")
    session.write(tmp_path / "plans/next.md")
    assert session.send("AfterAgent") is None
