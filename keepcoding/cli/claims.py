"""The `claims` commands that set up, check, read and merge the claim graph."""

from dataclasses import replace
from typing import Annotated, Any

import typer

from keepcoding.claims import text_output
from keepcoding.claims.fast_path import show
from keepcoding.claims.findings import ClaimsError
from keepcoding.cli import claims_writing
from keepcoding.cli.claims_command import claims_command, claims_operation, finish, run
from keepcoding.cli.derived import argument, option, words
from keepcoding.cli.invocation import AsJson, Directories, Invocation, group, show_version
from keepcoding.operations import claims as reading
from keepcoding.operations import claims_setup as setup
from keepcoding.operations.catalogue import Operation

commands = typer.Typer()
claims = group(
    commands,
    "claims",
    "Keep what was learned as claims with evidence, in Git. Needs no project.\n\n"
    "A claim either cites a command's output (`capture`), or is an inference with its basis (`infer`).",
    example="claims capture -- python -m pytest -q\n\n"
    "Example: keep-coding claims infer --subject cart --predicate cause --object rounding --basis claim_0a1b2c3d",
    panel="Knowledge",
)

DryRun = Annotated[bool, typer.Option("--dry-run", help="Only say what would be done.")]


@claims.callback()
def _options(
    directories_: Directories = None,
    json_: AsJson = False,
    version: Annotated[
        bool, typer.Option("--version", "-v", callback=show_version, help="Show the version.")
    ] = False,
) -> None:
    pass  # each command reads the options that came before it


@claims_command(claims, "init", example="claims init --integrate claude --yes", panel="Set up")
def init(
    invocation: Invocation,
    force: Annotated[bool, typer.Option("--force", help="Refresh SCHEMA.md and the skills.")] = False,
    integrate: Annotated[
        list[str] | None, typer.Option(metavar="ADAPTER", help="Teach an agent host the graph, or `all`.")
    ] = None,
    at_root: Annotated[
        bool, typer.Option("--at-root", help="Put or move the graph where GraphKeeper looks for it.")
    ] = False,
    dry_run: DryRun = False,
) -> None:
    """Create whatever is missing of the graph, its skill, its pre-commit hook and its merge driver."""
    arguments = {"force": force, "integrate": integrate, "at_root": at_root}
    _confirm_and_run(invocation, setup.claims_init, arguments, dry_run=dry_run, ask=bool(integrate))


_integrate = group(
    claims, "integrate", "Undo `init --integrate`.", example="claims integrate remove claude", panel="Set up"
)


@claims_command(_integrate, "remove", example="claims integrate remove claude --yes")
def remove(
    invocation: Invocation,
    adapter: Annotated[str, typer.Argument(metavar="ADAPTER", help="As given to --integrate.")],
    dry_run: DryRun = False,
) -> None:
    """Cut a host's block, and delete its skill unless that was edited."""
    _confirm_and_run(
        invocation, setup.claims_integrate_remove, {"adapter": adapter}, dry_run=dry_run, ask=True
    )


def _confirm_and_run(
    invocation: Invocation,
    operation: Operation[Any, Any],
    arguments: dict[str, Any],
    dry_run: bool,
    ask: bool,
) -> None:
    confirmed = replace(invocation, confirmed=True)
    if dry_run or ask:
        plan = confirmed.call(operation, **arguments, dry_run=True)
        if dry_run:
            finish(invocation, plan, text_output.set_up)
        if not invocation.as_json:
            show((text_output.set_up(plan.as_json())[0], []))
        if not invocation.confirmed:
            if not invocation.will_ask:
                message = "This changes an agent's instructions, and there is no terminal to confirm it on."
                raise ClaimsError("GK002", message, "Nothing was changed. Add --yes to go ahead.")
            if not typer.confirm("Go on?", err=True):
                finish(invocation, plan, lambda _: (["Cancelled; nothing changed."], []))
    run(confirmed, operation, text_output.set_up, **arguments)


claims.add_typer(claims_writing.commands)


claims_operation(
    claims,
    "query",
    reading.claims_query,
    text_output.query,
    example="claims query payments_test --history --lines",
    panel="Read",
    subject=argument(),
    history=option(),
    lines=option(),
)


claims_operation(
    claims,
    "search",
    reading.claims_search,
    text_output.found,
    example="claims search flaky timezone",
    panel="Read",
    text=words("[WORD]..."),
    history=option(),
    lines=option(),
    limit=option(min=1),
)


claims_operation(
    claims, "list", reading.claims_list, text_output.entities, example="claims list", panel="Read"
)


claims_operation(
    claims,
    "stale",
    reading.claims_stale,
    text_output.stale,
    example="claims stale",
    panel="Read",
    limit=option(min=1),
)


claims_operation(
    claims,
    "check",
    reading.claims_check,
    text_output.check,
    example="claims check --since origin/main",
    panel="Check",
    staged=option(),
    since=option(metavar="REV"),
)


claims_operation(
    claims, "doctor", reading.claims_doctor, text_output.doctor, example="claims doctor", panel="Check"
)


claims_operation(
    claims, "resolve", setup.claims_resolve, text_output.resolved, example="claims resolve", panel="Merge"
)


claims_operation(
    claims,
    "settle",
    setup.claims_settle,
    text_output.settled,
    example="claims settle --keep claim_0a1b2c3d",
    panel="Merge",
    keep=option(metavar="CLAIM"),
)
