"""The `decide`, `failure` and `usage` commands."""

import typer

from keepcoding.cli.derived import argument, operation_command, option
from keepcoding.cli.screen import Screen
from keepcoding.domain.spending import amount, duration
from keepcoding.operations import notes as operations

commands = typer.Typer()


@operation_command(
    commands,
    "decide",
    operations.decide,
    example='decide "Round to cents" --rationale "Invoices show two decimals"',
    panel="Record",
    title=argument(),
    rationale=option(),
    alternatives=option("--alternative"),
    phase=option(),
)
def _show_decision(screen: Screen, reply: operations.DecideReply) -> None:
    screen.line(f"Recorded {reply.id}.")


@operation_command(
    commands,
    "failure",
    operations.failure,
    example='failure "Floats lose cents; use Decimal"',
    panel="Record",
    summary=argument(),
    fingerprint=option(),
    phase=option(),
)
def _show_failure(screen: Screen, reply: operations.FailureReply) -> None:
    screen.line(
        "Recorded." if reply.count == 1 else f"That has now failed {reply.count} times. Try another way."
    )


@operation_command(
    commands,
    "usage",
    operations.usage,
    example="usage --tokens 12000 --cost-usd 0.18",
    panel="Record",
    tokens=option(),
    cost_usd=option(),
    phase=option(),
)
def _show_usage(screen: Screen, reply: operations.UsageReply) -> None:
    spent = f"{reply.tokens:,} tokens, {amount('cost', reply.cost_usd)} and {duration(reply.wall_clock_ms)}"
    screen.line(f"The project has used {spent}.", (" It is over budget." if reply.over_budget else "", "bad"))
    for budget in reply.budgets:
        screen.line(f"  {budget}")
