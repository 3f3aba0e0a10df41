"""decide, failure and usage."""

from typing import Annotated

import typer

from keepcoding.cli.invocation import Invocation, command
from keepcoding.cli.screen import Screen
from keepcoding.domain.spending import amount, duration
from keepcoding.operations import notes as operations

commands = typer.Typer()

OfPhase = Annotated[str | None, typer.Option("--phase", help="By default the one in progress.")]


@command(
    commands,
    "decide",
    example='decide "Round to cents" --rationale "Invoices show two decimals"',
    panel="Record",
)
def decide(
    invocation: Invocation,
    title: Annotated[str, typer.Argument(help="What was decided.")],
    rationale: Annotated[str, typer.Option(metavar="TEXT", help="Why.")],
    alternative: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="What was rejected.")] = None,
    phase: OfPhase = None,
) -> None:
    """Record a decision, for the brief and the claim graph."""
    invocation.run(
        operations.decide,
        lambda screen, reply: screen.line(f"Recorded {reply.id}."),
        title=title,
        rationale=rationale,
        alternatives=alternative,
        phase=phase,
    )


@command(commands, "failure", example='failure "Floats lose cents; use Decimal"', panel="Record")
def failure(
    invocation: Invocation,
    summary: Annotated[str, typer.Argument(help="The approach, and why it did not work.")],
    fingerprint: Annotated[
        str | None, typer.Option(help="Failures with the same one are counted together.")
    ] = None,
    phase: OfPhase = None,
) -> None:
    """Record an approach that did not work."""
    invocation.run(operations.failure, _show_failure, summary=summary, fingerprint=fingerprint, phase=phase)


def _show_failure(screen: Screen, reply: operations.FailureReply) -> None:
    screen.line(
        "Recorded." if reply.count == 1 else f"That has now failed {reply.count} times. Try another way."
    )


@command(commands, "usage", example="usage --tokens 12000 --cost-usd 0.18", panel="Record")
def usage(
    invocation: Invocation,
    tokens: Annotated[int | None, typer.Option(metavar="N", help="Tokens to add.")] = None,
    cost_usd: Annotated[float | None, typer.Option(metavar="X", help="Dollars to add.")] = None,
    phase: OfPhase = None,
) -> None:
    """Add to what the phase has spent."""
    invocation.run(operations.usage, _show_usage, tokens=tokens, cost_usd=cost_usd, phase=phase)


def _show_usage(screen: Screen, reply: operations.UsageReply) -> None:
    spent = f"{reply.tokens:,} tokens, {amount('cost', reply.cost_usd)} and {duration(reply.wall_clock_ms)}"
    screen.line(f"The project has used {spent}.", (" It is over budget." if reply.over_budget else "", "bad"))
    for budget in reply.budgets:
        screen.line(f"  {budget}")
