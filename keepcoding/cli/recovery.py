"""The `parallel` and `restore` commands."""

import typer

from keepcoding.cli.derived import argument, operation_command
from keepcoding.cli.screen import Screen
from keepcoding.domain.text import one_line
from keepcoding.operations import recovery as operations

commands = typer.Typer()


@operation_command(
    commands,
    "parallel",
    operations.parallel,
    example="parallel api docs",
    panel="Work",
    phases=argument("[PHASE]..."),
)
def _show_worktrees(screen: Screen, reply: operations.ParallelReply) -> None:
    screen.table([[(each.phase, "strong"), each.path] for each in reply.worktrees])


@operation_command(
    commands, "restore", operations.restore, example="restore discount", panel="Work", phase=argument("PHASE")
)
def _show_restored(screen: Screen, reply: operations.RestoreReply) -> None:
    if reply.ref is None:
        screen.line(f"{reply.phase} has changed nothing since its start.")
        return
    screen.line(("Restored ", "good"), one_line(", ".join(reply.restored), 600))
    screen.line(f"What was discarded is saved under {reply.kept_by}")
    screen.line((f"  To get a file back: git restore --source {reply.ref} PATH", "faint"))
    for place in reply.moved_aside:
        screen.line(f"Ignored files were in the way, and are now at {place}")
    if reply.commits_remain:
        screen.line("Commits made during the phase stay on the branch; the work tree now undoes them.")
