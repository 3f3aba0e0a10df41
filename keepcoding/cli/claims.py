"""`claims`: set the claim graph up, check it, read it and merge it."""

from dataclasses import replace
from typing import Annotated, Any

import typer

from keepcoding.claims import layouts
from keepcoding.claims.fast_path import show
from keepcoding.claims.findings import ClaimsError
from keepcoding.cli import claims_writing
from keepcoding.cli.claims_command import claims_command, finish, run
from keepcoding.cli.invocation import AsJson, Directories, Invocation, group, show_version
from keepcoding.operations import claims as reading
from keepcoding.operations import claims_setup as setup
from keepcoding.operations.catalogue import Operation

commands = typer.Typer()
claims = group(
    commands,
    "claims",
    "Keep what was learned as claims with evidence, in Git. Needs no project.",
    example="claims capture -- python -m pytest -q",
    panel="Knowledge",
)

DryRun = Annotated[bool, typer.Option("--dry-run", help="Only say what would be done.")]
History = Annotated[bool, typer.Option("--history", help="Include superseded claims.")]
Lines = Annotated[bool, typer.Option("--lines", help="Show the lines of evidence that each claim cites.")]
Limit = Annotated[int | None, typer.Option(min=1, metavar="N", help="Show only the newest N.")]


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
    _plan_then_do(invocation, setup.claims_init, arguments, dry_run=dry_run, ask=bool(integrate))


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
    _plan_then_do(invocation, setup.claims_integrate_remove, {"adapter": adapter}, dry_run=dry_run, ask=True)


def _plan_then_do(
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
            finish(invocation, plan, layouts.set_up)
        if not invocation.as_json:
            show((layouts.set_up(plan.as_json())[0], []))
        if not invocation.confirmed:
            if not invocation.will_ask:
                message = "This changes an agent's instructions, and there is no terminal to confirm it on."
                raise ClaimsError("GK002", message, "Nothing was changed. Add --yes to go ahead.")
            if not typer.confirm("Go on?", err=True):
                finish(invocation, plan, lambda _: (["Cancelled; nothing changed."], []))
    run(confirmed, operation, layouts.set_up, **arguments)


claims.add_typer(claims_writing.commands)


@claims_command(claims, "query", example="claims query payments_test --history --lines", panel="Read")
def query(
    invocation: Invocation,
    subject: Annotated[str, typer.Argument(metavar="SUBJECT", help="The exact id or alias of an entity.")],
    history: History = False,
    lines: Lines = False,
) -> None:
    """Show the active claims about an entity, and say which are stale."""
    run(invocation, reading.claims_query, layouts.query, subject=subject, history=history, lines=lines)


@claims_command(claims, "search", example="claims search flaky timezone", panel="Read")
def search(
    invocation: Invocation,
    words: Annotated[list[str] | None, typer.Argument(metavar="[WORD]...", help="All must occur.")] = None,
    history: History = False,
    lines: Lines = False,
    limit: Limit = None,
) -> None:
    """Find claims by any of their text; with no word, show the newest."""
    text = " ".join(words or [])
    run(
        invocation, reading.claims_search, layouts.found, text=text, history=history, lines=lines, limit=limit
    )


@claims_command(claims, "list", example="claims list", panel="Read")
def list_entities(invocation: Invocation) -> None:
    """List the entities, with their aliases and how many active claims each has."""
    run(invocation, reading.claims_list, layouts.entities)


@claims_command(claims, "stale", example="claims stale", panel="Read")
def stale(invocation: Invocation, limit: Limit = None) -> None:
    """List the active claims whose anchored code has changed, and the commits that changed it."""
    run(invocation, reading.claims_stale, layouts.stale, limit=limit)


@claims_command(claims, "check", example="claims check --since origin/main", panel="Check")
def check(
    invocation: Invocation,
    staged: Annotated[
        bool, typer.Option("--staged", help="Check what is about to be committed, as the hook does.")
    ] = False,
    since: Annotated[
        str | None, typer.Option(metavar="REV", help="Also look for rewrites in every commit after REV.")
    ] = None,
) -> None:
    """Check the schema, the links, and that nothing committed was rewritten."""
    run(invocation, reading.claims_check, layouts.check, staged=staged, since=since)


@claims_command(claims, "doctor", example="claims doctor", panel="Check")
def doctor(invocation: Invocation) -> None:
    """Check, open every cited file, and say how to upgrade this copy."""
    run(invocation, reading.claims_doctor, layouts.doctor)


@claims_command(claims, "resolve", example="claims resolve", panel="Merge")
def resolve(invocation: Invocation) -> None:
    """Resolve a merge conflict in the graph, keeping the records of both branches."""
    run(invocation, setup.claims_resolve, layouts.resolved)


@claims_command(claims, "settle", example="claims settle --keep claim_0a1b2c3d", panel="Merge")
def settle(
    invocation: Invocation,
    keep: Annotated[str, typer.Option(metavar="CLAIM", help="The one that is right.")],
) -> None:
    """Decide between two claims that supersede the same one."""
    run(invocation, setup.claims_settle, layouts.settled, keep=keep)
