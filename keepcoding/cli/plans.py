"""The `plan` commands."""

import json
from typing import Annotated

import typer

from keepcoding.cli import plan_import
from keepcoding.cli.derived import operation_command, option
from keepcoding.cli.invocation import Invocation, command, group
from keepcoding.cli.screen import Screen
from keepcoding.domain.plan import Contract, Phase
from keepcoding.domain.records import Weakening
from keepcoding.domain.text import counted, one_line
from keepcoding.operations import plans as operations
from keepcoding.system.documents.reader import read_document

commands = typer.Typer()
plan = group(
    commands, "plan", "Save, show, amend or import the plan.", example="plan save plan.json", panel="Work"
)

File = Annotated[str, typer.Argument(metavar="FILE", help="JSON, TOML or YAML; `-` is standard input.")]


@command(plan, "save", example="plan save plan.json")
def save(invocation: Invocation, file: File) -> None:
    """Validate the plan and store it."""
    source = invocation.file(file)
    invocation.run(operations.plan_save, _show_change, plan=read_document(source, "plan") or {}, file=source)


@command(plan, "amend", example="plan amend amendment.json")
def amend(invocation: Invocation, file: File) -> None:
    """Change the plan after work began. A change that weakens it waits for the operator."""
    source = invocation.file(file)
    invocation.run(
        operations.plan_amend, _show_change, amendment=read_document(source, "amendment") or {}, file=source
    )


def _show_change(screen: Screen, reply: operations.PlanChangeReply) -> None:
    if reply.applied:
        listed = one_line(", ".join(reply.phases), 200)
        screen.line(
            (f"Saved plan version {reply.version}", "good"),
            f" with {counted(len(reply.phases), 'phase')}: {listed}.",
        )
    else:
        screen.line(("Held for the operator", "warning"), f" as {reply.id}. The plan has not changed.")
    _show_differences(screen, reply.changes, reply.weakenings)
    for grant in reply.grants:
        screen.line(f"  {grant}")
    for warning in reply.warnings:
        screen.line(("Warning: ", "warning"), warning)


def _show_differences(screen: Screen, changes: list[str], weakenings: list[Weakening]) -> None:
    for change in changes:
        screen.line((f"  {change}", "good" if change[0] == "+" else "bad" if change[0] == "-" else "plain"))
    for each in weakenings:
        screen.line(
            ("Gives up: ", "warning"),
            each.message,
            f" (allowed by {each.allowed_by})" if each.allowed_by else "",
        )


@operation_command(plan, "show", operations.plan_show, example="plan show --version 1", version=option())
def _show_plan(screen: Screen, reply: operations.PlanReply) -> None:
    screen.line((f"Plan version {reply.version}", "strong"), f": {reply.reason}" if reply.version > 1 else "")
    _show_differences(screen, reply.changes, reply.weakenings)
    _show_fields(screen, reply.contract)
    for phase in reply.phases:
        screen.line(
            "\n", (phase.id, "strong"), f"  {reply.statuses.get(phase.id, '')}  {one_line(phase.title)}"
        )
        _show_fields(screen, phase)
    screen.line()


def _show_fields(screen: Screen, model: Contract | Phase) -> None:
    for key, value in model.model_dump(mode="json", exclude_defaults=True, exclude={"id", "title"}).items():
        for number, item in enumerate(value if isinstance(value, list) else [value]):
            text = item if isinstance(item, str) else json.dumps(item, ensure_ascii=False)
            screen.line((f"  {'' if number else key:<19} ", "faint"), one_line(text, 20_000))


@command(plan, "schema", example="plan schema > plan.schema.json")
def schema(
    invocation: Invocation,
    amendment: Annotated[
        bool, typer.Option("--amendment", help="The schema of an amendment instead.")
    ] = False,
) -> None:
    """Print the JSON Schema of a plan."""
    print(json.dumps(invocation.call(operations.plan_schema, amendment=amendment).json_schema, indent=2))


plan.add_typer(plan_import.commands)
