"""Assemble the Typer app, importing only the module of the command that was asked for."""

import importlib
import os
import sys
from collections.abc import Iterable
from typing import Annotated

import typer

from keepcoding.cli.help import RootGroup
from keepcoding.cli.invocation import AsJson, Directories, show_version
from keepcoding.cli.screen import show_error
from keepcoding.domain.errors import UsageError
from keepcoding.system.failures import explain

# The commands of each module in this package. Each module has a `commands` Typer that is merged into the root.
MODULES = {
    "run": ("run",),
    "project": ("init", "complete", "follow"),
    "plans": ("plan",),
    "phases": ("start", "checkpoint", "request", "block"),
    "check": ("check",),
    "requirements": ("prove", "confirm"),
    "recovery": ("parallel", "restore"),
    "reading": ("status", "context", "poll", "log"),
    "notes": ("decide", "failure", "usage"),
    "assumptions": ("assume",),
    "playbook": ("playbook",),
    "operator": ("approve", "reject", "waive", "unblock", "pause", "unpause", "leave-out", "abandon"),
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
    """Build the app with only the module of `command`, or with every module if the command is unknown."""
    return _build_app([name for name, commands in MODULES.items() if command in commands] or MODULES)


def _build_app(modules: Iterable[str]) -> typer.Typer:
    app = typer.Typer(
        name="keep-coding",
        cls=RootGroup,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
        epilog="Example: keep-coding check --base main",
    )
    app.callback()(_root)
    for module in modules:
        app.add_typer(importlib.import_module(f"keepcoding.cli.{module}").commands)
    return app


def _root(
    directories_: Directories = None,
    json_: AsJson = False,
    version: Annotated[
        bool, typer.Option("--version", "-v", callback=show_version, help="Show the version.")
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

        completion.replace_scripts()
    try:
        exit_code = build(command)(argv or ["--help"], prog_name="keep-coding", standalone_mode=False)
    except BrokenPipeError:
        raise
    except typer.Abort:
        print("Cancelled; nothing changed.", file=sys.stderr)
        return 1
    except typer.TyperException as usage_error:
        path = getattr(getattr(usage_error, "ctx", None), "command_path", "keep-coding")
        message = usage_error.format_message() or "A subcommand is missing."
        return show_error(UsageError("usage", message, f"See `{path} --help`."), "--json" in own_arguments)
    except Exception as error:
        if os.environ.get("KEEP_CODING_DEBUG") and explain(error).exit_code == 5:
            raise
        return show_error(explain(error), "--json" in own_arguments)
    return exit_code if isinstance(exit_code, int) else 0


def _complete() -> None:
    """Answer a shell completion. To keep it fast, load only the commands that match what was typed."""
    from keepcoding.cli import completion

    prefix = _command_in(completion.typed_words()) or ""
    modules = [
        name for name, commands in MODULES.items() if any(each.startswith(prefix) for each in commands)
    ]
    completion.answer(_build_app(modules))


def _command_in(argv: list[str]) -> str | None:
    words = iter(argv)
    for word in words:
        if word == "-C":
            next(words, None)
        elif not word.startswith("-"):
            return word
    return None
