import json
import os

import pytest

from keepcoding.hooks import transcripts
from keepcoding.hooks.conversations import Conversation
from keepcoding.hooks.projects import Projects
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
    monkeypatch.setattr(transcripts, "_LONGEST_LINE", 500)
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
    projects = Projects()
    project = projects.active(str(begin(repo).root))
    first, second = Conversation(project, "one"), Conversation(project, "one")
    first.owns, second.seen_sequence = True, 3
    for conversation in (first, second):
        conversation.transcript_offset, conversation.unsaved_tokens = 50, 100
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
