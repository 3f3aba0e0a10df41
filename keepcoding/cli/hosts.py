"""`install`, `uninstall` and `hook`."""

import sys
from typing import Annotated, Any

import typer

from keepcoding.cli.invocation import Invocation, command
from keepcoding.cli.screen import Screen, Style
from keepcoding.domain.errors import UsageError
from keepcoding.hooks.dialects import DIALECTS
from keepcoding.operations import hosts
from keepcoding.operations.catalogue import Operation

commands = typer.Typer()

_NAMES = f"One of {', '.join(DIALECTS)}"
_STYLES: dict[str, Style] = {"create": "good", "update": "warning", "delete": "bad"}

Hosts = Annotated[
    list[str] | None, typer.Argument(metavar="[HOST]...", help=f"{_NAMES}; by default, those found.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the plan, and change nothing.")]
AutoInit = Annotated[
    bool, typer.Option("--auto-init", help="Begin a project for a large request without being asked.")
]


@command(commands, "install", example="install claude codex --dry-run", panel="Hosts")
def install(
    invocation: Invocation,
    names: Hosts = None,
    dry_run: DryRun = False,
    memory: Annotated[
        bool, typer.Option("--memory", help="Recall and remember facts on each prompt.")
    ] = False,
    auto_init: AutoInit = False,
) -> None:
    """Add the hooks, the MCP server and the skill to your agent hosts, for this repository."""
    arguments = {"hosts": names, "memory": memory, "auto_init": auto_init}
    if not dry_run:
        _offer_plan(invocation, hosts.install, **arguments)
    invocation.run(hosts.install, _show, dry_run=dry_run, **arguments)


@command(commands, "uninstall", example="uninstall claude", panel="Hosts")
def uninstall(invocation: Invocation, names: Hosts = None, dry_run: DryRun = False) -> None:
    """Take Keep Coding out of your agent hosts, leaving their files as they were (operator)."""
    if not dry_run:
        _offer_plan(invocation, hosts.uninstall_plan, hosts=names)
    invocation.run(hosts.uninstall_plan if dry_run else hosts.uninstall, _show, hosts=names)


@command(commands, "hook", example="hook PreToolUse --host codex < payload.json", panel="Hosts")
def hook(
    invocation: Invocation,
    event: Annotated[str, typer.Argument(help="The host's own name for the event.")],
    host: Annotated[str | None, typer.Option(help=f"{_NAMES}; by default, claude.")] = None,
    auto_init: AutoInit = False,
) -> None:
    """Answer one of a host's hooks. The host runs this, with its payload on standard input."""
    from keepcoding.hooks.fast_path import respond

    if sys.stdin is not None and sys.stdin.isatty():
        raise UsageError(
            "no-input",
            "A hook reads its host's payload from standard input, which is a terminal.",
            "Pipe a payload in; or set the hooks up with `keep-coding install`.",
        )
    raise typer.Exit(respond(event, host, str(invocation.directory), auto_init))


def _offer_plan(
    invocation: Invocation, operation: Operation[Any, hosts.HostsReply], **arguments: object
) -> None:
    """On a terminal, show what would change and ask first."""
    if not invocation.will_ask:
        return
    plan = invocation.call(operation, dry_run=True, **arguments)
    if plan.changes_files:
        _show_files(Screen(sys.stderr), plan)
        invocation.confirm("Make these changes?")
    invocation.confirmed = True


def _show(screen: Screen, reply: hosts.HostsReply) -> None:
    _show_files(screen, reply)
    if reply.user_steps:
        screen.line(("Left to you:", "strong"))
        for step in reply.user_steps:
            screen.line(f"  {step}")


def _show_files(screen: Screen, reply: hosts.HostsReply) -> None:
    if not reply.files:
        return
    heading = "Nothing to change" if not reply.changes_files else "The plan" if reply.dry_run else "Done"
    screen.line((f"{heading} for {', '.join(reply.hosts)}:", "strong"))
    screen.table(
        [
            [
                (file.action, _STYLES.get(file.action, "faint")),
                file.path,
                ("your own version" if file.action == "kept" else ", ".join(file.holds), "faint"),
            ]
            for file in reply.files
        ]
    )
