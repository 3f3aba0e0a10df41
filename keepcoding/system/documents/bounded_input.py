"""Read a file, a pipe or standard input that may be huge or may never end."""

import io
import json
import queue
import stat
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from keepcoding.domain.errors import PrerequisiteError, RefusedError, UsageError

SECONDS_FOR_A_WRITER = 2


def read_bytes(source: Path | None, what: str, max_bytes: int) -> bytes:
    """Read a file, or standard input if `source` is None."""
    with _opened(source, what, max_bytes) as file:
        return file.read()


def read_lines(source: Path | None, what: str, max_bytes: int, max_line_length: int) -> Iterator[str]:
    """Yield the decoded lines, with only one in memory at a time."""
    with _opened(source, what, max_bytes) as file:
        text = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)))
        try:
            while line := text.readline(max_line_length + 1):
                if len(line := line.removesuffix("\n")) > max_line_length:
                    raise _too_large(f"A line of the {what}", max_line_length)
                yield line
        except UnicodeDecodeError as error:
            raise not_text(what, error) from None


def not_text(what: str, error: UnicodeDecodeError) -> RefusedError:
    message = (
        f"The {what} is not {error.encoding.upper()} text: it has the byte {error.object[error.start]:#04x}."
    )
    return RefusedError("not-text", message, "Save it as UTF-8 text.")


class _SizeLimitedReader(io.RawIOBase):
    def __init__(self, file: BinaryIO, max_bytes: int, refusal: RefusedError) -> None:
        self._file = file
        self._left = max_bytes
        self._refusal = refusal

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self._file.read(len(buffer))
        self._left -= len(data)
        if self._left < 0:
            raise self._refusal
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def _opened(source: Path | None, what: str, max_bytes: int) -> Iterator[io.BufferedReader]:
    refusal = _too_large(f"The {what}", max_bytes)
    if source is None:
        if sys.stdin is None or sys.stdin.isatty():
            message = f"The {what} is read from standard input, which is a terminal."
            raise UsageError("no-input", message, "Pipe it in, or name a file.")
        yield io.BufferedReader(_SizeLimitedReader(sys.stdin.buffer, max_bytes, refusal))
        return
    try:
        status = source.stat()
        if status.st_size > max_bytes:
            raise refusal
        with _open_pipe(source, what) if stat.S_ISFIFO(status.st_mode) else source.open("rb") as file:
            yield io.BufferedReader(_SizeLimitedReader(file, max_bytes, refusal))
    except OSError as error:
        raise _unreadable(source, what, error.strerror) from None


def _open_pipe(source: Path, what: str) -> BinaryIO:
    """Open a named pipe, but give up if no writer connects. A plain `open` would wait forever."""
    opened: queue.SimpleQueue[BinaryIO | OSError] = queue.SimpleQueue()

    def wait_for_writer() -> None:
        try:
            opened.put(source.open("rb"))
        except OSError as error:
            opened.put(error)

    threading.Thread(target=wait_for_writer, daemon=True).start()
    try:
        file = opened.get(timeout=SECONDS_FOR_A_WRITER)
    except queue.Empty:
        raise _unreadable(source, what, "it is a pipe that nothing writes to") from None
    if isinstance(file, OSError):
        raise file
    return file


def _unreadable(source: Path, what: str, why: str | None) -> PrerequisiteError:
    message = f"Cannot read the {what} {source}: {why}."
    return PrerequisiteError("unreadable-file", message, "Check the path and try again.")


def _too_large(subject: str, max_bytes: int) -> RefusedError:
    message = f"{subject} is larger than the limit of {max_bytes:,} bytes."
    return RefusedError("too-large", message, "Shorten it.")
