"""What the layers above may ask about the platform."""

import os
import sys

# Windows cannot start a script by its `#!` line. Git for Windows brings an `sh` that can.
STARTS_SCRIPTS = sys.platform != "win32"


def user_id() -> int | None:
    """None on Windows, where each user has a temp folder of their own."""
    if sys.platform == "win32":
        return None
    return os.geteuid()
