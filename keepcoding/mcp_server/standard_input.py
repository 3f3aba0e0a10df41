"""Read one message from each line of standard input, within limits. The SDK would read a line of any length."""

import io
import os
import re
import sys
from collections.abc import Callable
from typing import BinaryIO

from mcp import types

from keepcoding.domain.errors import RefusedError
from keepcoding.system.documents.limits import LimitExceededError, check_json

MAX_MESSAGE_BYTES = 16 * 1024 * 1024
_PARTS_DISCARDED = 32

# Clients write the id either before the parameters or last.
_ID = r'"id"\s*:\s*(\d{1,18}\b|"[ !#-\[\]-~]{0,200}")'
_ID_FIRST = re.compile(r"\s*\{[^{]*?" + _ID)
_ID_LAST = re.compile(_ID + r"[^{}]*\}\s*\Z")


def take_standard_input() -> BinaryIO:
    """Return standard input and replace it with an empty one, so that a child process cannot consume a message."""
    try:
        descriptor = sys.stdin.fileno()
    except io.UnsupportedOperation:
        return sys.stdin.buffer
    ours = os.dup(descriptor)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), descriptor)
    return open(ours, "rb", closefd=False)  # a thread may still be reading when the server ends


class Messages(io.TextIOBase):
    """A message that exceeds a limit is answered through `refuse`. One that never ends closes the input."""

    def __init__(self, stream: BinaryIO, refuse: Callable[[types.JSONRPCError], None]) -> None:
        self._stream = stream
        self._refuse = refuse
        self.failure: RefusedError | None = None

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        while line := self._stream.readline(MAX_MESSAGE_BYTES + 1):
            if _is_unfinished(line):
                cause = f"it is larger than {MAX_MESSAGE_BYTES:,} bytes"
                if (ending := self._end_of(line)) is None:
                    message = f"A message does not end: {cause}."
                    self.failure = RefusedError("too-large", message, "Send one JSON message on each line.")
                    break
                self._refuse(_refusal(line, ending, cause))
                continue
            text = line.decode(errors="replace")
            try:
                check_json(text)
            except LimitExceededError as error:
                self._refuse(_refusal(line, line, str(error)))
            else:
                return text
        return ""

    def _end_of(self, part: bytes) -> bytes | None:
        for _ in range(_PARTS_DISCARDED):
            earlier, part = part[-500:], self._stream.readline(MAX_MESSAGE_BYTES + 1)
            if not _is_unfinished(part):
                return earlier + part
        return None


def _is_unfinished(part: bytes) -> bool:
    return len(part) > MAX_MESSAGE_BYTES and not part.endswith(b"\n")


def _refusal(start: bytes, ending: bytes, cause: str) -> types.JSONRPCError:
    found = _ID_FIRST.match(start[:500].decode("latin-1")) or _ID_LAST.search(ending[-500:].decode("latin-1"))
    name = found and (found[1].strip('"') if found[1].startswith('"') else int(found[1]))
    error = types.ErrorData(
        code=types.INVALID_REQUEST, message=f"The message is past a limit: {cause}. Send less at a time."
    )
    return types.JSONRPCError(jsonrpc="2.0", id=name, error=error)
