"""The `memory` commands."""

import re
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from keepcoding.cli import memory_transfer
from keepcoding.cli.derived import argument, operation_command, option
from keepcoding.cli.invocation import Invocation, command, group
from keepcoding.cli.screen import Cell, Screen, show_json
from keepcoding.domain.errors import UsageError
from keepcoding.domain.text import counted, one_line
from keepcoding.memory.results import Fact
from keepcoding.memory.times import brief, period
from keepcoding.operations import memory as operations
from keepcoding.operations.catalogue import Call
from keepcoding.system.documents.reader import parse_document, read_document, read_text
from keepcoding.system.failures import explain

commands = typer.Typer()
memory = group(
    commands,
    "memory",
    "Remember and search facts, with when they were true and when they were known.",
    example='memory search "why did we drop Redis?"',
    panel="Knowledge",
)

At = Annotated[
    str | None, typer.Option(metavar="TIME", help="What was true then (ISO 8601; UTC by default).")
]
KnownAt = Annotated[str | None, typer.Option(metavar="TIME", help="Use only what was known then.")]

_FACT = re.compile(r"\s*([^\s:]+):\s*(\S.*?)\s+([a-z][a-z0-9_]*)\s+([^\s:]+):\s*(\S.*?)\s*", re.DOTALL)


@command(
    memory,
    "remember",
    example='memory remember "Alice joined Acme" --fact "Person:Alice works_at Company:Acme"',
)
def remember(
    invocation: Invocation,
    text: Annotated[
        str | None, typer.Argument(help="The text; by default, or as `-`, standard input.")
    ] = None,
    fact: Annotated[
        list[str] | None,
        typer.Option(metavar="'TYPE:NAME relation TYPE:NAME'", help="A fact that the text states."),
    ] = None,
    facts: Annotated[
        str | None, typer.Option(metavar="JSON|FILE", help="A list of facts, as the HTTP API takes them.")
    ] = None,
    timestamp: Annotated[
        str | None,
        typer.Option("--timestamp", "--at", metavar="TIME", help="When it was said; by default, now."),
    ] = None,
    source_type: Annotated[
        str | None, typer.Option(metavar="TYPE", help="document (the default), conversation or tool-output.")
    ] = None,
    thread: Annotated[
        str | None, typer.Option(metavar="NAME", help="The conversation that it is a turn of.")
    ] = None,
    file: Annotated[
        str | None, typer.Option("--file", metavar="FILE", help="Read the text from a file.")
    ] = None,
) -> None:
    """Store a text as an episode, with the facts that you give or a model extracts."""
    if text is not None and file is not None:
        raise UsageError("usage", "Both a text and --file were given.", "Give one of them.")
    given = [*map(_parse_fact, fact or []), *(_read_facts(invocation, facts) if facts is not None else [])]
    invocation.run(
        operations.memory_remember,
        _show_remembered,
        content=read_text(invocation.file(file or "-"), "episode") if text in (None, "-") else text,
        facts=given if given or facts is not None else None,
        timestamp=timestamp,
        source_type=source_type,
        thread=thread,
    )


def _parse_fact(text: str) -> dict[str, Any]:
    parts = _FACT.fullmatch(text) if len(text) < 2500 else None
    if parts is None:
        raise UsageError(
            "invalid-fact",
            "A --fact does not have the form TYPE:NAME relation TYPE:NAME.",
            'Write it like --fact "Person:Alice works_at Company:Acme", or give JSON with --facts.',
        )
    return {
        "subject": {"type": parts[1], "name": parts[2]},
        "predicate": parts[3],
        "object": {"type": parts[4], "name": parts[5]},
    }


def _read_facts(invocation: Invocation, source: str) -> list[Any]:
    if source.lstrip().startswith(("[", "{")):
        document = parse_document(source, "list of facts", ".json")
    else:
        document = read_document(invocation.file(source), "list of facts")
    listed = document.get("facts", document) if isinstance(document, dict) else document
    return listed if isinstance(listed, list) else [listed]


def _show_remembered(screen: Screen, reply: operations.RememberReply) -> None:
    screen.line(
        ("Already remembered" if reply.duplicate else "Remembered", "good"), f" as {reply.episode_id}."
    )
    screen.table(
        [[("new", "good"), *_fact_cells(fact)] for fact in reply.created if fact not in reply.invalidated]
        + [[("ended", "warning"), *_fact_cells(fact)] for fact in reply.invalidated]
    )
    if reply.entities_extracted and not (reply.duplicate or reply.created or reply.invalidated):
        screen.line("  It adds no new fact.")
    _show_notes(screen, reply.notes)


def _fact_cells(fact: Fact) -> list[Cell]:
    return [one_line(fact.sentence, 120), period(fact.valid_from, fact.valid_to), (fact.id, "faint")]


def _show_notes(screen: Screen, notes: Sequence[str]) -> None:
    for note in notes:
        screen.line(("Note: ", "warning"), note)


@command(memory, "search", example='memory search "where does Alice work?" --at 2026-03-01')
def search(
    invocation: Invocation,
    query: Annotated[list[str], typer.Argument(help="Plain words; there is no query syntax.")],
    k: Annotated[int, typer.Option("-k", "--k", "--limit", metavar="N", help="The most hits to show.")] = 10,
    at: At = None,
    known_at: KnownAt = None,
    kind: Annotated[
        list[str] | None,
        typer.Option(help="Only fact, episode, claim, decision, assumption or failure."),
    ] = None,
    context: Annotated[bool, typer.Option("--context", help="Print a block for an agent's prompt.")] = False,
) -> None:
    """Search facts, episodes, claims, decisions, assumptions and failures."""
    invocation.run(
        operations.memory_search,
        _show_context if context else _show_hits,
        query=" ".join(query),
        k=k,
        at=at,
        known_at=known_at,
        kinds=kind and [each.lower() for each in kind],
        context=context,
    )


def _show_hits(screen: Screen, reply: operations.MemorySearchReply) -> None:
    for number, hit in enumerate(reply.hits, 1):
        screen.line(f"{number:>2}. ", ("STALE " if hit.stale else "", "warning"), one_line(hit.text, 300))
        when = period(hit.valid_from, hit.valid_to) if hit.valid_to else brief(hit.valid_from)
        name = hit.id if hit.id.startswith(hit.kind) else f"{hit.kind} {hit.id}"
        origin = f"from {hit.episode_id}" if hit.kind == "fact" else hit.source
        screen.line((f"    {name} · {when} · {origin} · score {hit.score:.3f}", "faint"))
    if not reply.hits:
        screen.line("Nothing found.")
    _show_notes(screen, reply.notes)


def _show_context(screen: Screen, reply: operations.MemorySearchReply) -> None:
    if reply.context:
        screen.line(reply.context)
    _show_notes(Screen(sys.stderr), reply.notes)


@operation_command(
    memory,
    "state",
    operations.memory_state,
    example="memory state Alice --at 2026-03-01",
    node=argument(),
    at=option(metavar="TIME"),
    known_at=option(metavar="TIME"),
    history=option(),
)
def _show_state(screen: Screen, reply: operations.StateReply) -> None:
    screen.line((reply.node.id, "strong"))
    screen.table([_fact_cells(fact) for fact in (*reply.edges, *reply.incoming)])
    if reply.more_incoming:
        screen.line(f"  and {counted(reply.more_incoming, 'earlier fact')} with it as the object")
    if not (reply.edges or reply.incoming):
        screen.line("  No fact holds at that time. --history shows the others.")


@operation_command(
    memory,
    "show",
    operations.memory_show,
    example="memory show episode-5d41402abc4b2a76",
    episode_id=argument("EPISODE"),
)
def _show_episode(screen: Screen, reply: operations.EpisodeReply) -> None:
    screen.line((f"{reply.id} · {reply.source_type.lower()} · {brief(reply.timestamp)}", "faint"))
    screen.line(reply.content.rstrip("\n"))


@operation_command(
    memory,
    "promote",
    operations.memory_promote,
    example="memory promote fact-7c4a8d09ca37",
    fact_id=argument("FACT"),
)
def _show_promoted(screen: Screen, reply: operations.PromoteReply) -> None:
    verdict = "Promoted" if reply.created else "Already promoted"
    screen.line((verdict, "good"), f" to {reply.claim_id}: {one_line(reply.fact.sentence)}")
    if reply.supersedes:
        screen.line(f"  It supersedes {reply.supersedes}.")
    screen.line(f"  Evidence: {reply.evidence}")


@operation_command(memory, "reindex", operations.memory_reindex, example="memory reindex")
@operation_command(memory, "retry", operations.memory_retry, example="memory retry")
def _show_backlog_result(screen: Screen, reply: operations.RetryReply) -> None:
    screen.line(
        f"Extracted from {counted(reply.extracted, 'episode')}; embedded {counted(reply.embedded, 'text')}."
    )
    for problem in reply.problems:
        screen.line(("Failed: ", "bad"), problem)


@command(memory, "serve", example="memory serve --port 8080")
def serve(
    invocation: Invocation,
    port: Annotated[
        int | None, typer.Option(metavar="N", help="By default 8080; 0 takes any free port.")
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Any but loopback needs KEEP_CODING_MEMORY_TOKEN."),
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Answer only to this Host, and loopback."),
    ] = None,
) -> None:
    """Serve the HTTP API until stopped. It is described at /openapi.json."""
    from keepcoding.memory_api.http import guarded_app
    from keepcoding.system.http import serving

    with operations.open_knowledge(Call(invocation.directory)) as knowledge:
        settings = knowledge.memory.settings
        host, port = host or settings.host, settings.port if port is None else port
        app = guarded_app(knowledge, host, allow_host or ())
        with knowledge.memory.backend.reading():
            pass  # a database that cannot be used is reported now, and not to the first caller
        serving.serve(app, host, port, invocation.announcer("Memory is listening on", app.generated_token))


@command(memory, "hook", example="memory hook < payload.json")
def hook(invocation: Invocation) -> None:
    """Recall for a host's prompt and remember the turn. `install HOST --memory` sets this up."""
    from keepcoding.memory_api.prompt_hook import answer

    try:
        show_json(answer(read_text(None, "hook payload"), invocation.directory))
    except Exception as error:  # a prompt must go through, whatever is wrong with memory
        Screen(sys.stderr).line(f"keep-coding memory: {explain(error).message}")
        show_json({})


memory.add_typer(memory_transfer.commands)
