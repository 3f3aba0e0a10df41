"""Read a file, a pipe or standard input that may be huge or may never end."""

import io
import queue
import stat
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from keepcoding.domain.errors import PrerequisiteError, RefusedError, UsageError
from keepcoding.domain.text import decode, encoding_of

SECONDS_FOR_A_WRITER = 2


def read_bytes(source: Path | None, what: str, most_bytes: int) -> bytes:
    """None is standard input."""
    with _opened(source, what, most_bytes) as file:
        return file.read()


def read_lines(source: Path | None, what: str, most_bytes: int, longest_line: int) -> Iterator[str]:
    """The lines that `decode` would give, with only one in memory at a time."""
    with _opened(source, what, most_bytes) as file:
        encoding = encoding_of(file.peek(4)[:4])
        is_wide = encoding.startswith(("utf-16", "utf-32"))
        # Latin-1 keeps the bytes as they are, for `decode` to tell UTF-8 from Windows-1252.
        text = io.TextIOWrapper(file, encoding if is_wide else "latin-1", "replace")
        while line := text.readline(longest_line + 1):
            if len(line := line.removesuffix("\n")) > longest_line:
                raise _too_large(f"A line of the {what}", longest_line)
            yield line if is_wide or line.isascii() else decode(line.encode("latin-1"))


class _Counted(io.RawIOBase):
    def __init__(self, file: BinaryIO, most_bytes: int, refusal: RefusedError) -> None:
        self._file = file
        self._left = most_bytes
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
def _opened(source: Path | None, what: str, most_bytes: int) -> Iterator[io.BufferedReader]:
    refusal = _too_large(f"The {what}", most_bytes)
    if source is None:
        if sys.stdin is None or sys.stdin.isatty():
            message = f"The {what} is read from standard input, which is a terminal."
            raise UsageError("no-input", message, "Pipe it in, or name a file.")
        yield io.BufferedReader(_Counted(sys.stdin.buffer, most_bytes, refusal))
        return
    try:
        status = source.stat()
        if status.st_size > most_bytes:
            raise refusal
        with _open_pipe(source, what) if stat.S_ISFIFO(status.st_mode) else source.open("rb") as file:
            yield io.BufferedReader(_Counted(file, most_bytes, refusal))
    except OSError as error:
        raise _unreadable(source, what, error.strerror) from None


def _open_pipe(source: Path, what: str) -> BinaryIO:
    """A plain `open` would wait for ever for a writer. One that is there may take as long as it likes."""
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


def _too_large(subject: str, most_bytes: int) -> RefusedError:
    message = f"{subject} is larger than the limit of {most_bytes:,} bytes."
    return RefusedError("too-large", message, "Shorten it.")
