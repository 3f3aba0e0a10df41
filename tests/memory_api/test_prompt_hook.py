import json

import pytest

from tests.memory.servers import Endpoint


def hook(repo, event, **fields):
    payload = {"hook_event_name": event, "session_id": "one", "cwd": str(repo.root), **fields}
    result = repo.cli("memory", "hook", stdin=json.dumps(payload))
    assert result.code == 0
    return result.json


@pytest.mark.parametrize(
    ("prompt", "end", "key"),
    [
        ("UserPromptSubmit", "Stop", "last_assistant_message"),
        ("BeforeAgent", "AfterAgent", "prompt_response"),
    ],
)
def test_a_turn_is_remembered_and_recalled_for_a_later_prompt(repo, prompt, end, key):
    assert (
        hook(repo, prompt, prompt="<hook_context>brief</hook_context>\n\nWhich port does staging use?") == {}
    )
    assert hook(repo, end, **{key: "It uses 8443."}) == {}
    output = hook(repo, prompt, prompt="Call staging", session_id="two")["hookSpecificOutput"]
    assert output["hookEventName"] == prompt and "brief" not in output["additionalContext"]
    assert (
        "It uses 8443." in output["additionalContext"] and "Call staging" not in output["additionalContext"]
    )


def test_the_model_is_asked_only_once_the_turn_is_over(repo, monkeypatch):
    endpoint = Endpoint()
    monkeypatch.setenv("KEEP_CODING_MEMORY_MODEL", "scripted")
    monkeypatch.setenv("KEEP_CODING_MEMORY_MODEL_URL", endpoint.url)
    hook(repo, "UserPromptSubmit", prompt="Alice joined Acme")
    asked_before = len(endpoint.chats)
    hook(repo, "Stop", last_assistant_message="Noted.")
    endpoint.stop()
    assert (asked_before, len(endpoint.chats)) == (0, 2)


@pytest.mark.parametrize(
    "payload",
    [
        "",
        "[]",
        "{",
        '{"hook_event_name": "PreCompact"}',
        '{"hook_event_name": "UserPromptSubmit", "prompt": 5}',
    ],
)
def test_a_payload_that_makes_no_sense_is_let_through(repo, payload):
    result = repo.cli("memory", "hook", stdin=payload)
    assert (result.code, result.json, (repo.root / ".git/keep-coding").exists()) == (0, {}, False)


def test_a_prompt_goes_through_when_memory_is_broken(repo, monkeypatch):
    monkeypatch.setenv("KEEP_CODING_MEMORY_TIMEOUT", "soon")
    assert hook(repo, "UserPromptSubmit", prompt="anything") == {}
