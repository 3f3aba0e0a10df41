"""Load Kingfisher's rules, which is the slowest step of a checkpoint."""

import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from keepcoding.system.files import make_private_folder

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

_loading = threading.Lock()


def scanner() -> "Scanner":
    with _loading:
        loaded = _load()
    _note_need(loaded.rules.cache_status != "bypassed")
    return loaded


def load_in_background() -> threading.Thread | None:
    """Load the rules on a thread, if a command has needed them since this was last done.

    The process waits for the thread at exit, so it is never the one that compiles them.
    """
    if _load.cache_info().currsize:
        return None
    try:
        _needed_mark().unlink()
    except OSError:
        return None
    import kingfisher_sdk  # noqa: F401  (here, so that no two threads import at once)

    thread = threading.Thread(target=_load_quietly, name="secret-rules")
    try:
        thread.start()
    except RuntimeError:  # the system has no thread left
        return None
    return thread


def _load_quietly() -> None:
    with suppress(Exception), _loading:  # whoever needs the rules loads them again, and gets the error then
        _load()


@cache
def _load() -> "Scanner":
    from kingfisher_sdk import Scanner

    return Scanner(base64=False)


@cache
def _note_need(are_compiled: bool) -> None:
    with suppress(OSError):
        if are_compiled:
            make_private_folder(_needed_mark().parent)
            _needed_mark().touch()


def _needed_mark() -> Path:
    from platformdirs import user_cache_path  # slow to import, and most commands meet no secret

    return user_cache_path("keep-coding", appauthor=False) / "secret-rules-needed"
