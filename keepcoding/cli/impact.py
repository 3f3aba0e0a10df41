"""The `impact`, `index`, `digest` and `region` commands."""

from typing import Annotated

import typer

from keepcoding.cli.derived import argument, operation_command, option
from keepcoding.cli.invocation import Invocation, Repo, command
from keepcoding.cli.screen import Screen
from keepcoding.domain.errors import UsageError
from keepcoding.domain.text import counted
from keepcoding.operations import impact as operations

commands = typer.Typer()

_PANEL = "Code graph"
_MAX_DEGRADED_SHOWN = 5


@command(commands, "impact", example="impact shop/cart.py::Cart.total", panel=_PANEL)
def impact(
    invocation: Invocation,
    arguments: Annotated[
        list[str], typer.Argument(metavar="[REPO] PATH[::Qualified.name]", help="A file, symbol or folder.")
    ],
    limit: Annotated[int, typer.Option(min=0, help="How many results to explain.")] = 50,
) -> None:
    """Show the files and tests that depend on a file or symbol, nearest first, and why."""
    *repo, target = arguments
    if len(repo) > 1 or (repo and (invocation.directory / repo[0].partition("::")[0]).is_file()):
        raise UsageError(
            "usage", "`impact` takes one target.", "Ask about each in turn, or name their folder."
        )
    invocation.within(repo[0] if repo else None).run(
        operations.impact, _show_impact, target=target, limit=limit
    )


@command(commands, "index", example='index --learn "python -m pytest"', panel=_PANEL)
def index(
    invocation: Invocation,
    repo: Repo = None,
    learn: Annotated[
        str | None,
        typer.Option(
            metavar="COMMAND", help="Run the pytest suite, and record what each test file executes."
        ),
    ] = None,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Forget the cached index first.")] = False,
    timeout_ms: Annotated[int | None, typer.Option(help="Time limit of --learn; an hour by default.")] = None,
) -> None:
    """Bring the index of the code up to date. Other commands do so as they need it."""
    invocation.within(repo).run(
        operations.index, _show_index, learn=learn, rebuild=rebuild, timeout_ms=timeout_ms
    )


def _show_impact(screen: Screen, reply: operations.ImpactReply) -> None:
    tests = set(reply.tests)
    others = [path for path in reply.files if path not in tests]
    screen.line(
        (reply.target, "strong"),
        f" reaches {counted(len(others), 'file')} and {counted(len(tests), 'test file')}.",
    )
    explained = {each.path: each for each in reply.explained}
    for title, paths in (("Files", others), ("Tests", reply.tests)):
        shown = [path for path in paths if path in explained or path not in reply.files]
        if paths:
            screen.line()
            screen.line((title, "strong"))
        for path in shown:
            why = explained[path].why.removeprefix(path) if path in explained else " is the target itself"
            screen.line("  ", path, (why, "faint"))
        if len(shown) < len(paths):
            screen.line((f"  and {len(paths) - len(shown):,} more (see --limit, or --json)", "faint"))
    screen.line()
    screen.line(reply.method_note)
    if reply.phases:
        screen.line(f"Phases that changed these files: {', '.join(reply.phases)}")
    _show_degraded(screen, reply.degraded, _MAX_DEGRADED_SHOWN)
    for reason in reply.reasons:
        screen.line(("Incomplete: ", "warning"), reason)


def _show_degraded(screen: Screen, files: list[operations.DegradedFile], limit: int) -> None:
    for file in files[:limit]:
        screen.line(("Degraded: ", "warning"), f"{file.path}: {file.reason}.")
    if len(files) > limit:
        screen.line(
            ("Degraded: ", "warning"), f"{len(files) - limit:,} more, which `keep-coding index` lists."
        )


def _show_index(screen: Screen, reply: operations.IndexReply) -> None:
    screen.line(reply.summary)
    screen.line((f"Parsed {counted(reply.parsed, 'file')}; the index had the rest.", "faint"))
    if not reply.saved:
        screen.line(
            ("Not saved: ", "warning"),
            "the state folder cannot be written, so each command parses the files again.",
        )
    _show_degraded(screen, reply.degraded, len(reply.degraded))
    if learned := reply.learned:
        functions, tests = counted(learned.functions, "function"), counted(learned.tests, "test file")
        screen.line(("Learned ", "good"), f"which of {tests} execute each of {functions}.")
        if learned.exit_code != 0:
            screen.line(
                ("Note: ", "warning"), "the suite did not pass. Files that ran to their end were recorded."
            )


@operation_command(
    commands, "digest", operations.digest, example="digest shop/cart.py", panel=_PANEL, path=argument()
)
def _show_digest(screen: Screen, reply: operations.DigestReply) -> None:
    facts = [
        reply.language or "not source code",
        "a test file" if reply.is_test else None,
        None if reply.lines is None else counted(reply.lines, "line"),
        reply.hash and f"blob {reply.hash[:12]}",
    ]
    screen.line((reply.path, "strong"), f" ({', '.join(filter(None, facts))})")
    if reply.degraded:
        screen.line(("Degraded: ", "warning"), f"{reply.degraded}.")
    screen.table(
        [[f"{each.start_line}-{each.end_line}", (each.kind, "faint"), each.name] for each in reply.symbols]
    )
    lists = {
        "Imports": reply.imports,
        "Depends on": reply.depends_on,
        "Dependants": reply.dependants,
        "Changed by phases": reply.phases,
    }
    for title, members in lists.items():
        if members:
            screen.line((f"{title}: ", "strong"), ", ".join(members))


@operation_command(
    commands,
    "region",
    operations.expand_graph,
    example="region shop/cart.py::Cart --hops 2",
    panel=_PANEL,
    nodes=argument("[PATH[::Qualified.name]]..."),
    terms=option("--term", metavar="WORD"),
    hops=option(),
    limit=option(),
)
def _show_region(screen: Screen, reply: operations.RegionReply) -> None:
    screen.line((f"{counted(len(reply.nodes), 'node')}, {counted(len(reply.edges), 'edge')}", "strong"))
    for edge in reply.edges:
        screen.line("  ", edge.source, (f" {edge.kind} ", "strong"), edge.target, (f"  {edge.note}", "faint"))
    joined = {end for edge in reply.edges for end in (edge.source, edge.target)}
    for node in (each for each in reply.nodes if each not in joined):
        screen.line("  ", node)
