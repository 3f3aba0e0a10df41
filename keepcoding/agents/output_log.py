"""Write an agent's output to a file while it runs, as plain text with secrets masked."""

import os
import re
import time
from collections import deque
from pathlib import Path

from keepcoding.agents.reply import readable
from keepcoding.execution.command_output import without_credentials
from keepcoding.system.secrets.evidence_text import without_terminal_codes
from keepcoding.system.secrets.scanner import mask_secrets

MAX_OUTPUT_BYTES = 32 * 1024 * 1024
_MAX_BATCH_BYTES = 1024 * 1024
_OPEN_KEY = re.compile(rb"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?:(?!-----END).){0,16000}\Z", re.DOTALL)


class Stream:
    """One pipe. `add` is called on the thread that reads it, and everything else on the caller's."""

    def __init__(self) -> None:
        self._chunks: deque[bytes] = deque()
        self._received = 0
        self._rest = b""

    def add(self, chunk: bytes) -> None:
        self._received += len(chunk)
        if self._received <= MAX_OUTPUT_BYTES:
            self._chunks.append(chunk)

    def take(self, is_last: bool) -> bytes:
        """Return whole lines and whole keys only, because half a secret would not be recognised."""
        data = b"".join([self._rest, *(self._chunks.popleft() for _ in range(len(self._chunks)))])
        end = data.rfind(b"\n") + 1
        if is_last and self._received <= MAX_OUTPUT_BYTES:
            end = len(data)
        elif key := _OPEN_KEY.search(data, max(end - 16100, 0), end):
            end = data.rfind(b"\n", 0, key.start()) + 1
        data, self._rest = data[:end], data[end:]
        if len(data) <= _MAX_BATCH_BYTES:
            return data
        head, tail = data[:65536].rpartition(b"\n")[0], data[-65536:].partition(b"\n")[2]
        return f"\n[{len(data) - len(head) - len(tail):,} bytes of output left out]\n".encode().join(
            (head, tail)
        )


class OutputLog:
    def __init__(self, path: Path) -> None:
        self.streams = (Stream(), Stream())
        self.latest_line = ""
        self.last_news = time.monotonic()  # a line that only repeats an earlier one is no sign of work
        self._path = path
        self._seen: set[int] = set()

    def flush(self, *, is_last: bool = False) -> None:
        lines = [
            line.decode(errors="replace")
            for stream in self.streams
            for line in stream.take(is_last).splitlines()
        ]
        if news := set(map(hash, lines)) - self._seen:
            self._seen |= news
            self.last_news = time.monotonic()
        text = masked("".join(map(readable, lines)))
        with self._path.open("a", encoding="utf-8") as file:
            file.write(text)
        self.latest_line = text.rstrip().rpartition("\n")[2] or self.latest_line


def masked(text: str) -> str:
    data = without_credentials(text.encode(errors="replace"), os.environ)
    return mask_secrets(without_terminal_codes(data))
