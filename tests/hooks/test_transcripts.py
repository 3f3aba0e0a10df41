import json
import os
import time
from datetime import UTC, datetime

import pytest

from keepcoding.hooks import transcripts
from keepcoding.hooks.conversations import Conversation
from keepcoding.hooks.projects import ProjectFinder
from tests.hooked import Session, begin, charged, phase
from tests.support import shared


def claude(message, tokens, output=0):
    usage = {"input_tokens": tokens, "output_tokens": output}
    return json.dumps({"type": "assistant", "message": {"id": message, "usage": usage}}) + "\n"


def codex(total, last):
    info = {"total_token_usage": {"total_tokens": total}, "last_token_usage": {"total_tokens": last}}
    return json.dumps({"payload": {"type": "token_count", "info": info}}) + "\n"


def gemini(message, size):
    return json.dumps({"id": message, "type": "gemini", "tokens": {"input": size, "total": size + 1}}) + "\n"


def copilot(message, tokens):
    record = {"type": "session.usage_record", "id": message, "data": {"usage": {"inputTokens": tokens}}}
    return json.dumps(record) + "\n"


def stamped(line, moment=None):
    """As hosts stamp a reply when it is made. No hook shares its millisecond."""
    time.sleep(0.002)
    moment = moment or datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    time.sleep(0.002)
    return json.dumps({**json.loads(line), "timestamp": moment}) + "\n"


@pytest.fixture
def transcript(tmp_path):
    return tmp_path / "transcript.jsonl"


def say(session, *lines):
    with open(session.common["transcript_path"], "a") as file:
        file.writelines(lines)
    session.shell("ls")


@pytest.mark.parametrize(
    ("host", "folder", "tokens"),
    [("claude", "claude-code", 3180), ("codex", "codex", 1240), ("geminicli", "gemini-cli", 2480)],
)
def test_captured_transcripts_are_counted_once(repo, host, folder, tokens):
    path = shared(f"data/hook-payloads/{folder}/transcript-usage.jsonl")
    session = Session(begin(repo), host=host, transcript_path=path)
    sequence = repo.ok("status")["sequence"]
    session.shell("ls")
    session.stop()
    assert charged(repo) == {"build": tokens}
    assert repo.ok("status")["sequence"] == sequence


def test_tokens_go_to_the_phase_that_was_running_and_count_against_its_budget(repo, transcript):
    session = Session(begin(repo, phase(budget={"maxTokens": 500}), start=False), transcript_path=transcript)
    say(session, claude("history", 9000))
    say(session, claude("planning", 7))
    repo.ok("start")
    say(session, claude("a", 100, output=1), claude("a", 100, output=20))
    say(session, claude("a", 100, output=20), claude("b", 300)[:30])
    assert charged(repo) == {"": 7, "build": 120}
    session.write("src/app.py")
    assert session.stop()

    say(session, claude("b", 300)[30:], claude("c", 100).rstrip())
    session.write("src/app.py")
    assert charged(repo) == {"": 7, "build": 520}
    assert session.stop() is None
    repo.write({"src/app.py": "STATE = 'ready'\n"})
    gates = repo.cli("checkpoint", "-m", "Ready", "--json").json["gates"]
    assert [gate["name"] for gate in gates if gate["outcome"] == "failed"] == ["budget"]


@pytest.mark.parametrize("late_by", [0, 1, 2, 6])
@pytest.mark.parametrize(
    ("host", "reply"),
    [
        ("claude", lambda digit: claude(f"m{digit}", 10**digit)),
        ("geminicli", lambda digit: gemini(f"m{digit}", 10**digit - 1)),
        ("codex", lambda digit: codex(int("1" * (digit + 1)), 10**digit)),
    ],
)
def test_a_reply_that_is_written_late_is_charged_as_things_stood_when_it_was_made(
    repo, transcript, host, reply, late_by
):
    begin(repo, phase(), phase("next", dependencies=["build"]), start=False)
    session = Session(repo, host=host, transcript_path=transcript)
    session.start()
    tools = [
        lambda: repo.ok("start"),
        lambda: repo.ok("pause", "--yes"),
        lambda: repo.ok("unpause", "--yes"),
        lambda: repo.write({"src/app.py": "STATE = 'ready'\n"}),
        lambda: repo.ok("checkpoint", "-m", "Ready"),
        lambda: repo.ok("start"),
        lambda: None,
    ]
    unwritten = []
    for digit, tool in enumerate(tools):  # each reply's count has a decimal place of its own
        unwritten.append(stamped(reply(digit)))
        say(session, *([unwritten.pop(0)] if len(unwritten) > late_by else []))
        tool()
    say(session, *unwritten)
    assert charged(repo) == {"": 100_001, "build": 11_010, "next": 1_000_000}


@pytest.mark.parametrize(
    ("host", "reply"),
    [
        ("claude", lambda digit: claude(f"m{digit}", 10**digit)),
        ("geminicli", lambda digit: gemini(f"m{digit}", 10**digit - 1)),
        ("codex", lambda digit: codex(int("1" * (digit + 1)), 10**digit)),
        ("copilot", lambda digit: copilot(f"m{digit}", 10**digit)),
    ],
)
def test_a_reply_that_is_written_after_its_session_s_last_hook_is_charged_by_the_next_session(
    repo, transcript, host, reply
):
    first = Session(begin(repo, phase(), phase("next")), host=host, transcript_path=transcript)
    first.start()
    first.write("src/app.py")
    last = stamped(reply(0))
    first.send("SessionEnd")
    transcript.write_text(last + stamped(reply(1)))
    repo.write({"src/app.py": "STATE = 'ready'\n"})
    repo.ok("checkpoint", "-m", "Ready")
    repo.ok("start")

    second = Session(repo, "two", host=host)
    second.start()
    second.prompt()
    assert charged(repo) == {"build": 1}, "no hook of the first session has run since the newer reply"
    first.start("resume")
    assert charged(repo) == {"build": 1, "next": 10}


def test_a_bystander_s_late_reply_is_not_charged(repo, transcript):
    owner, bystander = Session(begin(repo)), Session(repo, "two", transcript_path=transcript)
    owner.write("src/app.py")
    bystander.start()
    last = stamped(claude("a", 100))
    bystander.stop()
    transcript.write_text(last)
    owner.prompt()
    assert charged(repo) == {}


def test_planning_that_is_written_late_does_not_use_up_the_phase_s_budget(repo, transcript):
    session = Session(begin(repo, phase(budget={"maxTokens": 500}), start=False), transcript_path=transcript)
    session.start()
    planning = stamped(claude("planning", 9000))
    say(session)
    repo.ok("start")
    session.write("src/app.py")
    transcript.write_text(planning + stamped(claude("a", 100)))
    assert session.stop(), "it is within its budget, so it is sent back"
    repo.write({"src/app.py": "STATE = 'ready'\n"})
    assert repo.cli("checkpoint", "-m", "Ready").code == 0


@pytest.mark.parametrize("moment", ["2001-01-01T00:00:00.000Z", "2999-01-01T00:00:00.000Z", "soon", 7, [7]])
def test_a_reply_with_a_time_that_no_hook_saw_goes_to_the_running_phase(repo, transcript, moment):
    session = Session(begin(repo, start=False), transcript_path=transcript)
    session.start()
    say(session)
    repo.ok("start")
    say(session, stamped(claude("a", 100), moment))
    assert charged(repo) == {"build": 100}


def test_only_the_new_part_is_read(repo, transcript):
    session = Session(begin(repo), transcript_path=transcript)
    say(session, claude("a", 100))
    transcript.write_text(claude("z", 999))
    say(session, claude("b", 10))
    assert charged(repo) == {"build": 110}
    transcript.write_text(claude("y", 5))
    say(session)
    say(session, claude("c", 1))
    assert charged(repo) == {"build": 111}


def test_a_resumed_running_total_is_charged_from_the_resume(repo, transcript):
    transcript.write_text(codex(5000, 5000))
    session = Session(begin(repo), host="codex", transcript_path=transcript)
    session.start("resume")
    say(session, codex(5200, 200), codex(5200, 200), codex(5500, 300))
    assert charged(repo) == {"build": 500}


def test_bystanders_and_pauses_are_not_charged_but_subagents_are(repo, transcript, tmp_path):
    session = Session(begin(repo), transcript_path=transcript)
    session.write("src/app.py")
    say(Session(repo, "two", transcript_path=tmp_path / "other.jsonl"), claude("a", 100))
    repo.ok("pause", "--yes")
    say(session, claude("b", 20))
    repo.ok("unpause", "--yes")
    say(session, claude("c", 3))
    (tmp_path / "agent.jsonl").write_text(claude("d", 4000))
    for _ in range(2):
        session.send("SubagentStop", agent_id="x", agent_transcript_path=tmp_path / "agent.jsonl")
    assert charged(repo) == {"build": 4003}


def test_odd_transcripts_are_passed_over(repo, transcript, tmp_path, monkeypatch):
    monkeypatch.setattr(transcripts, "_MAX_LINE_BYTES", 500)
    session = Session(begin(repo), transcript_path=transcript)
    odd = ['"input_tokens"\n', '{"input_tokens": \n', "x" * 2000 + "\n", claude("a", -5), claude("b", "7")]
    say(
        session,
        "\ufeff" + claude("first", 1),
        *odd,
        claude("c", 10**30),
        claude("d", 2).replace("\n", "\r\n"),
    )
    assert charged(repo) == {"build": 3}
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path / "missing", tmp_path, tmp_path / "pipe", 7, "a\0b"):
        assert Session(repo, transcript_path=path).write("check.py")


def test_hooks_side_by_side_charge_once_and_lose_nothing(repo):
    projects = ProjectFinder()
    project = projects.active(str(begin(repo).root))
    first, second = Conversation(project, "one"), Conversation(project, "one")
    first.owns, second.seen_sequence = True, 3
    for conversation in (first, second):
        conversation.transcript_offset, conversation.unsaved_tokens = 50, {"build": 100}
        conversation.save()
    projects.close()
    assert (charged(repo), second.owns, second.seen_sequence) == ({"build": 100}, True, 3)


def test_gemini_is_briefed_again_when_its_prompt_has_shrunk(repo, transcript):
    session = Session(begin(repo), host="geminicli", transcript_path=transcript)
    brief = session.start()
    transcript.write_text(gemini("a", 90_000) + gemini("b", 91_000))
    session.send("PreCompress", trigger="auto")
    assert session.hears("AfterTool") is None
    with transcript.open("a") as file:
        file.write(gemini("c", 9000))
    session.send("BeforeTool")
    assert session.hears("AfterTool") == brief
    assert session.hears("AfterTool") is None
    session.send("PreCompress", trigger="manual")
    assert session.hears("BeforeAgent", prompt="Go on") == brief


def test_opencode_reports_its_counts_in_the_payload(repo):
    session = Session(begin(repo), host="opencode")
    session.send("session.idle", usage={"a": 100})
    session.send("session.idle", usage={"a": 150, "b": 5, "c": None})
    assert charged(repo) == {"build": 155}


def test_a_codex_subagent_is_charged_from_its_own_transcript(repo, transcript, tmp_path):
    session = Session(begin(repo), host="codex", transcript_path=transcript)
    child = Session(
        repo, host="codex", agent_id="child-1", transcript_path=tmp_path / "rollout-child-1.jsonl"
    )
    say(session, codex(100, 100))
    say(child, codex(7, 7))
    say(session, codex(300, 200))
    say(child, codex(20, 13))
    session.send("SubagentStop", agent_id="child-1", agent_transcript_path=child.common["transcript_path"])
    assert charged(repo) == {"build": 320}


def test_gemini_subagents_are_charged_from_the_folder_of_their_session(repo, transcript, tmp_path):
    session = Session(begin(repo), host="geminicli", transcript_path=transcript)
    say(session, gemini("a", 9))
    (tmp_path / "one").mkdir()
    (tmp_path / "one/child.jsonl").write_text(gemini("b", 99))
    for _ in range(2):
        session.send("AfterTool", tool_name="invoke_agent")
    assert charged(repo) == {"build": 110}
