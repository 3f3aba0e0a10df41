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
        return _load()


def load_in_background() -> threading.Thread | None:
    """Load the rules on a thread.

    The process waits for it at exit, so this is done only if they are already compiled.
    """
    if _load.cache_info().currsize or not _compiled_mark().exists():
        return None
    import kingfisher_sdk  # noqa: F401  (here, so that no two threads import at once)

    thread = threading.Thread(target=_load_quietly, name="secret-rules")
    try:
        thread.start()
    except RuntimeError:  # the system has no thread left
        return None
    return thread


def _load_quietly() -> None:
    with suppress(Exception):  # whoever needs the rules loads them again, and gets the error then
        scanner()


@cache
def _load() -> "Scanner":
    from kingfisher_sdk import Scanner

    loaded, mark = Scanner(base64=False), _compiled_mark()
    with suppress(OSError):
        if loaded.rules.cache_status == "bypassed":
            mark.unlink(missing_ok=True)
        else:
            make_private_folder(mark.parent)
            mark.touch()
    return loaded


def _compiled_mark() -> Path:
    from platformdirs import user_cache_path  # slow to import, and most commands meet no secret

    return user_cache_path("keep-coding", appauthor=False) / "secret-rules-compiled"
