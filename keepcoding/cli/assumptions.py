"""The `assume` commands."""

from collections.abc import Sequence

import typer

from keepcoding.cli.derived import argument, operation_command, option
from keepcoding.cli.invocation import group
from keepcoding.cli.screen import Screen, Style
from keepcoding.domain.text import counted, one_line
from keepcoding.operations import assumptions as operations
from keepcoding.semantic.nodes import as_typed

commands = typer.Typer()
assume = group(
    commands,
    "assume",
    "Record guesses, and correct only what rested on a wrong one.",
    example='assume add "Prices are in cents" --confidence 0.7 --link shop/cart.py',
    panel="Record",
)

_MAX_SHOWN = 30
_STYLES: dict[str, Style] = {"confirmed": "good", "invalidated": "bad", "doubtful": "warning"}

_LINKS = option("--link", metavar="PATH[::SYMBOL]")


@operation_command(
    assume,
    "add",
    operations.assume_add,
    example='assume add "Prices are in cents" --confidence 0.7 --link shop/cart.py::total',
    statement=argument(),
    confidence=option(),
    links=_LINKS,
    alternatives=option("--alternative", help='A rejected reading, as "READING :: WHY NOT".'),
    phase=option(),
    whole_project=option("--project"),
)
def _show_added(screen: Screen, reply: operations.AssumptionReply) -> None:
    screen.line(f"Recorded {reply.id}, for {_describe_phase(reply.phase)}.")


@operation_command(
    assume,
    "link",
    operations.assume_link,
    example="assume link asm-1a2b3c4d --link shop/invoice.py",
    id=argument("ID"),
    links=_LINKS,
)
def _show_linked(screen: Screen, reply: operations.AssumptionReply) -> None:
    _show_entry(screen, reply)


@operation_command(
    assume,
    "confirm",
    operations.assume_confirm,
    example='assume confirm asm-1a2b3c4d --evidence "schema.sql has price_cents"',
    id=argument("ID"),
    evidence=option(),
)
def _show_confirmed(screen: Screen, reply: operations.AssumptionReply) -> None:
    screen.line(f"Confirmed {reply.id}. It becomes a claim at the next checkpoint.")


@operation_command(
    assume,
    "invalidate",
    operations.assume_invalidate,
    example='assume invalidate asm-1a2b3c4d --cause "The feed sends euros"',
    id=argument("ID"),
    cause=option(),
    max_hops=option(),
)
def _show_invalidation(screen: Screen, reply: operations.InvalidateReply) -> None:
    files = reply.radius.files
    subject = f"`{reply.phase}`" if reply.phase else "every phase"
    confined = f"Its radius of {counted(len(files), 'file')} confines {subject} until a checkpoint passes:"
    screen.line(
        f"Invalidated {reply.id}. ", confined if files else "No code rested on it, so nothing is confined."
    )
    nearest: dict[str, str] = {}
    for member in reply.radius.members:
        nearest.setdefault(member.path or member.node_id, member.why)
    for why in list(nearest.values())[:_MAX_SHOWN]:
        screen.line(f"  {one_line(why, 400)}")
    if len(nearest) > _MAX_SHOWN:
        screen.line((f"  and {len(nearest) - _MAX_SHOWN:,} more; `assume list --json` has them all", "faint"))
    _show_outside_scope(screen, reply.outside_scope)
    if files:
        _show_names(screen, "Changed before, and may stay as they are or be undone: ", reply.earlier_edits)
    _show_names(screen, "Reopened: ", [reply.reopened] if reply.reopened else [])
    _show_names(screen, "To re-verify: ", reply.marked)


@operation_command(
    assume,
    "expand",
    operations.assume_expand,
    example='assume expand asm-1a2b3c4d --link shop/money.py --reason "Needs a converter"',
    id=argument("ID"),
    links=_LINKS,
    reason=option(),
)
def _show_expansion(screen: Screen, reply: operations.ExpandReply) -> None:
    screen.line(
        f"Added to the radius: {_join_names(reply.added)}."
        if reply.added
        else "That adds no file to the radius."
    )
    _show_outside_scope(screen, [path for path in reply.added if path in reply.outside_scope])


@operation_command(assume, "list", operations.assume_list, example="assume list")
def _show_ledger(screen: Screen, reply: operations.LedgerReply) -> None:
    if not reply.assumptions:
        screen.line("No assumption has been recorded.")
    corrections = {each.id: each for each in reply.corrections}
    for entry in reply.assumptions:
        _show_entry(screen, entry)
        if correction := corrections.get(entry.id):
            _show_names(screen, f"  Radius ({correction.status}): ", correction.radius.files or ["no file"])
            for expansion in correction.radius.expansions:
                _show_names(screen, f"  Expanded ({one_line(expansion.reason)}): ", expansion.files)


def _show_entry(screen: Screen, entry: operations.LedgerEntry) -> None:
    status = "doubtful" if entry.doubtful else entry.status
    screen.line(
        (entry.id, "strong"),
        "  ",
        (status, _STYLES.get(status, "plain")),
        f"  confidence {entry.confidence:g}, for {_describe_phase(entry.phase)}",
    )
    screen.line(f"  {one_line(entry.statement, 2000)}")
    for each in entry.alternatives:
        why = f" ({each.why_rejected})" if each.why_rejected else ""
        screen.line(("  Rejected: ", "faint"), one_line(each.interpretation + why, 600))
    _show_names(screen, "  Links: ", [as_typed(each) for each in entry.links])
    if entry.resolution:
        label = "  Evidence: " if entry.status == "confirmed" else "  Cause: "
        screen.line((label, "faint"), one_line(entry.resolution, 600))


def _show_outside_scope(screen: Screen, paths: Sequence[str]) -> None:
    _show_names(screen, "Outside the phase's scope, so they need `keep-coding request --scope`: ", paths)


def _show_names(screen: Screen, label: str, names: Sequence[str]) -> None:
    if names:
        screen.line((label, "faint"), _join_names(names))


def _join_names(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MAX_SHOWN:,} more" if len(names) > _MAX_SHOWN else ""
    return ", ".join(one_line(name) for name in names[:_MAX_SHOWN]) + more


def _describe_phase(phase_id: str | None) -> str:
    return f"`{phase_id}`" if phase_id else "the whole project"
