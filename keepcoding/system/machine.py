"""Answer the questions about the platform that the layers above need."""

import os
import sys

# Windows cannot start a script by its `#!` line. Git for Windows brings an `sh` that can.
STARTS_SCRIPTS = sys.platform != "win32"


def user_id() -> int | None:
    """Return None on Windows, where each user has a temp folder of their own."""
    if sys.platform == "win32":
        return None
    return os.geteuid()
