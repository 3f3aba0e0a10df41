"""The `doctor` command."""

import typer

from keepcoding.cli.derived import operation_command
from keepcoding.cli.screen import Cell, Screen
from keepcoding.operations import doctor as operations

commands = typer.Typer()

_MARKS: dict[str, Cell] = {"ok": ("✓", "good"), "warning": ("!", "warning"), "problem": ("✗", "bad")}


@operation_command(commands, "doctor", operations.doctor, example="doctor", panel="Read")
def _show(screen: Screen, reply: operations.DoctorReply) -> None:
    width = max(len(check.name) for check in reply.checks)
    for check in reply.checks:
        screen.line(_MARKS[check.outcome], f" {check.name:<{width}}  {check.message}")
        if check.hint:
            screen.line(" " * (width + 4), (check.hint, "faint"))
