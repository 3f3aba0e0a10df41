import json
import time
from datetime import UTC, datetime

import pytest

from keepcoding.agents.answers import answer_in
from keepcoding.agents.failures import cause_of, reset_time
from keepcoding.agents.output_log import OutputLog
from keepcoding.agents.reply import read_reply

NOW = datetime(2026, 12, 31, 18, 41, 30, tzinfo=UTC).timestamp()


@pytest.fixture
def in_utc(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("error", "cause", "seconds"),
    [
        ("You\u2019ve hit your usage limit. Purchase more credits or try again at 7:41 PM.", "limit", 3570),
        ("You've hit your usage limit. Try again at 6:41 PM.", "limit", -30),
        ("You've hit your usage limit. Try again at Jan 2nd, 2027 6:42 PM.", "limit", 2 * 86400 + 30),
        ("You've hit your limit · resets 3am (Asia/Shanghai)", "limit", 1110),
        ("You've hit your limit · resets 6pm", "limit", 86400 - 2490),
        ("You've hit your limit · resets 99pm (No/Where)", "limit", None),
        (f"Claude AI usage limit reached|{NOW + 60:.0f}", "limit", 60),
        (
            "You have exhausted your capacity on this model. Your quota will reset after 1h2m3s.",
            "limit",
            3723,
        ),
        ("Rate limit reached. Please try again in 2 hours, 5 minutes.", "limit", 7500),
        ("429 This request would exceed your account's rate limit.", "limit", None),
        ("API Error: 529 Overloaded", "outage", None),
        ("Not logged in · Please run /login", "login", None),
        ("unexpected status 401 Unauthorized", "login", None),
        ("[API Error: invalid x-api-key]", "login", None),
        ('File "agent.py", line 500, in main', "crash", None),
    ],
)
def test_an_error_gives_its_cause_and_its_reset_time(in_utc, error, cause, seconds):
    assert (cause_of(error), reset_time(error, NOW)) == (cause, seconds and NOW + seconds)


def test_a_killed_claude_code_still_gives_its_tokens_and_its_limit():
    said = {"type": "assistant", "message": {"id": "a", "usage": {"input_tokens": 10, "output_tokens": 1}}}
    limit = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 1778565600}}
    reply = read_reply("\n".join(map(json.dumps, [said, said, limit])))
    assert (reply.tokens, reply.resets_at) == (11, 1778565600)


def test_an_error_that_the_host_got_over_is_none():
    events = [{"type": "error", "message": "Reconnecting... 1/5"}, {"type": "turn.completed"}]
    assert [read_reply("\n".join(map(json.dumps, events[:end]))).error for end in (1, 2)] == [
        events[0]["message"],
        "",
    ]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ('Done.\r\n```json\r\n{"summary": "Add"}\r\n```\r\nSTATUS: done', {"summary": "Add"}),
        ('{"summary": "Old"}\n{"summary": "New"}\n{"other": 1}\n{"summary": ', {"summary": "New"}),
        ('{"plan": [\n{"summary": "Inner"}]}', None),
        ('{"summary": "From the prompt"}', None),
    ],
)
def test_the_last_answer_counts(message, expected):
    assert answer_in(message, {"summary"}, 'Such as {"summary": "From the prompt"}') == expected


def test_a_key_that_comes_line_by_line_is_masked(tmp_path):
    log, body = (
        OutputLog(tmp_path / "log"),
        "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj",
    )
    for line in (
        "Reading",
        "-----BEGIN " + "PRIVATE KEY-----",
        body,
        body[::-1],
        "-----END PRIVATE KEY-----",
    ):
        log.streams[0].add(f"{line}\n".encode())
        log.flush()
    text = (tmp_path / "log").read_text()
    assert ("Reading" in text, "[masked]" in text, body in text, body[::-1] in text) == (
        True,
        True,
        False,
        False,
    )
