"""Count a conversation's tokens, reading only what its transcript has gained since the last hook."""

import os
import time

from keepcoding.briefing.json_text import dumps
from keepcoding.domain.text import storable
from keepcoding.hooks.conversations import Conversation
from keepcoding.hooks.events import HookEvent, object_in, text_in, valid_path
from keepcoding.hooks.json_parser import loads
from keepcoding.hooks.token_accounts import Account, AccountHistory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from keepcoding.hooks.events import Fields

_MAX_READ_SECONDS = 2.0  # what is left waits for the next hook
_MAX_LINE_BYTES = 16 * 1024 * 1024
_MAX_MESSAGES = 32
_MAX_COUNT = 10**12
_CLAUDE_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
_CODEX_TOTAL = "codex total"


class TokenCounter:
    """Hosts repeat a message as it grows, so each is charged only for what it has gained."""

    def __init__(self, state: str | None, running: Account) -> None:
        stored: Any = loads(state or "{}")
        self._counts: dict[str, int] = stored.get("counts", {})
        self._prompt_size: int = stored.get("promptSize", 0)
        self._accounts = AccountHistory(running, stored.get("marks", []))
        self.tokens: dict[str, int] = {}  # by account
        self.was_compacted = False

    @property
    def state(self) -> str:
        recent = dict(list(self._counts.items())[-_MAX_MESSAGES:])
        return dumps({"counts": recent, "promptSize": self._prompt_size, "marks": self._accounts.marks})

    def add(self, message: str, tokens: int, time_made: str = "") -> None:
        known = self._counts.pop(message, 0)
        self._counts[message] = max(known, tokens)
        if tokens > known and (account := self._accounts.at(time_made)) is not None:
            self.tokens[account] = self.tokens.get(account, 0) + tokens - known

    def read_line(self, line: bytes, *, after_a_gap: bool) -> None:
        try:
            record = loads(line.decode(errors="replace").lstrip("\ufeff"))
        except (ValueError, RecursionError):
            return
        if not isinstance(record, dict):
            return
        time_made = text_in(record, "timestamp")
        if record.get("type") == "assistant":
            message = object_in(record, "message")
            usage = object_in(message, "usage")
            tokens = sum(count(usage.get(key)) for key in _CLAUDE_COUNTS)
            self.add(text_in(message, "id")[:100], tokens, time_made)
        elif record.get("type") == "gemini":
            self._read_gemini(text_in(record, "id")[:100], object_in(record, "tokens"), time_made)
        elif object_in(record, "payload").get("type") == "token_count":
            self._read_codex(object_in(record["payload"], "info"), time_made, after_a_gap)

    def _read_gemini(self, message: str, tokens: "Fields", time_made: str) -> None:
        if message not in self._counts and (size := count(tokens.get("input"))):
            self.was_compacted |= size < self._prompt_size * 0.75  # a prompt only shrinks by compaction
            self._prompt_size = size
        self.add(message, count(tokens.get("total")), time_made)

    def _read_codex(self, info: "Fields", time_made: str, after_a_gap: bool) -> None:
        """Read Codex's running total. The part from before the skipped history is not charged."""
        total = count(object_in(info, "total_token_usage").get("total_tokens"))
        last = count(object_in(info, "last_token_usage").get("total_tokens"))
        if total and after_a_gap:
            self._counts.setdefault(_CODEX_TOTAL, max(total - last, 0))
        if total:
            self.add(_CODEX_TOTAL, total, time_made)


def count(value: object) -> int:
    return value if type(value) is int and 0 < value < _MAX_COUNT else 0


def count_new_tokens(conversation: Conversation, event: HookEvent, path: str) -> TokenCounter:
    """Read the new part of the transcript, and store the new offset in the conversation."""
    state = conversation.project.state
    counter = TokenCounter(conversation.transcript_state, None if state.paused else state.phase_id or "")
    reported = object_in(event.payload, "usage") if event.host == "opencode" else {}
    for message, tokens in reported.items():
        counter.add(message[:100], count(tokens))
    if path:
        path = os.path.join(event.directory, os.path.expanduser(valid_path(path)))
        size = os.path.getsize(path) if os.path.isfile(path) else None
        if conversation.transcript_path != storable(path):
            # What was said before there was a phase to work on, or before a resume, is not this project's.
            is_resumed = event.text("source") in ("resume", "fork")
            is_history = is_resumed or not state.phase_id
            conversation.transcript_path = storable(path)
            conversation.transcript_offset = (size or 0) if is_history else 0
        if size is not None and size > conversation.transcript_offset:
            conversation.transcript_offset = _read(path, conversation.transcript_offset, counter)
        elif size is not None:
            conversation.transcript_offset = size  # a shorter file was rewritten, and holds nothing new
    if path or reported:
        conversation.transcript_state = counter.state
    return counter


def _read(path: str, offset: int, counter: TokenCounter) -> int:
    after_a_gap, deadline = offset > 0, time.monotonic() + _MAX_READ_SECONDS
    with open(path, "rb", buffering=256 * 1024) as file:
        file.seek(offset)
        while time.monotonic() < deadline and (line := file.readline(_MAX_LINE_BYTES)):
            if b'_tokens"' in line or b'"tokens"' in line:
                counter.read_line(line, after_a_gap=after_a_gap)
            if not line.endswith(b"\n") and len(line) < _MAX_LINE_BYTES:
                break  # the host may still be writing it, so it is read again next time
            offset += len(line)
    return offset
