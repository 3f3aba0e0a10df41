"""Give any exception a cause, a next step and an exit code, for whichever door it reaches."""

import errno
import os
import tempfile
import traceback

from keepcoding.domain.errors import KeepCodingError, OperationalError

_HINTS = {
    errno.ENOSPC: "Free some disk space, then try again.",
    errno.EROFS: "This folder is read-only here. From an agent's sandbox, use the MCP tool instead.",
    errno.EACCES: "Check the permissions. From an agent's sandbox, use the MCP tool instead.",
}


def explain(error: Exception) -> KeepCodingError:
    if isinstance(error, KeepCodingError):
        return error
    if isinstance(error, OSError):
        place = f": {error.filename}" if error.filename else ""
        hint = _HINTS.get(error.errno or 0, "Mend that, then try again.")
        return OperationalError("system-error", f"{error.strerror or error}{place}.", hint)
    return KeepCodingError(
        "internal-error", f"A bug in Keep Coding: {type(error).__name__}: {error}", _report(error)
    )


def _report(error: Exception) -> str:
    try:
        descriptor, path = tempfile.mkstemp(prefix="keep-coding-bug-", suffix=".log")
        with os.fdopen(descriptor, "w", encoding="utf-8", errors="backslashreplace") as log:
            traceback.print_exception(error, file=log)
    except OSError:
        return "Please report it."
    return f"Please report it, with the details in {path}"
