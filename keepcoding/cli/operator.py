"""The operator's commands. Each shows what it is about, and asks before it acts."""

from collections.abc import Callable
from typing import Annotated

import typer

from keepcoding.cli.derived import argument, operation_command, option
from keepcoding.cli.invocation import Invocation, command
from keepcoding.cli.phases import show_phase
from keepcoding.cli.screen import Screen
from keepcoding.operations import operator as operations
from keepcoding.operations.catalogue import Call

commands = typer.Typer()

Target = Annotated[
    str | None,
    typer.Argument(
        metavar="[PHASE|ID]", help="A phase, or the id that `status` shows. Not needed if one thing waits."
    ),
]
Note = Annotated[
    str | None,
    typer.Option(
        "--note", "--reason", "-m", metavar="TEXT", help="Shown to the agent; the answer to a question."
    ),
]
Phase = Annotated[str | None, typer.Argument(metavar="[PHASE]", help="By default the one that was refused.")]


def _confirm(
    invocation: Invocation,
    question: str,
    describe: Callable[[Call, str | None], list[str]],
    target: str | None,
) -> None:
    lines = describe(Call(invocation.directory), target) if invocation.will_ask else []
    invocation.confirm("\n".join([*lines, question]))


@command(commands, "approve", example="approve discount", panel="Operator")
def approve(invocation: Invocation, target: Target = None, note: Note = None) -> None:
    """Approve a change, which commits it; or a request or a held plan."""
    _confirm(invocation, "Approve?", operations.pending_prompts, target)
    invocation.run(operations.approve, _show_answers, target=target, note=note)


@command(commands, "reject", example='reject discount --note "Keep the old name"', panel="Operator")
def reject(invocation: Invocation, target: Target = None, note: Note = None) -> None:
    """Reject a change, a request or a held amendment."""
    _confirm(invocation, "Reject?", operations.pending_prompts, target)
    invocation.run(operations.reject, _show_answers, target=target, note=note)


def _show_answers(screen: Screen, reply: operations.AnswerReply) -> None:
    for each in reply.answered:
        screen.line((f"{each.status.capitalize()} {each.id}: ", "strong"), each.prompt.partition("\n")[0])
    if reply.commit:
        screen.line(("Committed ", "good"), f"as {reply.commit[:7]}.")


@command(commands, "waive", example='waive discount --reason "The old rounding was wrong"', panel="Operator")
def waive(
    invocation: Invocation,
    phase: Phase = None,
    *,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Recorded in the receipt.")],
    finding: Annotated[
        list[str] | None, typer.Option(metavar="FINGERPRINT", help="Only this finding.")
    ] = None,
) -> None:
    """Accept what the latest attempt was refused for, for that content only."""
    _confirm(invocation, f"Waive {', '.join(finding or ['all these'])}?", operations.waivable_findings, phase)
    invocation.run(operations.waive, _show_waivers, phase=phase, reason=reason, findings=finding)


def _show_waivers(screen: Screen, reply: operations.WaiveReply) -> None:
    for waiver in reply.waivers:
        screen.line(("Waived: ", "warning"), waiver.message)


operation_command(
    commands,
    "unblock",
    operations.unblock,
    example="unblock discount",
    panel="Operator",
    phase=argument("[PHASE]"),
)(show_phase)


@operation_command(
    commands,
    "leave-out",
    operations.leave_out,
    example="leave-out README.md",
    panel="Operator",
    paths=argument("PATH..."),
)
def _show_left_out(screen: Screen, reply: operations.LeaveOutReply) -> None:
    screen.line((f"Left out of {reply.phase}: ", "strong"), ", ".join(reply.left_out) or "nothing more")


@operation_command(
    commands,
    "abandon",
    operations.abandon,
    example='abandon --reason "No longer needed"',
    panel="Operator",
    reason=option(help="For the journal."),
)
@operation_command(commands, "unpause", operations.unpause, example="unpause", panel="Operator")
@operation_command(commands, "pause", operations.pause, example="pause", panel="Operator")
def _show_switch(screen: Screen, reply: operations.ProjectStateReply) -> None:
    screen.line(f"The project {reply.project_id} is {'paused' if reply.paused else reply.status}.")
