"""Print `--help`: a short first page, and parameters as the user types them, not as Python types."""

import textwrap
from typing import Any

from typer.core import TyperCommand, TyperGroup

from keepcoding.cli.screen import Screen

FIRST_COMMANDS = {
    "check": "Judge this branch: do its tests really prove the change?",
    "run": "Drive an agent from a request to proved commits.",
    "install": "Set up your agent host, for jobs that you start in its chat.",
    "init": "Begin a job that you take step by step.",
    "status": "Show where the job stands, and what waits for you.",
    "dashboard": "See the work and its evidence in a browser.",
    "verify": "Check the proof, in any clone.",
}


def argument_metavar(argument: Any) -> str:
    name = argument.name.upper()
    return str(
        argument.metavar
        or (name if argument.required else f"[{name}]") + ("..." if argument.nargs < 0 else "")
    )


def option_metavar(option: Any) -> str:
    """Return the placeholder for an option's value, or "" for a flag."""
    kind = option.type_descriptor
    if option.is_flag:
        return ""
    if kind.is_choice:
        return "|".join(kind.choices)
    return str(option.metavar or {int: "N", float: "X"}.get(kind.annotation, "TEXT"))


def _set_metavars(parameters: list[Any]) -> None:
    for each in parameters:
        if each.param_type_name == "option":
            each.metavar = option_metavar(each)
        else:
            each.metavar = argument_metavar(each)
            each.display_type_rich = lambda ctx: None
            each.get_usage_pieces = lambda ctx, name=each.metavar: [name]


class HelpCommand(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _set_metavars(self.get_params(ctx))
        super().format_help(ctx, formatter)


class HelpGroup(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _set_metavars(self.get_params(ctx))
        super().format_help(ctx, formatter)


class RootGroup(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        """Describe the commands that a new user needs, and only name the others."""
        first = [(name, text) for name, text in FIRST_COMMANDS.items() if name in self.commands]
        areas: dict[str, list[str]] = {}
        for name, command in self.commands.items():
            if name not in FIRST_COMMANDS and not command.hidden:
                areas.setdefault(getattr(command, "rich_help_panel", None) or "Other", []).append(name)
        others = [
            ("" if number else area, line)
            for area, names in areas.items()
            for number, line in enumerate(textwrap.wrap(", ".join(names), 64, break_on_hyphens=False))
        ]
        options: list[Any] = self.get_params(ctx)
        flags = [(f"{', '.join(each.opts)} {option_metavar(each)}", each.help) for each in options]

        screen = Screen()
        screen.line("Usage: keep-coding [OPTIONS] COMMAND [ARGS]...\n")
        screen.line(textwrap.fill(self.help or "", 78))
        for heading, rows in (
            ("Start here", first),
            ("More commands; `keep-coding COMMAND --help` explains each", others),
            ("Options", flags),
        ):
            screen.line("\n", (heading, "strong"))
            screen.table(rows)
        screen.line("\n", self.epilog or "")
