"""Show parameters in `--help` as the user types them. Typer would print their Python types."""

from typing import Any

from typer.core import TyperCommand, TyperGroup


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
