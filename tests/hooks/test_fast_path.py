import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepcoding.briefing.json_text import dumps
from keepcoding.hooks import fast_path
from keepcoding.hooks.json_parser import loads
from tests.hooked import Session, begin, journal, logged_errors

OUT_OF_SCOPE = {"session_id": "one", "tool_name": "Write", "tool_input": {"file_path": "check.py"}}
HEAVY = {"typer", "pydantic", "sqlalchemy", "subprocess", "typing", "dataclasses", "pathlib", "json"}
OPERATOR_COMMAND = {"tool_name": "Bash", "tool_input": {"command": "cd $HOME/.. && uvx keep-coding pause"}}

# Runs one hook, then prints the modules that it added.
PROBE = """
import sys
from keepcoding.__main__ import run
before = set(sys.modules)
run(sys.argv[1:])
print(*set(sys.modules) - before, file=sys.stderr)
"""


def imported(repo, event, **payload):
    command = [sys.executable, "-S", "-c", PROBE, "hook", event]
    environment = {"PYTHONPATH": os.pathsep.join(sys.path), "PATH": ""}  # and so no Git
    finished = subprocess.run(
        command, cwd=repo.root, input=json.dumps(payload), env=environment, capture_output=True, text=True
    )
    assert (finished.returncode, logged_errors(repo)) == (0, ""), finished.stderr
    return {name.partition(".")[0] for name in finished.stderr.split()}


def test_the_usual_paths_import_nothing_heavy_and_run_no_git(repo, tmp_path):
    assert not imported(repo, "PreToolUse", **OUT_OF_SCOPE) & {*HEAVY, "re", "sqlite3", "_sqlite3"}
    begin(repo)
    transcript = tmp_path / "transcript"
    transcript.write_text('{"type": "assistant", "message": {"id": "a", "usage": {"input_tokens": 5}}}\n')
    Session(repo).write("check.py")  # the first edit compiles the fence
    for event, payload in [
        ("SessionStart", {}),
        ("UserPromptSubmit", {"prompt": "Go on"}),
        ("PreToolUse", OUT_OF_SCOPE),
        ("PreToolUse", {"tool_name": "Edit", "tool_input": {"file_path": "src/app.py"}}),
        ("PreToolUse", OPERATOR_COMMAND),
        ("Stop", {}),
    ]:
        modules = imported(repo, event, transcript_path=str(transcript), **payload)
        assert ("_sqlite3" in modules, modules & {*HEAVY, "re"}) == (True, set()), event


@pytest.mark.parametrize("data", [b"", b"{", b"[]", b'{"a": 1} x', b"\xff\xfe\x00", b"[" * 100_000], ids=len)
def test_bad_input_lets_the_tool_run_and_is_logged(repo, data):
    repo.ok("install", "claude")
    result = repo.spawn("hook", "PreToolUse", stdin=data.decode("latin-1"))
    assert (result.code, result.text) == (0, "")
    assert "claude PreToolUse" in logged_errors(repo)


def test_fields_of_the_wrong_type_are_passed_over(repo):
    session = Session(begin(repo))
    for value in (None, 7, [7], [[]], {"file_path": 7, "edits": [7], "command": 7, "args": []}):
        keys = (
            "session_id",
            "cwd",
            "prompt",
            "tool_input",
            "tool_info",
            "input",
            "output",
            "workspace_roots",
        )
        for event in ("UserPromptSubmit", "PreToolUse", "Stop"):
            session.send(event, tool_name="Bash", **dict.fromkeys(keys, value))
    assert session.write("check.py")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_payload_may_have_a_byte_order_mark(repo, encoding):
    assert (
        "deny" in begin(repo).cli("hook", "PreToolUse", stdin=json.dumps(OUT_OF_SCOPE).encode(encoding)).out
    )


def test_a_huge_edit_is_still_judged_and_a_larger_one_is_let_through(repo, monkeypatch):
    monkeypatch.setattr(fast_path, "MAX_SECONDS", 600)
    begin(repo)
    huge = json.dumps({**OUT_OF_SCOPE, "content": "x" * 50_000_000})
    assert "deny" in repo.cli("hook", "PreToolUse", stdin=huge).out
    monkeypatch.setattr(fast_path, "MAX_INPUT_BYTES", 1000)
    assert repo.cli("hook", "PreToolUse", stdin=huge).text == ""
    assert "larger than 1,000 bytes" in logged_errors(repo)


def test_a_locked_journal_still_denies_but_never_holds_the_agent(repo):
    Session(begin(repo)).write("src/app.py")
    with journal(repo) as connection:
        connection.execute("BEGIN IMMEDIATE")
        denied = repo.cli("hook", "PreToolUse", stdin=json.dumps({**OUT_OF_SCOPE, "session_id": "two"}))
        stopped = repo.cli("hook", "Stop", stdin='{"session_id": "one"}')
    assert (denied.code, "deny" in denied.out, stopped.code, stopped.text) == (0, True, 0, "")
    assert "locked" in logged_errors(repo)


@pytest.mark.parametrize("damage", ["garbage", "newer schema"])
def test_a_journal_that_cannot_be_read_lets_the_tool_run(repo, damage):
    with journal(begin(repo)) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    if damage == "garbage":
        (repo.root / ".git/keep-coding/state.db").write_bytes(b"not a database" * 100)
    result = repo.cli("hook", "PreToolUse", stdin=json.dumps(OUT_OF_SCOPE))
    assert (result.code, result.text) == (0, "")
    assert ("9999" if damage == "newer schema" else "not a database") in logged_errors(repo)


def test_input_that_never_ends_does_not_hang_the_host(repo):
    repo.ok("install", "claude")
    code = (
        "from keepcoding.hooks import fast_path as f; f.MAX_SECONDS = 0.2; exit(f.answer(['hook', 'Stop']))"
    )
    with subprocess.Popen([sys.executable, "-c", code], cwd=repo.root, stdin=subprocess.PIPE) as process:
        assert process.wait(timeout=60) == 0
    assert "no answer within" in logged_errors(repo)


def test_a_wrong_event_or_host_never_reads_as_a_denial(repo, tmp_path):
    begin(repo)
    assert repo.cli("hook", "Notification", stdin="{}").code == 0
    assert "Notification" in logged_errors(repo)
    result = repo.cli("hook", "Stop", "--host", "emacs", stdin="{}")
    assert (result.code, "geminicli" in result.err) == (1, True)
    assert repo.cli("hook", "Stop", stdin='{"cwd": "a\\u0000"}').code == 0


def test_the_full_command_line_answers_the_other_forms(repo):
    payload = json.dumps(OUT_OF_SCOPE)
    plain = begin(repo).cli("hook", "PreToolUse", stdin=payload)
    assert repo.cli("-C", "src", "hook", "PreToolUse", "-C", "..", "--yes", stdin=payload) == plain
    assert "Example:" in repo.cli("hook", "--help").out


@given(st.recursive(st.none() | st.integers() | st.text(), lambda inner: st.dictionaries(st.text(), inner)))
def test_json_is_read_as_the_standard_library_reads_it(value):
    assert loads(f" {json.dumps(value, ensure_ascii=False)}\n") == loads(dumps(value)) == value


def test_hooks_leave_the_write_ahead_log_unmerged_but_short(repo):
    log, sizes = begin(repo).root / ".git/keep-coding/state.db-wal", []
    for number in range(60):
        Session(repo, f"conversation {number}").start()
        sizes.append(log.stat().st_size if log.exists() else 0)
    assert 0 < sizes.count(0) < 10
    assert max(sizes) <= 256 * 1024
    with journal(repo) as connection:
        assert connection.execute("SELECT count(*) FROM conversations").fetchone() == (60,)
        assert connection.execute("PRAGMA integrity_check").fetchone() == ("ok",)
