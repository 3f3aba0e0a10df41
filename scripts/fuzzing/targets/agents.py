"""What a headless host prints."""

import json
import math

from keepcoding.agents.answers import answer_in
from keepcoding.agents.failures import cause_of, reset_time
from keepcoding.agents.output_log import Stream
from keepcoding.agents.reply import read_reply, readable
from keepcoding.run.report import report_in
from scripts.fuzzing.target import target

_EVENTS = [
    {"type": "assistant", "message": {"id": "a", "content": [{"text": "Hi"}], "usage": {"input_tokens": 1}}},
    {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 1778565600}},
    {"type": "result", "is_error": True, "result": "No", "total_cost_usd": 0.5, "modelUsage": {"m": {}}},
    {"type": "item.completed", "item": {"type": "agent_message", "text": "Done"}},
    {"type": "turn.failed", "error": {"message": "No"}},
    {"type": "message", "role": "assistant", "content": "Do", "delta": True},
    {"type": "step_finish", "part": {"tokens": {"total": 5}, "cost": 0.1}},
    {"type": "session.error", "data": {"message": "No", "statusCode": 429}},
]


@target("\n".join(map(json.dumps, _EVENTS)))
def host_output(data: bytes) -> None:
    """Any output gives text and amounts that can be stored, and a pipe loses none of it."""
    text = data.decode(errors="replace")
    reply = read_reply(text)
    assert all(
        isinstance(each, str) for each in (reply.message, reply.error, *map(readable, text.split("\n")))
    )
    assert all(0 <= (each or 0) < 2**63 for each in (reply.tokens, reply.cost_usd, reply.resets_at))
    stream, taken = Stream(), b""
    for piece in (data[: len(data) // 2], data[len(data) // 2 :]):
        stream.add(piece)
        taken += stream.take(is_last=False)
    assert len(data) > 1_000_000 or taken + stream.take(is_last=True) == data


@target(
    "You've hit your usage limit. Try again at Jan 2nd, 2027 6:42 PM.",
    "You've hit your limit, resets 3am (Asia/Shanghai)",
    "429: your quota will reset after 1h2m3.5s.",
)
def host_errors(data: bytes) -> None:
    """A reset time is finite, and never long past."""
    text, now = data.decode(errors="replace"), 1_800_000_000
    moment = reset_time(text, now)
    assert cause_of(text) in ("login", "limit", "outage", "crash")
    assert moment is None or "|" in text or (math.isfinite(moment) and moment > now - 32 * 86400)


@target('Done.\n```json\n{"summary": "Add", "prove": {"1": "a.py::b"}, "untested": {"a.py": "Why"}}\n```')
def agent_reports(data: bytes) -> None:
    """A report is read or refused, and an agent that repeats its prompt has said nothing."""
    text = data.decode(errors="replace")
    assert answer_in(text, {"summary"}, prompt=text) is None
    report_in(text)
