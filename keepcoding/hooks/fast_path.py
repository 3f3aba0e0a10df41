"""Run `keep-coding hook EVENT`. After any error the host continues, and the error is logged for `doctor`."""

import os
import sys

from keepcoding.domain.hook_settings import COPILOT_HOOKS
from keepcoding.domain.text import decode, one_line
from keepcoding.hooks import dialects
from keepcoding.hooks.events import HookEvent
from keepcoding.hooks.handler import HookHandler
from keepcoding.hooks.json_parser import loads
from keepcoding.hooks.projects import ProjectFinder
from keepcoding.system import hook_traces, locations
from keepcoding.system.time_limit import TimeLimit

MAX_INPUT_BYTES = 64 * 1024 * 1024
MAX_SECONDS = 5.0
_MAX_DISCARDED_MEBIBYTES = 512


def answer(argv: list[str]) -> int | None:
    """Return None for help and for any form that a host would not write, so the full command line handles it."""
    event, host, auto_init = "", None, False
    words = iter(argv[1:])
    for word in words:
        if word == "--host":
            host = next(words, "")
        elif word.startswith("--host="):
            host = word.partition("=")[2]
        elif word == "--auto-init":
            auto_init = True
        elif event or word.startswith("-"):
            return None
        else:
            event = word
    if not event or (sys.stdin is not None and sys.stdin.isatty()):
        return None
    return respond(event, host, os.curdir, auto_init)


def respond(name: str, host: str | None, directory: str, auto_init: bool) -> int:
    """Handle one event. An error never gives exit code 2, because hosts treat that as a denial."""
    kind, assumed_host = dialects.kind_of(name) or (None, "claude")
    host = assumed_host if host is None else host
    if host not in dialects.DIALECTS:
        hosts = ", ".join(dialects.DIALECTS)
        print(
            f"Error: There is no host named `{one_line(host)}`.\nNext: Use one of {hosts}.", file=sys.stderr
        )
        return 1

    if host in ("claude", "vscode") and (root := os.environ.get("COPILOT_PROJECT_DIR")):
        # Copilot CLI also runs these hosts' hooks, but needs replies in its own format.
        if os.path.exists(os.path.join(root, COPILOT_HOOKS)):
            return 0
        host = "copilot"

    projects, handler = ProjectFinder(), None
    try:
        with TimeLimit(MAX_SECONDS) as limit:
            event = HookEvent(name, kind or dialects.OTHER, host, _read_payload(), os.path.abspath(directory))
            directory, projects.conversation = event.directory, event.conversation
            if location := locations.find(directory):
                hook_traces.stamp(location.state_dir, host)
            if kind is None:
                raise ValueError("this event is not one that Keep Coding knows")
            handler = HookHandler(event, projects, limit, auto_init)
            handler.handle()
    except Exception as error:
        _log(directory, f"{host} {name}: {type(error).__name__}: {error}")
    finally:
        projects.close()
    if not (handler and handler.has_denied):
        dialects.DIALECTS[host].allow(kind or dialects.OTHER)
    return handler.exit_code if handler else 0


def _read_payload() -> dict[str, object]:
    data = sys.stdin.buffer.read(MAX_INPUT_BYTES + 1) if sys.stdin else b""
    if len(data) > MAX_INPUT_BYTES:
        for _ in range(_MAX_DISCARDED_MEBIBYTES):  # a host may fail if it cannot finish writing
            if not sys.stdin.buffer.read(1024 * 1024):
                break
        raise ValueError(f"the input is larger than {MAX_INPUT_BYTES:,} bytes")
    # Hosts send plain UTF-8, which needs no import of `json`.
    payload = loads(data.decode(errors="replace") if data.startswith(b'{"') else decode(data))
    if not isinstance(payload, dict):
        raise ValueError("the input is not a JSON object")
    return payload


def _log(directory: str, line: str) -> None:
    try:
        location = locations.find(directory)
    except (OSError, ValueError):
        return
    if location:
        hook_traces.log(location.state_dir, one_line(line, 400))
