"""The `start`, `checkpoint`, `request` and `block` commands."""

from typing import Annotated

import typer

from keepcoding.cli.derived import argument, operation_command, option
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


@operation_command(
    commands,
    "start",
    operations.start,
    example="start discount --include shop/cart.py",
    panel="Work",
    phase=argument("[PHASE]"),
    include=option(metavar="PATH"),
    reopen=option(),
)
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


@operation_command(
    commands,
    "checkpoint",
    operations.checkpoint,
    example='checkpoint -m "Add discounts"',
    panel="Work",
    phase=argument("[PHASE]"),
    summary=option("--message", "-m", metavar="SUMMARY"),
    dry_run=option(),
    untested=option(metavar="PATH[::SYMBOL]=REASON"),
    prove=option(metavar="N=TEST"),
    prove_command=option(metavar="N=COMMAND"),
    stale=option(),
)
def _show_checkpoint(screen: Screen, reply: operations.CheckpointReply) -> None:
    for name in reply.reverified:
        screen.line((f"Re-verified {name}.", "good"))
    for each in reply.linked:
        screen.line((f"Requirement {each.line}", "bad" if each.state == "open" else "good"))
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
    elif reply.passed:
        screen.line((f"{reply.phase} has passed. ", "good"), "There was nothing to commit.")
    elif reply.status is PhaseStatus.AWAITING_APPROVAL:
        screen.line((f"{reply.phase} waits for the operator. ", "warning"), "Nothing was committed yet.")
    else:
        screen.line(
            (f"Refused {reply.phase}. ", "bad"), f"Nothing was committed; the phase is {reply.status}."
        )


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


@operation_command(
    commands,
    "block",
    operations.block,
    example='block --reason "The payment API needs a key that I do not have"',
    panel="Work",
    reason=option(help="What stands in the way."),
    phase=argument("[PHASE]"),
)
def show_phase(screen: Screen, reply: operations.PhaseReply) -> None:
    screen.line(f"{reply.phase} is {reply.status}.")
