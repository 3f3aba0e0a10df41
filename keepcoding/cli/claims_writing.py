"""The `claims` commands that add to the graph."""

import shlex
from typing import Annotated, Any

import typer

from keepcoding.claims import text_output
from keepcoding.claims.commands import comma_separated
from keepcoding.cli.claims_command import claims_command, claims_operation, run
from keepcoding.cli.derived import CliField, argument, option, words
from keepcoding.cli.invocation import Invocation, group
from keepcoding.operations import claims_writing as writing

commands = typer.Typer()

_NAME = option(metavar="NAME")
_SLUG = option(metavar="SLUG")
_TIME = option(metavar="TIME")
_FROM_OUTPUT = "A claim that cites a command's output (--kind tool_output) needs"
_INFERRED = "An inference (--kind inference) needs"
_CLAIM_OPTIONS: dict[str, Any] = {
    "anchor": option(metavar="PATH[::SYMBOL]"),
    "supersedes": option(metavar="CLAIM"),
    "confidence": option(),
}


def _command_line(arguments: list[str]) -> str:
    return arguments[0] if len(arguments) == 1 else shlex.join(arguments)


claims_operation(
    commands,
    "capture",
    writing.claims_capture,
    text_output.claimed,
    example="claims capture --subject cart --anchor shop/cart.py::total -- python -m pytest -q",
    panel="Record",
    command=words("COMMAND", _command_line, help="After `--`. Runs at the root, with no shell."),
    subject=_NAME,
    type=_SLUG,
    predicate=_SLUG,
    object=option(),
    match=option(),
    **_CLAIM_OPTIONS,
    task=option(),
    timeout_ms=option(min=1),
)


claims_operation(
    commands,
    "infer",
    writing.claims_infer,
    text_output.claimed,
    example="claims infer --subject cart --predicate likely_cause --object rounding --basis claim_0a1b2c3d",
    panel="Record",
    subject=_NAME,
    predicate=_SLUG,
    object=option(),
    basis=option(),
    type=_SLUG,
    **_CLAIM_OPTIONS,
)


claims_operation(
    commands,
    "anchor",
    writing.claims_anchor,
    text_output.written,
    example="claims anchor claim_0a1b2c3d shop/cart.py::total",
    panel="Record",
    claim=argument(),
    anchor=argument("PATH[::SYMBOL]..."),
)


_append = group(
    commands,
    "append",
    "Add one record.",
    example="claims append entity --id cart --type module",
    panel="Record",
)


@claims_command(_append, "entity", example='claims append entity --id cart --type module --alias "the cart"')
def append_entity(
    invocation: Invocation,
    id: Annotated[str, typer.Option(metavar="SLUG", help="Such as payments_test.")],
    type: Annotated[str | None, typer.Option(metavar="SLUG", help="The type of a new entity.")] = None,
    alias: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="Another name.")] = None,
    aliases: Annotated[str, typer.Option(metavar="A,B", help="Several other names.")] = "",
    source_docs: Annotated[str, typer.Option(metavar="REF,REF", help="Such as evidence/a.txt#L1-L3.")] = "",
    first_seen: Annotated[
        str | None, typer.Option(metavar="TIME", help="UTC, such as 2026-01-31T09:30:00Z.")
    ] = None,
) -> None:
    """Add an entity, or give one that exists more aliases and source documents."""
    run(
        invocation,
        writing.claims_append_entity,
        text_output.written,
        id=id,
        type=type,
        aliases=[*(alias or []), *comma_separated(aliases)],
        source_docs=comma_separated(source_docs),
        first_seen=first_seen,
    )


claims_operation(
    _append,
    "run",
    writing.claims_append_run,
    text_output.written,
    example="claims append run --started 2026-01-31T09:30:00Z --tool codex",
    started=_TIME,
    tool=option(),
    id=option(),
    task=option(),
    evidence=CliField((), {"metavar": "PATH,PATH"}, str, comma_separated),
    claims_written=CliField((), {"metavar": "ID,ID"}, str, comma_separated),
    ended=_TIME,
    verdict=option(),
)


claims_operation(
    _append,
    "claim",
    writing.claims_append_claim,
    text_output.written,
    example="claims append claim --subject cart --predicate has_result --object passed"
    ' --produced-by run_2026-01-31-a --command "pytest -q" --exit-code 0 --ref evidence/cart.log#L1-L3'
    " --captured 2026-01-31T09:30:00Z\n\n"
    "Example: keep-coding claims append claim --subject cart --predicate has_owner --object billing"
    ' --produced-by run_2026-01-31-a --kind inference --basis "CODEOWNERS says so"',
    subject=option(metavar="ENTITY"),
    predicate=_SLUG,
    object=option(),
    produced_by=option(metavar="RUN"),
    kind=option(),
    command=option(rich_help_panel=_FROM_OUTPUT),
    exit_code=option(rich_help_panel=_FROM_OUTPUT),
    ref=option(rich_help_panel=_FROM_OUTPUT),
    captured=option(metavar="TIME", rich_help_panel=_FROM_OUTPUT),
    basis=option(rich_help_panel=_INFERRED),
    **_CLAIM_OPTIONS,
    id=option(),
    created=_TIME,
)


_CLOSE_EXAMPLE = "claims close run --id run_2026-01-31-a --ended 2026-01-31T10:00:00Z --verdict passed"
_close = group(commands, "close", "End a run.", example=_CLOSE_EXAMPLE, panel="Record")


claims_operation(
    _close,
    "run",
    writing.claims_close_run,
    text_output.written,
    example=_CLOSE_EXAMPLE,
    id=option(metavar="RUN"),
    ended=_TIME,
    verdict=option(),
)
