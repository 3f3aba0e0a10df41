"""Shared by the claim commands: GraphKeeper's strict flag checks, error codes and text layouts."""

from collections.abc import Callable
from functools import partial
from typing import Any

import typer

from keepcoding.claims.fast_path import show, show_failure
from keepcoding.claims.findings import ClaimsError
from keepcoding.cli.derived import CliField, derive
from keepcoding.cli.help import HelpCommand
from keepcoding.cli.invocation import Invocation, command, wants_json
from keepcoding.cli.screen import show_json
from keepcoding.operations.catalogue import Operation, Reply

Layout = Callable[[dict[str, Any]], tuple[list[str], list[str]]]


class _ClaimsCommand(HelpCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        own = args[: args.index("--")] if "--" in args else list(args)
        try:
            self._check_flags(own)
            return super().parse_args(ctx, args)
        except typer.TyperException as usage_error:
            error = ClaimsError("GK002", usage_error.format_message(), f"See `{ctx.command_path} --help`.")
            raise typer.Exit(show_failure(error, "--json" in own or wants_json(ctx))) from None

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except (typer.Exit, typer.Abort, BrokenPipeError):
            raise
        except Exception as error:
            raise typer.Exit(show_failure(error, wants_json(ctx))) from None

    def _check_flags(self, words: list[str]) -> None:
        options: dict[str, Any] = {flag: each for each in self.params for flag in each.opts if flag[0] == "-"}
        seen, remaining = set(), iter(words)
        for word in remaining:
            flag, has_value, _ = word.partition("=")
            if (option := options.get(flag)) is None:
                continue
            if option.name in seen and not option.multiple:
                raise typer.TyperException(f"{flag} is given more than once.")
            seen.add(option.name)
            if not (option.is_flag or has_value) and next(remaining, "--").startswith("--"):
                raise typer.TyperException(
                    f"{flag} needs a value; write one that starts with -- as {flag}=--…"
                )


claims_command = partial(command, cls=_ClaimsCommand)


def claims_operation(
    app: typer.Typer,
    name: str,
    operation: Operation[Any, Any],
    layout: Layout,
    /,
    *,
    example: str,
    panel: str | None = None,
    **fields: CliField,
) -> None:
    """Register a command that runs `operation` and prints its reply with `layout`."""
    function = derive(
        operation, fields, lambda invocation, **given: run(invocation, operation, layout, **given)
    )
    claims_command(app, name, example=example, panel=panel)(function)


def run(
    invocation: Invocation, operation: Operation[Any, Any], layout: Layout, /, **arguments: object
) -> None:
    finish(invocation, invocation.call(operation, **arguments), layout)


def finish(invocation: Invocation, reply: Reply, layout: Layout) -> None:
    if invocation.as_json:
        show_json(reply.as_json())
    else:
        show(layout(reply.as_json()))
    raise typer.Exit(reply.exit_code)
