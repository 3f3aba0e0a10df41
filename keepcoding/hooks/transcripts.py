"""Count a conversation's tokens, reading only what its transcript has gained since the last hook."""

import os
import time

from keepcoding.briefing.json_text import dumps
from keepcoding.domain.text import storable
from keepcoding.hooks.conversations import Conversation
from keepcoding.hooks.events import HookEvent, object_in, text_in, valid_path
from keepcoding.hooks.json_parser import loads
from keepcoding.hooks.token_accounts import AccountHistory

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
_MAX_BYTES_SEARCHED = 4 * 1024 * 1024
# What a transcript holds where plan mode begins, and then what it holds where another mode does.
_MODE_MARKS = {
    "codex": (b'"collaboration_mode_kind":"plan"', b'"collaboration_mode_kind":"'),
    "copilot": (b'"newMode":"plan"', b'"newMode":"'),
    "geminicli": (b'"name":"enter_plan_mode"', b"Plan approved.", b"User has manually exited Plan Mode."),
}


class TokenCounter:
    """Hosts repeat a message as it grows, so each is charged only for what it has gained."""

    def __init__(self, state: str | None, *, late_only: bool = False) -> None:
        stored: Any = loads(state or "{}")
        self._counts: dict[str, int] = stored.get("counts", {})
        self._prompt_size: int = stored.get("promptSize", 0)
        self._late_only = late_only
        self.accounts = AccountHistory(stored.get("marks", []))
        self.has_stopped = False  # at a reply that is newer than the last hook, if only late ones count
        self.tokens: dict[str, int] = {}  # by account
        self.was_compacted = False

    @property
    def state(self) -> str:
        recent = dict(list(self._counts.items())[-_MAX_MESSAGES:])
        return dumps({"counts": recent, "promptSize": self._prompt_size, "marks": self.accounts.marks})

    def add(self, message: str, tokens: int, time_made: str = "") -> None:
        known = self._counts.pop(message, 0)
        self._counts[message] = max(known, tokens)
        if tokens > known and (account := self.accounts.at(time_made)) is not None:
            self.tokens[account] = self.tokens.get(account, 0) + tokens - known

    def read_line(self, line: bytes, *, after_a_gap: bool) -> None:
        try:
            record = loads(line.decode(errors="replace").lstrip("\ufeff"))
        except (ValueError, RecursionError):
            return
        if not isinstance(record, dict):
            return
        time_made = text_in(record, "timestamp")
        if self._late_only and not self.accounts.has_hook_after(time_made):
            self.has_stopped = True
        elif record.get("type") == "assistant":
            message = object_in(record, "message")
            usage = object_in(message, "usage")
            tokens = sum(count(usage.get(key)) for key in _CLAUDE_COUNTS)
            self.add(text_in(message, "id")[:100], tokens, time_made)
        elif record.get("type") == "gemini":
            self._read_gemini(text_in(record, "id")[:100], object_in(record, "tokens"), time_made)
        elif record.get("type") == "session.usage_record":  # Copilot CLI; its input includes cached tokens
            usage = object_in(object_in(record, "data"), "usage")
            tokens = count(usage.get("inputTokens")) + count(usage.get("outputTokens"))
            self.add((text_in(record, "id") or text_in(usage, "apiCallId"))[:100], tokens, time_made)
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


def transcript_of(event: HookEvent) -> str:
    """Return the path of the main conversation's transcript, or "" if the event does not give it."""
    path = event.text("transcript_path", "transcriptPath")
    if event.host == "copilot" and not path:  # only its stop event names the file
        home = os.environ.get("COPILOT_HOME") or os.path.join("~", ".copilot")
        return os.path.join(home, "session-state", event.session, "events.jsonl")
    return "" if _is_subagents(path, event) else path


def subagent_transcripts(event: HookEvent) -> dict[str, str]:
    """Return the paths of the subagents' transcripts that may have grown, by subagent."""
    path = event.text("transcript_path")
    if own := event.text("agent_transcript_path") or (path if _is_subagents(path, event) else ""):
        return {event.subagent: own}
    folder = valid_path(os.path.join(os.path.dirname(path), event.session))
    if event.name in ("AfterTool", "AfterAgent") and path and event.session and os.path.isdir(folder):
        return {name: os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(".jsonl")}
    return {}


def _is_subagents(path: str, event: HookEvent) -> bool:
    return bool(event.subagent) and event.subagent in os.path.basename(path)


def shows_plan_mode(event: HookEvent) -> bool:
    """Return whether the last change of mode in the transcript was to plan mode. Few payloads report it."""
    path = os.path.join(event.directory, os.path.expanduser(valid_path(transcript_of(event))))
    if event.host not in _MODE_MARKS or not (os.path.isfile(path) and os.path.getsize(path)):
        return False
    import mmap

    entering, *others = _MODE_MARKS[event.host]
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        start = max(len(text) - _MAX_BYTES_SEARCHED, 0)
        entered = text.rfind(entering, start)
        return entered >= 0 and all(text.find(other, entered + len(entering)) < 0 for other in others)


def count_new_tokens(
    conversation: Conversation, event: HookEvent, path: str, *, is_fresh: bool = False
) -> TokenCounter:
    """Read the new part of the transcript, and store the new offset in the conversation.

    `is_fresh` says that the transcript began during the project, so none of it is history.
    """
    state = conversation.project.state
    counter = TokenCounter(conversation.transcript_state)
    counter.accounts.note_hook(None if state.paused else state.phase_id or "")
    reported = object_in(event.payload, "usage") if event.host in ("opencode", "kilo") else {}
    for message, tokens in reported.items():
        counter.add(message[:100], count(tokens))
    if path:
        path = os.path.join(event.directory, os.path.expanduser(valid_path(path)))
        size = os.path.getsize(path) if os.path.isfile(path) else None
        if conversation.transcript_path != storable(path):
            # What was said before there was a phase to work on, or before a resume, is not this project's.
            is_resumed = event.text("source") in ("resume", "fork")
            is_history = not is_fresh and (is_resumed or not state.phase_id)
            conversation.transcript_path = storable(path)
            conversation.transcript_offset = (size or 0) if is_history else 0
        if size is not None and size > conversation.transcript_offset:
            conversation.transcript_offset = _read(path, conversation.transcript_offset, counter)
        elif size is not None:
            conversation.transcript_offset = size  # a shorter file was rewritten, and holds nothing new
    if path or reported:
        conversation.transcript_state = counter.state
    return counter


def count_late_tokens(conversation: Conversation) -> TokenCounter:
    """Read the replies that were made before another conversation's last hook, but written after it.

    Newer replies are left to that conversation's own next hook, which alone knows where it works.
    """
    counter, path = TokenCounter(conversation.transcript_state, late_only=True), conversation.transcript_path
    if path and os.path.isfile(path) and os.path.getsize(path) > conversation.transcript_offset:
        conversation.transcript_offset = _read(path, conversation.transcript_offset, counter)
        conversation.transcript_state = counter.state
    return counter


def _read(path: str, offset: int, counter: TokenCounter) -> int:
    after_a_gap, deadline = offset > 0, time.monotonic() + _MAX_READ_SECONDS
    with open(path, "rb", buffering=256 * 1024) as file:
        file.seek(offset)
        while time.monotonic() < deadline and (line := file.readline(_MAX_LINE_BYTES)):
            if b'okens"' in line:
                counter.read_line(line, after_a_gap=after_a_gap)
            if counter.has_stopped or (not line.endswith(b"\n") and len(line) < _MAX_LINE_BYTES):
                break  # the host may still be writing it; either way, it is read again next time
            offset += len(line)
    return offset
