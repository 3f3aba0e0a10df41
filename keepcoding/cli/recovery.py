"""parallel and restore."""

from typing import Annotated

import typer

from keepcoding.cli.invocation import Invocation, command
from keepcoding.cli.screen import Screen
from keepcoding.domain.text import one_line
from keepcoding.operations import recovery as operations

commands = typer.Typer()


@command(commands, "parallel", example="parallel api docs", panel="Work")
def parallel(
    invocation: Invocation,
    phases: Annotated[
        list[str] | None, typer.Argument(metavar="[PHASE]...", help="By default all that can.")
    ] = None,
) -> None:
    """Start parallelSafe phases side by side, each in its own worktree."""
    invocation.run(
        operations.parallel,
        lambda screen, reply: screen.table([[(each.phase, "strong"), each.path] for each in reply.worktrees]),
        phases=phases,
    )


@command(commands, "restore", example="restore discount", panel="Work")
def restore(invocation: Invocation, phase: Annotated[str, typer.Argument(metavar="PHASE")]) -> None:
    """Return a phase's files to how `start` found them, saving what that discards."""
    invocation.run(operations.restore, _show_restored, phase=phase)


def _show_restored(screen: Screen, reply: operations.RestoreReply) -> None:
    if reply.ref is None:
        screen.line(f"{reply.phase} has changed nothing since its start.")
        return
    screen.line(("Restored ", "good"), one_line(", ".join(reply.restored), 600))
    screen.line(f"What was discarded is saved as {reply.ref}")
    screen.line((f"  To get a file back: git restore --source {reply.ref} PATH", "faint"))
    if reply.commits_remain:
        screen.line("Commits made during the phase stay on the branch; the work tree now undoes them.")
