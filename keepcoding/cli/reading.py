"""The `status`, `context`, `poll` and `log` commands."""

from typing import Annotated

import typer

from keepcoding.briefing.fast_path import brief_text
from keepcoding.briefing.status import status_line
from keepcoding.cli.derived import operation_command, option
from keepcoding.cli.invocation import Invocation, Repo, command
from keepcoding.cli.screen import Screen
from keepcoding.domain.errors import UsageError
from keepcoding.domain.text import one_line
from keepcoding.operations import reading as operations
from keepcoding.system import locations

commands = typer.Typer()


@command(commands, "status", example="status --json", panel="Read")
def status(
    invocation: Invocation,
    repo: Repo = None,
    line: Annotated[bool, typer.Option("--line", help="Print one line, for a host's status line.")] = False,
) -> None:
    """Show each phase's status, and what waits for the operator."""
    if line and not invocation.as_json:
        print(status_line(locations.find(str(invocation.within(repo).directory))))
        return
    invocation.within(repo).run(operations.status, lambda screen, reply: screen.line(reply.text, "\n"))


@command(commands, "context", example="context", panel="Read")
def context(invocation: Invocation, repo: Repo = None) -> None:
    """Print the brief that an agent with no memory can resume from."""
    invocation.within(repo).run(operations.context, _show_brief)


@command(commands, "poll", example="poll 42", panel="Read")
def poll(
    invocation: Invocation,
    arguments: Annotated[
        list[str], typer.Argument(metavar="[REPO] SEQUENCE", help="The sequence that you last read.")
    ],
) -> None:
    """Print only the sections of the brief that changed."""
    *repo, sequence = arguments
    if len(repo) > 1 or not (sequence.isascii() and sequence.isdigit() and len(sequence) < 16):
        raise UsageError(
            "usage", "SEQUENCE is a whole number.", "Take it from `keep-coding context` or `status`."
        )
    invocation.within(repo[0] if repo else None).run(operations.poll, _show_brief, sequence=int(sequence))


def _show_brief(screen: Screen, reply: operations.BriefReply) -> None:
    screen.line(brief_text(reply.as_json()))


@operation_command(
    commands,
    "log",
    operations.log,
    example="log --type decision_recorded",
    panel="Read",
    since=option(min=0, metavar="SEQUENCE"),
    limit=option("--limit", "-n", min=0),
    type=option(),
    phase=option(),
    all_projects=option("--all"),
)
def _show_log(screen: Screen, reply: operations.EventLogReply) -> None:
    if reply.truncated:
        screen.line(("Earlier events are left out; --limit 0 shows them all.", "faint"))
    screen.table(
        [
            [
                (str(event.sequence), "faint"),
                (event.at, "faint"),
                event.type,
                event.phase or "",
                _summarise_event(event),
            ]
            for event in reply.events
        ],
        indent="",
    )


def _summarise_event(event: operations.LoggedEvent) -> str:
    parts = []
    for key, value in (event.model_extra or {}).items():
        if key in ("attempt", "codeTree", "counted", "refusedBy", "weakenings") or value in (None, "", [], 0):
            continue
        text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        parts.append(text[:7] if key == "commit" else text if isinstance(value, str) else f"{key}: {text}")
    return one_line(" · ".join(parts), 600)
