"""Turn any exception into an error with a cause, a next step and an exit code."""

import errno
import os
import tempfile
import traceback

from keepcoding.domain.errors import KeepCodingError, OperationalError
from keepcoding.system import disks

_HINTS = {
    errno.ENOSPC: disks.FREE_SPACE,
    errno.EDQUOT: disks.FREE_SPACE,
    errno.EROFS: disks.READ_ONLY,
    errno.EACCES: disks.PERMISSIONS,
    errno.EPERM: disks.PERMISSIONS,
}


def explain(error: Exception) -> KeepCodingError:
    if isinstance(error, KeepCodingError):
        return error
    if isinstance(error, OSError):
        return _from_os_error(error)
    if isinstance(error, MemoryError):
        hint = "Free some memory or raise its cap, then try again."
        return OperationalError("system-error", "There is not enough memory for this.", hint)
    return KeepCodingError(
        "internal-error", f"A bug in Keep Coding: {type(error).__name__}: {error}", _report(error)
    )


def _from_os_error(error: OSError) -> OperationalError:
    cause, place = error.strerror or str(error), error.filename2 or error.filename
    hint = _HINTS.get(error.errno or 0, "Fix that, then try again.")
    if cause.startswith("No usable temporary directory"):
        hint = "Make room in one of those, or set TMPDIR to a folder that can be written; then try again."
    elif error.errno == errno.ENOSPC and not place and disks.is_full(disks.temp_folder()):
        place = disks.temp_folder()
    return OperationalError("system-error", f"{cause}: {place}." if place else f"{cause}.", hint)


def _report(error: Exception) -> str:
    try:
        descriptor, path = tempfile.mkstemp(prefix="keep-coding-bug-", suffix=".log")
        with os.fdopen(descriptor, "w", encoding="utf-8", errors="backslashreplace") as log:
            traceback.print_exception(error, file=log)
    except OSError:
        return "Please report it."
    return f"Please report it, with the details in {path}"
