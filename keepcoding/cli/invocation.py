"""What every command shares: the -C, --json and --yes options, calling an operation, and printing its reply."""

import inspect
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from keepcoding import __version__
from keepcoding.cli.help import HelpCommand, HelpGroup
from keepcoding.cli.screen import Screen, progress_display, show_json
from keepcoding.domain.errors import RefusedError, UsageError
from keepcoding.domain.text import printable
from keepcoding.operations.catalogue import Call, Caller, Operation, Output

Repo = Annotated[
    str | None, typer.Argument(metavar="[REPO]", help="The repository; by default, the one here.")
]
Directories = Annotated[list[str] | None, typer.Option("-C", metavar="DIR", help="Run as if started in DIR.")]
# It is eager so that `--version` sees it in any position.
AsJson = Annotated[bool, typer.Option("--json", is_eager=True, help="Print one JSON object.")]

_Command = TypeVar("_Command", bound=Callable[..., None])
_SHARED_OPTIONS: dict[str, tuple[Any, object]] = {
    "directories_": (Directories, None),
    "json_": (AsJson, False),
    "yes_": (Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")], False),
}


@dataclass
class Invocation:
    directory: Path
    as_json: bool
    confirmed: bool

    def within(self, repo: str | None) -> "Invocation":
        """Return this invocation, moved to the directory of a [REPO] argument."""
        return Invocation(self.directory / (repo or ""), self.as_json, self.confirmed)

    def file(self, name: str) -> Path | None:
        """Resolve a file argument against -C. Return None for `-`, which means standard input."""
        return None if name == "-" else self.directory / name

    @property
    def will_ask(self) -> bool:
        return not self.confirmed and sys.stdin is not None and sys.stdin.isatty()

    def confirm(self, question: str) -> None:
        if self.confirmed:
            return
        if not self.will_ask:
            raise UsageError(
                "confirmation-needed",
                "This is the operator's decision, and there is no terminal to confirm it on.",
                "An agent asks the operator. The operator runs it in a terminal, or adds --yes.",
            )
        typer.confirm(printable(question), abort=True, err=True)
        self.confirmed = True

    def call(self, operation: Operation[Any, Output], /, **arguments: object) -> Output:
        """Perform an operation. Arguments that are None take the input model's defaults."""
        if operation.caller is Caller.OPERATOR:
            if os.environ.get("KEEP_CODING_STEP"):
                raise RefusedError(
                    "operator-only",
                    "This is the operator's command, and `run` started this shell for an agent.",
                    "Ask the operator with `keep-coding request`, or stop with `keep-coding block`.",
                )
            self.confirm(f"{operation.summary.splitlines()[0]} Go on?")
        given = {name: value for name, value in arguments.items() if value is not None}
        with progress_display() as progress:
            return operation(Call(self.directory, progress), **given)

    def show(self, reply: Output, render: Callable[[Screen, Output], None]) -> None:
        """Print the reply, then its next step, and exit with its code."""
        if self.as_json:
            show_json(reply.as_json())
        else:
            screen = Screen()
            render(screen, reply)
            if reply.next_step:
                screen.line(("Next: ", "strong"), reply.next_step)
        raise typer.Exit(reply.exit_code)

    def announcer(self, words: str, token: str | None, path: str = "") -> Callable[[str], None]:
        """Return the function that prints a server's URL, with its generated token if it has one."""

        def announce(origin: str) -> None:
            url = f"{origin}{path or '/'}?token={token}" if token else origin + path
            if self.as_json:
                show_json({"url": url, "baseUrl": origin + path, "token": token})
            else:
                Screen().line(f"{words} ", (url, "strong"))

        return announce

    def run(
        self,
        operation: Operation[Any, Output],
        render: Callable[[Screen, Output], None],
        /,
        **arguments: object,
    ) -> None:
        self.show(self.call(operation, **arguments), render)


def _option_values(context: Any, option: str) -> list[Any]:
    """Collect a shared option's values from every level of the command line, left to right."""
    earlier = _option_values(context.parent, option) if context.parent else []
    return [*earlier, context.params[option]] if context.params.get(option) else earlier


def wants_json(context: typer.Context) -> bool:
    return any(_option_values(context, "json_"))


def show_version(context: typer.Context, asked: bool) -> None:
    if not asked:
        return
    if wants_json(context):
        show_json({"version": __version__})
    else:
        Screen().line(f"keep-coding {__version__}")
    raise typer.Exit


def group(
    parent: typer.Typer, name: str, summary: str, *, example: str, panel: str | None = None
) -> typer.Typer:
    """Register a command that has subcommands, such as `plan`."""
    child = typer.Typer(cls=HelpGroup, help=summary, epilog=f"Example: keep-coding {example}")
    parent.add_typer(child, name=name, rich_help_panel=panel)
    return child


def command(
    app: typer.Typer,
    name: str,
    *,
    example: str,
    panel: str | None = None,
    cls: type[HelpCommand] = HelpCommand,
) -> Callable[[_Command], _Command]:
    """Register `def f(invocation: Invocation, ...)` as a command that also takes the shared options."""

    def register(function: _Command) -> _Command:
        def invoke(
            context_: typer.Context, directories_: list[str] | None, json_: bool, yes_: bool, **own: Any
        ) -> None:
            folders = chain.from_iterable(_option_values(context_, "directories_"))
            function(Invocation(Path.cwd().joinpath(*folders), wants_json(context_), yes_), **own)

        keyword = inspect.Parameter.KEYWORD_ONLY
        _, *own_parameters = inspect.signature(function, eval_str=True).parameters.values()
        parameters = [
            inspect.Parameter("context_", keyword, annotation=typer.Context),
            *(parameter.replace(kind=keyword) for parameter in own_parameters),
            *(
                inspect.Parameter(option, keyword, annotation=annotation, default=default)
                for option, (annotation, default) in _SHARED_OPTIONS.items()
            ),
        ]
        invoke.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        invoke.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        invoke.__doc__ = function.__doc__
        app.command(name, epilog=f"Example: keep-coding {example}", rich_help_panel=panel, cls=cls)(invoke)
        return function

    return register
