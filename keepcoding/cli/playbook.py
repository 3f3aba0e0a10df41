"""The `playbook` commands."""

import typer

from keepcoding.cli.derived import argument, operation_command, option, words
from keepcoding.cli.invocation import group
from keepcoding.cli.screen import Screen
from keepcoding.operations import playbook as operations
from keepcoding.operations.catalogue import Reply

commands = typer.Typer()
playbook = group(
    commands,
    "playbook",
    "Reuse what earlier projects learned.",
    example="playbook suggest database migration",
    panel="Knowledge",
)


@operation_command(
    playbook,
    "suggest",
    operations.playbook_suggest,
    example="playbook suggest database migration",
    query=words("[WORDS]..."),
    limit=option(),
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


@operation_command(
    playbook,
    "remember",
    operations.playbook_remember,
    example="playbook remember discount",
    phase=argument("[PHASE]"),
)
def _show_template(screen: Screen, reply: operations.TemplateReply) -> None:
    screen.line(f"Remembered as {reply.lesson.id}: {reply.lesson.title}")


@operation_command(
    playbook, "forget", operations.playbook_forget, example="playbook forget pb-1a2b3c4d5e", id=argument()
)
def _show_forgotten(screen: Screen, reply: Reply) -> None:
    screen.line("Forgotten.")
