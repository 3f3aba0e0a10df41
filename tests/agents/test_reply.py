import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepcoding.agents.reply import AgentReply, read_reply

CLAUDE = {
    "result": "Finished.",
    "total_cost_usd": 0.5,
    "usage": {
        "input_tokens": 1,
        "cache_creation_input_tokens": 20,
        "cache_read_input_tokens": 300,
        "output_tokens": 4000,
    },
}
MODEL_USAGE = {"main": {"inputTokens": 321, "outputTokens": 4000}, "subagent": {"cacheReadInputTokens": 5000}}
CODEX = [
    {"type": "item.completed", "item": {"type": "agent_message", "text": "STATUS: blocked, I think"}},
    {"type": "item.completed", "item": {"type": "agent_message", "text": "Finished."}},
    {"type": "item.completed", "item": {"type": "reasoning", "text": "Not a message."}},
    {
        "type": "turn.completed",
        "usage": {"input_tokens": 300, "cached_input_tokens": 200, "output_tokens": 21},
    },
]
GEMINI = {
    "response": "Finished.",
    "stats": {"models": {"a": {"tokens": {"total": 7}}, "b": {"tokens": {"total": 30}}}},
}


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (json.dumps(CLAUDE), AgentReply("Finished.", 4321, 0.5)),
        ("\n".join(map(json.dumps, CODEX)) + "\n{cut short", AgentReply("Finished.", 321, None)),
        ("A notice first.\n" + json.dumps(GEMINI, indent=2), AgentReply("Finished.", 37, None)),
        (json.dumps({**CLAUDE, "modelUsage": MODEL_USAGE}), AgentReply("Finished.", 9321, 0.5)),
        ('{"tokens": 5, "costUsd": 1}', AgentReply('{"tokens": 5, "costUsd": 1}', None, None)),
        ("Plain words.\n", AgentReply("Plain words.\n", None, None)),
    ],
)
def test_each_hosts_output_is_understood(output, expected):
    assert read_reply(output) == expected


names = st.sampled_from(
    ["usage", "input_tokens", "stats", "models", "tokens", "total", "result", "total_cost_usd"]
)
leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3)


@given(st.recursive(leaves, lambda inner: st.dictionaries(names, inner) | st.lists(inner, max_size=2)))
def test_any_json_gives_sane_amounts(value):
    reply = read_reply(json.dumps(value))

    assert isinstance(reply.message, str)
    assert all(amount is None or 0 <= amount < 1e17 for amount in (reply.tokens, reply.cost_usd))
