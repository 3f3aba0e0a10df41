"""playbook suggest, remember and forget."""

from typing import Annotated

import typer

from keepcoding.cli.invocation import Invocation, command, group
from keepcoding.cli.screen import Screen
from keepcoding.operations import playbook as operations

commands = typer.Typer()
playbook = group(
    commands,
    "playbook",
    "Reuse what earlier projects learned.",
    example="playbook suggest database migration",
    panel="Knowledge",
)


@command(playbook, "suggest", example="playbook suggest database migration")
def suggest(
    invocation: Invocation,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[WORDS]...", help="By default the project's goal.")
    ] = None,
    limit: Annotated[int, typer.Option(metavar="N", help="At most this many.")] = 8,
) -> None:
    """Find phase templates, failures and anti-patterns, best first."""
    invocation.run(
        operations.playbook_suggest, _show_suggestions, query=" ".join(words or []) or None, limit=limit
    )


def _show_suggestions(screen: Screen, reply: operations.SuggestReply) -> None:
    if not reply.suggestions:
        screen.line("Nothing in the playbook matches." if reply.enabled else "This project has not opted in.")
    for lesson in reply.suggestions:
        screen.line((lesson.kind, "strong"), f": {lesson.title}  ", (lesson.id, "faint"))
        if lesson.detail:
            screen.line(f"  {lesson.detail}")
        if lesson.template:
            screen.line(("  Scope: ", "faint"), ", ".join(lesson.template["allowedScope"]))
            screen.line(("  Checks: ", "faint"), "; ".join(lesson.commands))


@command(playbook, "remember", example="playbook remember discount")
def remember(
    invocation: Invocation,
    phase: Annotated[
        str | None,
        typer.Argument(metavar="[PHASE]", help="By default the one in progress, or the last that passed."),
    ] = None,
) -> None:
    """Keep a phase as a template for later projects."""
    invocation.run(
        operations.playbook_remember,
        lambda screen, reply: screen.line(f"Remembered as {reply.lesson.id}: {reply.lesson.title}"),
        phase=phase,
    )


@command(playbook, "forget", example="playbook forget pb-1a2b3c4d5e")
def forget(
    invocation: Invocation, name: Annotated[str, typer.Argument(metavar="ID", help="The entry.")]
) -> None:
    """Remove one entry."""
    invocation.run(operations.playbook_forget, lambda screen, reply: screen.line("Forgotten."), id=name)
