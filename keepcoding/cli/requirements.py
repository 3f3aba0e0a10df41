"""The `prove` and `confirm` commands."""

import typer

from keepcoding.cli.derived import argument, operation_command, option
from keepcoding.cli.screen import Screen
from keepcoding.operations import requirements as operations

commands = typer.Typer()


@operation_command(
    commands,
    "confirm",
    operations.confirm,
    example='confirm 2 --note "Checked on a phone"',
    panel="Operator",
    number=argument("N"),
    note=option(metavar="TEXT"),
)
@operation_command(
    commands,
    "prove",
    operations.prove,
    example="prove 1 --test tests/test_cart.py::test_discount",
    panel="Work",
    number=argument("N"),
    test=option(metavar="ID"),
    command=option(metavar="COMMAND"),
)
def _show_requirement(screen: Screen, reply: operations.RequirementReply) -> None:
    screen.line((reply.line, "bad" if reply.state == "open" else "good"))
