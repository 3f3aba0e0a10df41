"""Tell the operator that the job waits for them, is blocked or is complete."""

import json
import os
from contextlib import suppress

from keepcoding.domain.command_line import parse_command
from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.text import one_line
from keepcoding.execution.policy_file import load_policy
from keepcoding.git.repository import Repository
from keepcoding.system.notifications import run_quietly, show_on_desktop
from keepcoding.system.secrets.scanner import mask_secrets


def notify(repo: Repository, event: str, message: str) -> None:
    """Show a desktop notification, and run the policy's `notifyCommand`. `event` is a word such as `blocked`."""
    message = one_line(mask_secrets(message), 500)
    show_on_desktop(f"Keep Coding: {one_line(repo.root.name)} is {event}", message)
    with suppress(KeepCodingError):  # an unreadable policy is reported wherever a command has to run
        if command := load_policy(repo)[0].notify_command:
            line, facts = parse_command(command), {"event": event, "message": message, "root": str(repo.root)}
            variables = {f"KEEP_CODING_{name.upper()}": value for name, value in facts.items()}
            argv = list(map(os.path.expanduser, line.argv))
            run_quietly(argv, line.settings | variables, json.dumps(facts).encode() + b"\n", str(repo.root))
