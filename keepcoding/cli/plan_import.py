"""The `plan import` command."""

import json
import sys
from typing import Annotated

import typer

from keepcoding.cli.invocation import Invocation, command
from keepcoding.cli.screen import Screen
from keepcoding.domain.text import counted, one_line
from keepcoding.operations import plan_import as operations
from keepcoding.system.documents.reader import read_text

commands = typer.Typer()

_FORMATS = {
    "spec-kit": "Spec Kit",
    "openspec": "OpenSpec",
    "task-master": "Task Master",
    "checklist": "checklist",
}
_MAX_SHOWN = 60
_MAX_NOTES_SHOWN = 15


@command(commands, "import", example="plan import specs/001-discounts/tasks.md")
def import_tasks(
    invocation: Invocation,
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="tasks.md or tasks.json; `-` is standard input.")
    ],
    tag: Annotated[str | None, typer.Option(help="Which Task Master tag; by default `master`.")] = None,
    include_done: Annotated[bool, typer.Option("--include-done", help="Keep ticked tasks.")] = False,
    to_stdout: Annotated[bool, typer.Option("--stdout", help="Print the draft; write no file.")] = False,
) -> None:
    """Draft a plan from Spec Kit, OpenSpec, Kiro, Task Master or any Markdown plan."""
    source = invocation.file(file)
    reply = invocation.call(
        operations.plan_import,
        text=read_text(source, "task list"),
        file=source,
        tag=tag,
        include_done=include_done,
        write=not to_stdout,
    )
    if to_stdout and not invocation.as_json:
        print(json.dumps(reply.plan, indent=2))
        _show_draft(Screen(sys.stderr), reply)
    else:
        invocation.show(reply, _show_draft)


def _show_draft(screen: Screen, reply: operations.PlanImportReply) -> None:
    phases = reply.plan["phases"]
    where = f" in {reply.draft_file}" if reply.draft_file else ""
    screen.line(f"Drafted {counted(len(phases), 'phase')} from the {_FORMATS[reply.format]} tasks{where}:")
    screen.table(
        [
            [(each["id"], "strong"), each["verificationKind"], one_line(each["title"], 80)]
            for each in phases[:_MAX_SHOWN]
        ]
    )
    _show_rest(screen, len(phases))
    for note in reply.left_out[:_MAX_NOTES_SHOWN]:
        screen.line(("Left out: ", "faint"), note)
    _show_rest(screen, len(reply.left_out), _MAX_NOTES_SHOWN)
    if reply.to_fill_in:
        screen.line(("Still to fill in:", "warning"))
        screen.table([[each.place, each.message] for each in reply.to_fill_in[:_MAX_SHOWN]])
        _show_rest(screen, len(reply.to_fill_in))


def _show_rest(screen: Screen, total: int, shown: int = _MAX_SHOWN) -> None:
    if total > shown:
        screen.line((f"  and {total - shown:,} more; --json has them all", "faint"))
