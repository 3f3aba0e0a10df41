"""The `check` command."""

from typing import Annotated

import typer

from keepcoding.cli.gate_report import show_gates
from keepcoding.cli.invocation import Invocation, command
from keepcoding.cli.screen import Screen
from keepcoding.operations import check as operations

commands = typer.Typer()


def _option(flag: str, metavar: str, field: str) -> object:
    return typer.Option(flag, metavar=metavar, help=operations.CheckInput.model_fields[field].description)


@command(commands, "check", example="check --base main", panel="Read")
def check(
    invocation: Invocation,
    base: Annotated[str | None, _option("--base", "REV", "base")] = None,
    commands: Annotated[list[str] | None, _option("--command", "COMMAND", "commands")] = None,
    kind: Annotated[str | None, _option("--kind", "KIND", "kind")] = None,
    rewrites_tests: Annotated[list[str] | None, _option("--rewrites-tests", "FILE", "rewrites_tests")] = None,
    untested: Annotated[list[str] | None, _option("--untested", "PATH[::SYMBOL]=REASON", "untested")] = None,
    timeout: Annotated[int | None, _option("--timeout", "SECONDS", "timeout")] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown, for CI.")] = False,
) -> None:
    """Judge this branch and its uncommitted work by the gates. It needs no init, and changes nothing."""
    reply = invocation.call(
        operations.check,
        base=base,
        commands=commands,
        kind=kind,
        rewrites_tests=rewrites_tests,
        untested=untested,
        timeout=timeout,
    )
    if markdown and not invocation.as_json:
        from keepcoding.workflow.check.markdown import as_markdown

        for line in as_markdown(reply.verdict, reply.summary, reply.gates, reply.next_step).splitlines():
            Screen().line(line)
        raise typer.Exit(reply.exit_code)
    invocation.show(reply, _show)


def _show(screen: Screen, reply: operations.CheckReply) -> None:
    show_gates(screen, reply.gates if reply.changed_files else [])
    screen.line((f"{reply.verdict}. ", "good" if reply.passed else "bad"), reply.summary)
