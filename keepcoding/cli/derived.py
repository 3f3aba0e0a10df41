"""Build a command from an operation, so that types, defaults and help are declared once, in its input model."""

import inspect
from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated, Any, NamedTuple, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from keepcoding.cli.invocation import Invocation, command
from keepcoding.cli.screen import Screen
from keepcoding.operations.catalogue import Operation, Output


class CliField(NamedTuple):
    """How one input field is written on the command line."""

    flags: tuple[str, ...] | None  # None for a positional argument
    settings: dict[str, Any]  # passed to Typer
    typed_as: Any = None  # what the user types, if that differs from the field's type
    convert: Callable[[Any], object] = lambda value: value


def option(*flags: str, **settings: Any) -> CliField:
    """Without `flags`, the field `dry_run` becomes `--dry-run`."""
    return CliField(flags, settings)


def argument(metavar: str | None = None, **settings: Any) -> CliField:
    return CliField(None, {"metavar": metavar, **settings})


def words(metavar: str, join: Callable[[list[str]], str] = " ".join, **settings: Any) -> CliField:
    """Take several arguments, and join them into one text."""
    return CliField(None, {"metavar": metavar, **settings}, list[str], join)


def derive(
    operation: Operation[Any, Any], fields: dict[str, CliField], run: Callable[..., None]
) -> Callable[..., None]:
    """Return a command function that takes `fields` and passes their values to `run`."""

    def function(invocation: Invocation, **given: object) -> None:
        run(
            invocation,
            **{name: fields[name].convert(value) for name, value in given.items() if value is not None},
        )

    parameters = [_parameter(name, each, operation.input.model_fields[name]) for name, each in fields.items()]
    first = inspect.Parameter("invocation", inspect.Parameter.POSITIONAL_ONLY)
    function.__signature__ = inspect.Signature([first, *parameters])  # type: ignore[attr-defined]
    function.__doc__ = operation.summary
    return function


def operation_command(
    app: typer.Typer,
    name: str,
    operation: Operation[Any, Output],
    /,
    *,
    example: str,
    panel: str | None = None,
    **fields: CliField,
) -> Callable[[Callable[[Screen, Output], None]], Callable[[Screen, Output], None]]:
    """Register a command that runs `operation`. The decorated function prints the reply."""

    def register(render: Callable[[Screen, Output], None]) -> Callable[[Screen, Output], None]:
        def run(invocation: Invocation, **arguments: object) -> None:
            invocation.run(operation, render, **arguments)

        command(app, name, example=example, panel=panel)(derive(operation, fields, run))
        return render

    return register


def _parameter(name: str, spelling: CliField, field: FieldInfo) -> inspect.Parameter:
    kinds = list(_types_in(field.annotation))
    scalar = next((kind for kind in (bool, int, float) if kind in kinds), str)
    kind = spelling.typed_as or (list[str] if list in kinds else scalar)
    flags = spelling.flags or (f"--{name.replace('_', '-')}",)
    declare: Any = typer.Argument if spelling.flags is None else partial(typer.Option, *flags)
    default = (
        inspect.Parameter.empty if field.is_required() else field.default or (False if kind is bool else None)
    )
    annotation = Annotated[kind, declare(**{"help": field.description, **spelling.settings})]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def _types_in(annotation: object) -> Iterator[object]:
    yield get_origin(annotation) or annotation
    for each in get_args(annotation):
        yield from _types_in(each)
