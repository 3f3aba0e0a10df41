"""Assemble the Typer app, importing only the module of the command that was asked for."""

import importlib
import os
import sys
from collections.abc import Iterable
from typing import Annotated

import typer

from keepcoding.cli.help import Group
from keepcoding.cli.invocation import AsJson, Directories, show_version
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
    return _app_of([name for name, commands in MODULES.items() if command in commands] or MODULES)


def _app_of(modules: Iterable[str]) -> typer.Typer:
    app = typer.Typer(
        name="keep-coding",
        cls=Group,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
        epilog="Example: keep-coding init --prompt request.md",
    )
    app.callback()(_root)
    for module in modules:
        app.add_typer(importlib.import_module(f"keepcoding.cli.{module}").commands)
    return app


def _root(
    directories_: Directories = None,
    json_: AsJson = False,
    version: Annotated[
        bool, typer.Option("--version", callback=show_version, help="Show the version.")
    ] = False,
) -> None:
    """Make coding agents finish what they start: a plan of phases, each ended only by gates that pass."""


def run(argv: list[str]) -> int:
    own_arguments = argv[: argv.index("--")] if "--" in argv else argv
    command = _command_in(argv)
    if os.environ.get("_KEEP_CODING_COMPLETE", "").startswith("complete_"):
        _complete()
    if command is None:
        from keepcoding.cli import completion

        completion.mend_scripts()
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


def _complete() -> None:
    """A Tab waits for this, so only the commands that begin with what was typed are loaded."""
    from keepcoding.cli import completion

    begun = _command_in(completion.typed_words()) or ""
    modules = [name for name, commands in MODULES.items() if any(each.startswith(begun) for each in commands)]
    completion.answer(_app_of(modules))


def _command_in(argv: list[str]) -> str | None:
    words = iter(argv)
    for word in words:
        if word == "-C":
            next(words, None)
        elif not word.startswith("-"):
            return word
    return None
