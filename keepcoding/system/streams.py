"""Set up and flush this process's standard streams. The fast path imports this."""

import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_OPERATIONAL_FAILURE = 4
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def use_utf8() -> None:
    """Print UTF-8 whatever the locale, and never fail on a file name that is not valid text."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def exit_after(command: "Callable[[list[str]], int]", argv: list[str]) -> None:
    try:
        exit_code = command(argv)
        sys.stdout.flush()
    except KeyboardInterrupt:
        exit_code = _INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        exit_code = _PIPE_CLOSED
    except OSError as error:  # commands explain their own failures, so writing the reply failed
        _discard_output()
        _print_error(f"Error: The reply could not be written: {error.strerror}.\nNext: Send it elsewhere.\n")
        exit_code = _OPERATIONAL_FAILURE
    gc.freeze()  # skips a final garbage collection of everything that was imported
    sys.exit(exit_code)


def _discard_output(descriptor: int = 1) -> None:
    """Redirect the stream to the null device, or Python's flush at exit would print a second error."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def _print_error(text: str) -> None:
    try:
        os.write(2, text.encode())
    except OSError:
        _discard_output(2)
