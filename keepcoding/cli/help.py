"""Spell parameters in `--help` as a person types them, where Typer would print their Python types."""

from typing import Any

from typer.core import TyperCommand, TyperGroup


def spelling_of_argument(argument: Any) -> str:
    name = argument.name.upper()
    return str(
        argument.metavar
        or (name if argument.required else f"[{name}]") + ("..." if argument.nargs < 0 else "")
    )


def spelling_of_value(option: Any) -> str:
    """What follows an option; nothing for a flag."""
    kind = option.type_descriptor
    if option.is_flag:
        return ""
    if kind.is_choice:
        return "|".join(kind.choices)
    return str(option.metavar or {int: "N", float: "X"}.get(kind.annotation, "TEXT"))


def _respell(parameters: list[Any]) -> None:
    for each in parameters:
        if each.param_type_name == "option":
            each.metavar = spelling_of_value(each)
        else:
            each.metavar = spelling_of_argument(each)
            each.display_type_rich = lambda ctx: None
            each.get_usage_pieces = lambda ctx, name=each.metavar: [name]


class Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _respell(self.get_params(ctx))
        super().format_help(ctx, formatter)


class Group(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _respell(self.get_params(ctx))
        super().format_help(ctx, formatter)
