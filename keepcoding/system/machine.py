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


def program_endings() -> list[str]:
    """Return the endings that Windows tries on a program's name, so that `./gradlew` runs `gradlew.bat`."""
    return [] if STARTS_SCRIPTS else os.environ.get("PATHEXT", ".COM;.EXE;.BAT;.CMD").lower().split(";")
