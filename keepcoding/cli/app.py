"""Assemble the Typer app, importing only the module of the command that was asked for."""

import importlib
import os
import sys
from typing import Annotated

import typer

from keepcoding import __version__
from keepcoding.cli.screen import show_error
from keepcoding.domain.errors import UsageError
from keepcoding.system.failures import explain

# Module of this package -> its commands. Each module has a `commands` Typer, merged into the root.
MODULES = {
    "project": ("init", "complete", "follow"),
    "plans": ("plan",),
    "phases": ("start", "checkpoint", "request", "block"),
    "recovery": ("parallel", "restore"),
    "reading": ("status", "context", "poll", "log"),
    "notes": ("decide", "failure", "usage"),
    "assumptions": ("assume",),
    "playbook": ("playbook",),
    "operator": ("approve", "reject", "waive", "unblock", "pause", "unpause", "abandon"),
    "policy": ("policy",),
    "verify": ("verify", "adopt"),
    "impact": ("impact", "index", "digest", "region"),
    "claims": ("claims",),
    "memory": ("memory",),
    "hosts": ("install", "uninstall", "hook"),
    "mcp": ("mcp", "mcp-http"),
    "dashboard": ("dashboard", "pr-description"),
    "evaluation": ("eval-corpus",),
    "doctor": ("doctor",),
}


def build(command: str | None = None) -> typer.Typer:
    """The app with one command's module, or with all of them where that command is unknown."""
    app = typer.Typer(
        name="keep-coding",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
        epilog="Example: keep-coding init --prompt request.md",
    )
    app.callback()(_root)
    for module in [name for name, commands in MODULES.items() if command in commands] or MODULES:
        app.add_typer(importlib.import_module(f"keepcoding.cli.{module}").commands)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        print(f"keep-coding {__version__}")
        raise typer.Exit


def _root(
    context: typer.Context,
    directories: Annotated[
        list[str] | None, typer.Option("-C", metavar="DIR", help="Run as if started in DIR.")
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Make coding agents finish what they start: a plan of phases, each ended only by gates that pass."""
    context.obj = directories or []


def run(argv: list[str]) -> int:
    own_arguments = argv[: argv.index("--")] if "--" in argv else argv
    command = _command_in(argv)
    try:
        exit_code = build(command)(argv or ["--help"], prog_name="keep-coding", standalone_mode=False)
    except BrokenPipeError:
        raise
    except typer.Abort:
        print("Cancelled; nothing changed.", file=sys.stderr)
        return 1
    except typer.TyperException as misuse:
        path = getattr(getattr(misuse, "ctx", None), "command_path", "keep-coding")
        message = misuse.format_message() or "A subcommand is missing."
        return show_error(UsageError("usage", message, f"See `{path} --help`."), "--json" in own_arguments)
    except Exception as error:
        if os.environ.get("KEEP_CODING_DEBUG") and explain(error).exit_code == 5:
            raise
        return show_error(explain(error), "--json" in own_arguments)
    return exit_code if isinstance(exit_code, int) else 0


def _command_in(argv: list[str]) -> str | None:
    words = iter(argv)
    for word in words:
        if word == "-C":
            next(words, None)
        elif not word.startswith("-"):
            return word
    return None
