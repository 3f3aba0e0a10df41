"""Show a desktop notification, and run the operator's own notification command."""

import html
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

_WAIT_SECONDS = 5  # a slower command is left to finish by itself
_APPLE_SCRIPT = (
    "on run argv",
    "display notification (item 2 of argv) with title (item 1 of argv)",
    "end run",
)
_WINDOWS_TOAST = (
    "$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications,"
    " ContentType = WindowsRuntime];"
    "$toast = $manager::GetTemplateContent('ToastText02'); $lines = $toast.GetElementsByTagName('text');"
    "$lines.Item(0).InnerText = $env:KEEP_CODING_TITLE; $lines.Item(1).InnerText = $env:KEEP_CODING_MESSAGE;"
    r"$sender = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe';"
    "$manager::CreateToastNotifier($sender).Show([Windows.UI.Notifications.ToastNotification]::new($toast))"
)


def show_on_desktop(title: str, message: str) -> None:
    """The text is passed as data, and never as part of a script. The title must not start with a dash."""
    if os.environ.get("KEEP_CODING_DESKTOP_NOTIFICATIONS") == "0":
        return
    commands = {
        "darwin": ["osascript", *(word for line in _APPLE_SCRIPT for word in ("-e", line)), title, message],
        "win32": ["powershell", "-NoProfile", "-NonInteractive", "-Command", _WINDOWS_TOAST],
    }
    argv = commands.get(sys.platform, ["notify-send", "--", title, html.escape(message, quote=False)])
    run_quietly(argv, {"KEEP_CODING_TITLE": title, "KEEP_CODING_MESSAGE": message})


def run_quietly(
    argv: Sequence[str], variables: Mapping[str, str], stdin: bytes = b"", cwd: str | None = None
) -> None:
    """A notification that fails must not fail the work that it reports."""
    with suppress(OSError, subprocess.TimeoutExpired):
        process = subprocess.Popen(
            argv,
            cwd=cwd,
            env={**os.environ, **variables},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        process.communicate(stdin, timeout=_WAIT_SECONDS)
