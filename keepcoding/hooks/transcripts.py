"""Count a conversation's tokens, reading only what its transcript has gained since the last hook."""

import os
import time

from keepcoding.briefing.json_text import dumps
from keepcoding.domain.text import storable
from keepcoding.hooks.accounts import Account, Accounts
from keepcoding.hooks.conversations import Conversation
from keepcoding.hooks.events import Event, nameable, object_in, text_in
from keepcoding.hooks.json_reading import loads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from keepcoding.hooks.events import Fields

_SECONDS_OF_READING = 2.0  # what is left waits for the next hook
_LONGEST_LINE = 16 * 1024 * 1024
_REMEMBERED_MESSAGES = 32
_LARGEST_COUNT = 10**12
_CLAUDE_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
_CODEX_TOTAL = "codex total"


class Tally:
    """Hosts repeat a message as it grows, so each is charged only for what it has gained."""

    def __init__(self, state: str | None, running: Account) -> None:
        stored: Any = loads(state or "{}")
        self._counts: dict[str, int] = stored.get("counts", {})
        self._prompt_size: int = stored.get("promptSize", 0)
        self._accounts = Accounts(running, stored.get("marks", []))
        self.tokens: dict[str, int] = {}  # by account
        self.was_compacted = False

    @property
    def state(self) -> str:
        recent = dict(list(self._counts.items())[-_REMEMBERED_MESSAGES:])
        return dumps({"counts": recent, "promptSize": self._prompt_size, "marks": self._accounts.marks})

    def add(self, message: str, tokens: int, moment: str = "") -> None:
        known = self._counts.pop(message, 0)
        self._counts[message] = max(known, tokens)
        if tokens > known and (account := self._accounts.at(moment)) is not None:
            self.tokens[account] = self.tokens.get(account, 0) + tokens - known

    def read_line(self, line: bytes, *, after_a_gap: bool) -> None:
        try:
            record = loads(line.decode(errors="replace").lstrip("\ufeff"))
        except (ValueError, RecursionError):
            return
        if not isinstance(record, dict):
            return
        moment = text_in(record, "timestamp")
        if record.get("type") == "assistant":
            message = object_in(record, "message")
            usage = object_in(message, "usage")
            tokens = sum(count(usage.get(key)) for key in _CLAUDE_COUNTS)
            self.add(text_in(message, "id")[:100], tokens, moment)
        elif record.get("type") == "gemini":
            self._read_gemini(text_in(record, "id")[:100], object_in(record, "tokens"), moment)
        elif object_in(record, "payload").get("type") == "token_count":
            self._read_codex(object_in(record["payload"], "info"), moment, after_a_gap)

    def _read_gemini(self, message: str, tokens: "Fields", moment: str) -> None:
        if message not in self._counts and (size := count(tokens.get("input"))):
            self.was_compacted |= size < self._prompt_size * 0.75  # a prompt only shrinks by compaction
            self._prompt_size = size
        self.add(message, count(tokens.get("total")), moment)

    def _read_codex(self, info: "Fields", moment: str, after_a_gap: bool) -> None:
        """Its count is a running total, of which an unread beginning is not ours."""
        total = count(object_in(info, "total_token_usage").get("total_tokens"))
        last = count(object_in(info, "last_token_usage").get("total_tokens"))
        if total and after_a_gap:
            self._counts.setdefault(_CODEX_TOTAL, max(total - last, 0))
        if total:
            self.add(_CODEX_TOTAL, total, moment)


def count(value: object) -> int:
    return value if type(value) is int and 0 < value < _LARGEST_COUNT else 0


def tally_new_tokens(conversation: Conversation, event: Event, path: str) -> Tally:
    """Move the conversation's place in the transcript on, and return what it passed."""
    standing = conversation.project.standing
    tally = Tally(conversation.transcript_state, None if standing.paused else standing.phase_id or "")
    reported = object_in(event.payload, "usage") if event.host == "opencode" else {}
    for message, tokens in reported.items():
        tally.add(message[:100], count(tokens))
    if path:
        path = os.path.join(event.directory, os.path.expanduser(nameable(path)))
        size = os.path.getsize(path) if os.path.isfile(path) else None
        if conversation.transcript_path != storable(path):
            # What was said before there was a phase to work on, or before a resume, is not this project's.
            is_resumed = event.text("source") in ("resume", "fork")
            is_history = is_resumed or not standing.phase_id
            conversation.transcript_path = storable(path)
            conversation.transcript_offset = (size or 0) if is_history else 0
        if size is not None and size > conversation.transcript_offset:
            conversation.transcript_offset = _read(path, conversation.transcript_offset, tally)
        elif size is not None:
            conversation.transcript_offset = size  # a shorter file was rewritten, and holds nothing new
    if path or reported:
        conversation.transcript_state = tally.state
    return tally


def _read(path: str, offset: int, tally: Tally) -> int:
    after_a_gap, deadline = offset > 0, time.monotonic() + _SECONDS_OF_READING
    with open(path, "rb", buffering=256 * 1024) as file:
        file.seek(offset)
        while time.monotonic() < deadline and (line := file.readline(_LONGEST_LINE)):
            if b'_tokens"' in line or b'"tokens"' in line:
                tally.read_line(line, after_a_gap=after_a_gap)
            if not line.endswith(b"\n") and len(line) < _LONGEST_LINE:
                break  # the host may still be writing it, so it is read again next time
            offset += len(line)
    return offset
