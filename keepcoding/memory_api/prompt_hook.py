"""Answer the hook that a host may run on each prompt and at the end of each turn."""

import json
import re
from pathlib import Path
from typing import Any

from keepcoding.git.repository import Repository
from keepcoding.memory.context import block
from keepcoding.memory.inputs import MAX_CONTENT_CHARACTERS, MAX_QUERY_CHARACTERS, NewEpisode, SearchQuery
from keepcoding.system import locations
from keepcoding.workflow.knowledge.search import KnowledgeBase

_PROMPT_EVENTS = ("UserPromptSubmit", "BeforeAgent")
_END_EVENTS = ("Stop", "AfterAgent")
_HITS = 8
# Gemini CLI puts what hooks said before the prompt. That is our own text, not the user's.
_HOOK_CONTEXT = re.compile(r"\A(?:\s*<hook_context>.*?</hook_context>)+", re.DOTALL)


def answer(payload_text: str, directory: Path) -> dict[str, Any]:
    """Recall for a prompt, and remember it and its answer. The model is asked once the turn is over."""
    try:
        payload = json.loads(payload_text)
    except (ValueError, RecursionError):
        return {}
    if not isinstance(payload, dict):
        return {}
    texts = {key: value for key, value in payload.items() if isinstance(value, str) and value.strip()}
    event, thread = texts.get("hook_event_name"), texts.get("session_id", "")[:200].strip() or None
    location = locations.find(str(directory / texts.get("cwd", "").replace("\0", "")))
    if location is None or event not in (*_PROMPT_EVENTS, *_END_EVENTS):
        return {}

    with KnowledgeBase(Repository(location)) as knowledge:
        if event in _END_EVENTS:
            if words := texts.get("last_assistant_message") or texts.get("prompt_response"):
                _remember(knowledge, "Assistant", words, thread)
            knowledge.memory.ask_model(thread=thread, limit=2)
            return {}
        if not (prompt := _HOOK_CONTEXT.sub("", texts.get("prompt", "")).strip()):
            return {}
        recalled = block(knowledge.search(SearchQuery(query=prompt[:MAX_QUERY_CHARACTERS], k=_HITS)).hits)
        _remember(knowledge, "User", prompt, thread)
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": recalled}} if recalled else {}


def _remember(knowledge: KnowledgeBase, speaker: str, words: str, thread: str | None) -> None:
    content = f"{speaker}: {words}"[:MAX_CONTENT_CHARACTERS]
    episode = NewEpisode(content=content, source_type="CONVERSATION", thread=thread)
    knowledge.memory.remember(episode, ask_model=False)
