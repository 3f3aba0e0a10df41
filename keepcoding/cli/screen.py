"""All terminal output goes through this module, which escapes control characters."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, TextIO

from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.text import one_line, printable

Style = Literal["plain", "good", "bad", "warning", "strong", "faint"]
Cell = str | tuple[str, Style]

_CODES = {"good": "32", "bad": "31", "warning": "33", "strong": "1", "faint": "2"}
_SECONDS_BETWEEN_LOGGED_UPDATES = 15


class Screen:
    def __init__(self, stream: TextIO | None = None) -> None:
        self._stream = stream or sys.stdout
        self._colour = (
            self._stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        )

    def line(self, *cells: Cell) -> None:
        """Print the cells side by side; a cell is text, or text with a style."""
        print("".join(map(self._styled, cells)).rstrip(" "), file=self._stream)

    def table(self, rows: Sequence[Sequence[Cell]], indent: str = "  ") -> None:
        widths = [max(len(_text(cell)) for cell in column) for column in zip(*rows, strict=True)]
        for row in rows:
            padded = [
                (cell, " " * (width - len(_text(cell)) + 2)) for cell, width in zip(row, widths, strict=True)
            ]
            self.line(indent, *(part for pair in padded for part in pair))

    def _styled(self, cell: Cell) -> str:
        code = _CODES.get(cell[1]) if self._colour and isinstance(cell, tuple) else None
        return f"\x1b[{code}m{_text(cell)}\x1b[0m" if code else _text(cell)


def _text(cell: Cell) -> str:
    return printable(cell if isinstance(cell, str) else cell[0])


def show_json(document: object) -> None:
    print(json.dumps(document, separators=(",", ":")))


def show_error(error: KeepCodingError, as_json: bool) -> int:
    if as_json:
        show_json(error.as_json())
    else:
        screen = Screen(sys.stderr)
        screen.line(("Error: ", "bad"), error.message)
        screen.line(("Next: ", "strong"), error.hint)
    return error.exit_code


@contextmanager
def progress_display() -> Iterator[Callable[[str], None]]:
    """Show a spinner on a terminal. Otherwise print one line per step, where a message is `step · detail`."""
    if not sys.stderr.isatty():
        yield _ProgressLog()
        return

    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=True)
    status = console.status("")

    def update(message: str) -> None:
        status.update(Text(one_line(message, max(console.width - 4, 20))))
        status.start()

    try:
        yield update
    finally:
        status.stop()


class _ProgressLog:
    def __init__(self) -> None:
        self._step = ""
        self._printed_at = 0.0

    def __call__(self, message: str) -> None:
        step = message.partition(" · ")[0]
        if step != self._step or time.monotonic() - self._printed_at > _SECONDS_BETWEEN_LOGGED_UPDATES:
            self._step, self._printed_at = step, time.monotonic()
            print(one_line(message), file=sys.stderr)
