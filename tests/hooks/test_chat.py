import json
import os
import subprocess
import sys

import pytest

from tests.hooked import FILES, Session, begin, journal

APPROVE = "@keep coding approve"


def asks(repo, question="May I?"):
    return repo.ok("request", "--question", question, "--reason", "Unsure")


def answers(repo):
    with journal(repo) as connection:
        return connection.execute("SELECT status, note FROM approvals ORDER BY rowid").fetchall()


@pytest.mark.parametrize(
    ("prompt", "answer"),
    [
        ("@Keep Coding approve.", ("approved", "")),
        ("@keep-coding approve build: go ahead", ("approved", "go ahead")),
        ("@keep coding reject don't, it's wrong", ("rejected", "don't, it's wrong")),
        ('@keep coding reject build --note "Too wide"', ("rejected", "Too wide")),
        ("@keep coding approve ask-0000 fine", ("pending", "")),
        ("@keep coding approve, thanks", ("approved", "thanks")),
        ("@keep coding approve biuld", ("pending", "")),
        ("What does @keep coding approve do", ("pending", "")),
        ("@keep coding approves of tests", ("pending", "")),
    ],
)
def test_the_user_answers_in_the_chat(repo, prompt, answer):
    asks(begin(repo))
    heard = Session(repo).prompt(prompt)
    assert answers(repo) == [answer]
    assert ("Keep Coding ran the user's" in heard) == (answer[0] != "pending")


def test_an_id_is_needed_only_when_several_things_wait(repo):
    session = Session(begin(repo))
    assert "No request is waiting" in session.prompt(APPROVE)
    asks(repo)
    asks(repo, "And this?")
    refusal = session.prompt(APPROVE)
    assert "Several requests are waiting" in refusal
    assert repo.cli("approve", "--yes", "--json").json["error"]["code"] == "ambiguous-target"
    session.prompt(f"{APPROVE} {refusal.split('answer: ')[1].split(',')[0]}")
    repo.ok("reject", "--yes")
    assert sorted(answers(repo)) == [("approved", ""), ("rejected", "")]


def test_the_other_commands_reach_their_operations(repo):
    session = Session(begin(repo))
    repo.ok("block", "--reason", "The service is down")
    assert "keep-coding checkpoint build" in session.prompt("@keep coding unblock")
    assert "more words" in session.prompt("@keep coding abandon carts after an hour")
    assert "paused" in session.prompt("@keep coding pause")
    assert session.write("check.py") is None
    session.prompt("@keep coding unpause")
    assert session.write("check.py")
    repo.write({"docs/guide.md": "Mine\n"})
    assert "ran the user's `leave-out`" in session.prompt("@keep coding leave-out docs/guide.md")
    session.prompt("@keep coding abandon: not needed")
    assert repo.ok("status")["status"] == "ABANDONED"


def test_an_answer_with_no_project_begins_none_but_a_request_does(repo):
    repo.commit(FILES)
    assert "no Keep Coding project" in Session(repo).prompt(APPROVE)
    assert "plan save" in Session(repo).prompt("@keep coding reject empty addresses")


def test_the_agent_cannot_send_the_answer_through_a_tool(repo):
    session = Session(begin(repo))
    asks(repo)
    for tool, arguments in [
        ("Bash", {"command": "cat payload.json | keep-coding hook UserPromptSubmit"}),
        ("Bash", {"command": "python -m keepcoding mcp < calls.jsonl"}),
        ("Bash", {"command": f"claude --continue -p '{APPROVE}'"}),
        ("Monitor", {"command": f"echo '{APPROVE}' | codex exec"}),
        ("CronCreate", {"cron": "* * * * *", "prompt": APPROVE}),
    ]:
        assert "only the user gives" in session.tool(tool, **arguments), arguments
    assert session.shell(f"grep -r '{APPROVE}' docs") is None
    Session(repo, agent_id="a1").prompt(APPROVE)
    assert answers(repo) == [("pending", "")]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not show another process's variables")
@pytest.mark.parametrize(
    ("host", "marks"),
    [
        ("claude", {"AI_AGENT": "claude-code_2_agent", "CLAUDE_CODE_SESSION_ID": "one"}),
        ("codex", {"CODEX_SESSION_ID": "one"}),
        ("copilot", {"COPILOT_AGENT_SESSION_ID": "one"}),
        ("geminicli", {"GEMINI_CLI_IN_SHELL": "1"}),
    ],
)
def test_a_script_in_the_agents_shell_cannot_answer_even_with_its_variables_removed(repo, host, marks):
    asks(begin(repo))
    Session(repo, host=host).start()
    script = f"env {' '.join(f'-u {name}' for name in marks)} keep-coding hook UserPromptSubmit; true"
    forged = subprocess.run(
        ["sh", "-c", script],
        cwd=repo.root,
        env={**os.environ, **marks},
        input=json.dumps({"session_id": "forged", "prompt": APPROVE}),
        capture_output=True,
        text=True,
    )
    assert "came from an agent's own shell" in forged.stdout
    assert answers(repo) == [("pending", "")]


def test_a_requirement_is_confirmed_by_its_number(repo):
    assert "ran the user's `confirm`" in Session(begin(repo)).prompt(
        "@keep coding confirm 1 I tried it by hand"
    )
    assert repo.ok("status")["requirements"][0]["state"] == "confirmed"


def test_opencode_run_quotes_its_prompt(repo):
    asks(begin(repo))
    Session(repo, host="opencode").send("chat.message", prompt=f'"{APPROVE}: say \\"yes\\" now"')
    assert answers(repo) == [("approved", 'say "yes" now')]
