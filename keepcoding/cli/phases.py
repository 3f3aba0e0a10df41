"""start, checkpoint, request and block."""

from typing import Annotated

import typer

from keepcoding.cli.gate_report import show_gates
from keepcoding.cli.invocation import Invocation, command
from keepcoding.cli.screen import Screen
from keepcoding.domain.errors import UsageError
from keepcoding.domain.records import PhaseStatus
from keepcoding.domain.text import counted, one_line
from keepcoding.operations import phases as operations

commands = typer.Typer()

CurrentPhase = Annotated[
    str | None, typer.Argument(metavar="[PHASE]", help="By default the one in progress.")
]


@command(commands, "start", example="start discount --include shop/cart.py", panel="Work")
def start(
    invocation: Invocation,
    phase: Annotated[
        str | None, typer.Argument(metavar="[PHASE]", help="By default the next ready one.")
    ] = None,
    include: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Make an earlier, uncommitted edit part of the phase."),
    ] = None,
    reopen: Annotated[bool, typer.Option("--reopen", help="Work on a completed phase again.")] = False,
) -> None:
    """Start a phase."""
    invocation.run(operations.start, _show_start, phase=phase, include=include, reopen=reopen)


def _show_start(screen: Screen, reply: operations.StartReply) -> None:
    screen.line((f"Started {reply.phase}: ", "good"), one_line(reply.goal, 2000))
    rows = [
        ("Scope", [", ".join(reply.allowed_scope)]),
        ("Must pass", reply.acceptance_commands),
        ("Included", reply.included),
        ("Known", reply.known_facts),
    ]
    for label, values in rows:
        for number, value in enumerate(values):
            screen.line((f"  {'' if number else label:<11}", "faint"), one_line(value, 1000))
    if reply.left_out:
        screen.line(
            ("Earlier edits", "warning"),
            " stay uncommitted, unless you add them with `start --include PATH`:",
        )
        for path in reply.left_out[:20]:
            screen.line(f"  {one_line(path)}")
        if len(reply.left_out) > 20:
            screen.line("  and more; `git status` lists them")


@command(commands, "checkpoint", example='checkpoint -m "Add discounts"', panel="Work")
def checkpoint(
    invocation: Invocation,
    phase: CurrentPhase = None,
    summary: Annotated[
        str | None, typer.Option("--message", "-m", metavar="SUMMARY", help="What the phase did.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Run the gates; commit nothing, and cost no attempt.")
    ] = False,
    stale: Annotated[bool, typer.Option("--stale", help="Re-verify every stale phase.")] = False,
) -> None:
    """Run the gates and, if all pass, commit the phase with its evidence."""
    invocation.run(
        operations.checkpoint, _show_checkpoint, phase=phase, summary=summary, dry_run=dry_run, stale=stale
    )


def _show_checkpoint(screen: Screen, reply: operations.CheckpointReply) -> None:
    for name in reply.reverified:
        screen.line((f"Re-verified {name}.", "good"))
    show_gates(screen, reply.gates)
    if reply.commit:
        files = f"{counted(len(reply.changed_files), 'file')} and " if reply.changed_files else ""
        screen.line(
            (f"Passed {reply.phase}. ", "good"), f"Commit {reply.commit[:7]} holds {files}the evidence."
        )
    elif reply.dry_run:
        screen.line(
            f"Dry run of {reply.phase}: ",
            ("would pass.", "good") if reply.passed else ("would not pass.", "bad"),
        )
    elif reply.status is PhaseStatus.AWAITING_APPROVAL:
        screen.line((f"{reply.phase} waits for the operator. ", "warning"), "Nothing was committed yet.")
    else:
        screen.line(
            (f"Refused {reply.phase}. ", "bad"), f"Nothing was committed; the phase is {reply.status}."
        )
    for name, reason in reply.reverification_required.items():
        screen.line((f"{name} must be re-verified: ", "warning"), reason or "")


@command(
    commands, "request", example='request --scope "docs/**" --reason "The option needs a page"', panel="Work"
)
def request(
    invocation: Invocation,
    phase: CurrentPhase = None,
    scope: Annotated[list[str] | None, typer.Option(metavar="GLOB", help="More scope for the phase.")] = None,
    question: Annotated[str | None, typer.Option(metavar="TEXT", help="A question for the operator.")] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why.")] = None,
) -> None:
    """Ask the operator for more scope, or a question."""
    if bool(scope) == bool(question) or (scope and not reason):
        raise UsageError(
            "usage", "Give either --scope with --reason, or --question.", "See `keep-coding request --help`."
        )
    invocation.run(
        operations.request,
        lambda screen, reply: screen.line(f"Asked the operator ({reply.id}): {reply.prompt}"),
        phase=phase,
        scope=scope,
        question=question,
        reason=reason,
    )


@command(
    commands, "block", example='block --reason "The payment API needs a key that I do not have"', panel="Work"
)
def block(
    invocation: Invocation,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="What stands in the way.")],
    phase: CurrentPhase = None,
) -> None:
    """Say honestly that the phase cannot be done."""
    invocation.run(operations.block, show_phase, phase=phase, reason=reason)


def show_phase(screen: Screen, reply: operations.PhaseReply) -> None:
    screen.line(f"{reply.phase} is {reply.status}.")
