"""The command line as a tree that can be read."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import typer

from keepcoding.cli import app


@cache
def all_commands() -> dict[str, Any]:
    """Commands and groups by the words that call them, such as `plan save`. The root is the empty text."""
    return dict(_walk(typer.main.get_command(app.build()), ""))


def is_group(command: Any) -> bool:
    return hasattr(command, "commands")


def options_of(command: Any) -> list[Any]:
    return [each for each in command.params if each.param_type_name == "option"]


def arguments_of(command: Any) -> list[Any]:
    return [each for each in command.params if each.param_type_name == "argument"]


def flags_of(option: Any) -> list[str]:
    return [*option.opts, *option.secondary_opts]


def example_of(command: Any) -> str:
    """Return the command's first example."""
    return str(command.epilog or "").removeprefix("Example: ").partition("\n")[0]


def _walk(command: Any, name: str) -> Iterator[tuple[str, Any]]:
    yield name, command
    for word, each in getattr(command, "commands", {}).items():
        yield from _walk(each, f"{name} {word}".strip())
