"""The `claims` commands that add to the graph."""

import shlex
from typing import Annotated

import typer

from keepcoding.claims import layouts
from keepcoding.claims.commands import comma_separated
from keepcoding.cli.claims_command import claims_command, run
from keepcoding.cli.invocation import Invocation, group
from keepcoding.operations import claims_writing as writing

commands = typer.Typer()

_TIME = "UTC, such as 2026-01-31T09:30:00Z."
_VERDICT = "passed, failed, inconclusive or aborted."
_SUBJECT = "An entity's id, an alias, or a new name."

Anchors = Annotated[
    list[str] | None,
    typer.Option(metavar="PATH[::SYMBOL]", help="The claim is stale once this code changes. Repeatable."),
]
Confidence = Annotated[float | None, typer.Option(metavar="X", help="0 to 1; below 1 for an inference.")]
Supersedes = Annotated[str | None, typer.Option(metavar="CLAIM", help="The claim that this one corrects.")]
EntityType = Annotated[str | None, typer.Option(metavar="SLUG", help="The type of a new entity.")]
NewId = Annotated[str | None, typer.Option(help="Random by default.")]
Object = Annotated[str, typer.Option(metavar="TEXT", help="What is claimed.")]
Predicate = Annotated[str, typer.Option(metavar="SLUG", help="Such as has_status.")]
Task = Annotated[str | None, typer.Option(metavar="TEXT", help="What the run is for.")]
Time = Annotated[str, typer.Option(metavar="TIME", help=_TIME)]
OptionalTime = Annotated[str | None, typer.Option(metavar="TIME", help=_TIME)]


@claims_command(
    commands,
    "capture",
    example="claims capture --subject cart --anchor shop/cart.py::total -- python -m pytest -q",
    panel="Record",
)
def capture(
    invocation: Invocation,
    words: Annotated[
        list[str], typer.Argument(metavar="COMMAND", help="After `--`. Runs at the root, with no shell.")
    ],
    subject: Annotated[str | None, typer.Option(metavar="NAME", help=_SUBJECT)] = None,
    type: EntityType = None,
    predicate: Annotated[str | None, typer.Option(metavar="SLUG", help="has_result by default.")] = None,
    object: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What the output shows; by default, whether it passed.")
    ] = None,
    match: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Cite from the first to the last line that holds this.")
    ] = None,
    anchor: Anchors = None,
    supersedes: Supersedes = None,
    confidence: Confidence = None,
    task: Task = None,
    timeout_ms: Annotated[int | None, typer.Option(min=1, metavar="N", help="When to stop it.")] = None,
) -> None:
    """Run a command, and record its output as evidence with an entity, a run and a claim."""
    run(
        invocation,
        writing.claims_capture,
        layouts.claimed,
        command=words[0] if len(words) == 1 else shlex.join(words),
        subject=subject,
        type=type,
        predicate=predicate,
        object=object,
        match=match,
        anchor=anchor,
        supersedes=supersedes,
        confidence=confidence,
        task=task,
        timeout_ms=timeout_ms,
    )


@claims_command(
    commands,
    "infer",
    example="claims infer --subject cart --predicate likely_cause --object rounding --basis claim_0a1b2c3d",
    panel="Record",
)
def infer(
    invocation: Invocation,
    subject: Annotated[str, typer.Option(metavar="NAME", help=_SUBJECT)],
    predicate: Predicate,
    object: Object,
    basis: Annotated[str, typer.Option(metavar="TEXT", help="Why, naming the claims that it rests on.")],
    type: EntityType = None,
    anchor: Anchors = None,
    supersedes: Supersedes = None,
    confidence: Confidence = None,
) -> None:
    """Record a conclusion that no command showed, with an entity and a run."""
    claim = {"subject": subject, "type": type, "predicate": predicate, "object": object, "basis": basis}
    more = {"anchor": anchor, "supersedes": supersedes, "confidence": confidence}
    run(invocation, writing.claims_infer, layouts.claimed, **claim, **more)


@claims_command(
    commands, "anchor", example="claims anchor claim_0a1b2c3d shop/cart.py::total", panel="Record"
)
def anchor_claim(
    invocation: Invocation,
    claim: Annotated[str, typer.Argument(metavar="CLAIM", help="A claim that is true of the code as it is.")],
    anchor: Annotated[list[str], typer.Argument(metavar="PATH[::SYMBOL]...", help="That code.")],
) -> None:
    """Tie an existing claim to code, so that it goes stale when that code changes."""
    run(invocation, writing.claims_anchor, layouts.written, claim=claim, anchor=anchor)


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
    type: EntityType = None,
    alias: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="Another name. Repeatable.")] = None,
    aliases: Annotated[str, typer.Option(metavar="A,B", help="Several other names.")] = "",
    source_docs: Annotated[str, typer.Option(metavar="REF,REF", help="Such as evidence/a.txt#L1-L3.")] = "",
    first_seen: OptionalTime = None,
) -> None:
    """Add an entity, or give one that exists more aliases and source documents."""
    run(
        invocation,
        writing.claims_append_entity,
        layouts.written,
        id=id,
        type=type,
        aliases=[*(alias or []), *comma_separated(aliases)],
        source_docs=comma_separated(source_docs),
        first_seen=first_seen,
    )


@claims_command(_append, "run", example="claims append run --started 2026-01-31T09:30:00Z --tool codex")
def append_run(
    invocation: Invocation,
    started: Time,
    tool: Annotated[str, typer.Option(metavar="TEXT", help="Who or what does the work.")],
    id: NewId = None,
    task: Task = None,
    evidence: Annotated[str, typer.Option(metavar="PATH,PATH", help="Files under evidence/.")] = "",
    claims_written: Annotated[str, typer.Option(metavar="ID,ID", help="Claims that name this run.")] = "",
    ended: OptionalTime = None,
    verdict: Annotated[str | None, typer.Option(help=f"With --ended: {_VERDICT}")] = None,
) -> None:
    """Add a run, open unless it is given an end and a verdict."""
    opening = {"id": id, "started": started, "tool": tool, "task": task}
    lists = {"evidence": comma_separated(evidence), "claims_written": comma_separated(claims_written)}
    run(
        invocation,
        writing.claims_append_run,
        layouts.written,
        **opening,
        **lists,
        ended=ended,
        verdict=verdict,
    )


@claims_command(
    _append,
    "claim",
    example="claims append claim --subject cart --predicate has_owner --object billing"
    ' --produced-by run_2026-01-31-a --kind inference --basis "CODEOWNERS says so"',
)
def append_claim(
    invocation: Invocation,
    subject: Annotated[str, typer.Option(metavar="ENTITY", help="The id of an entity.")],
    predicate: Predicate,
    object: Object,
    produced_by: Annotated[str, typer.Option(metavar="RUN", help="The id of an open run.")],
    kind: Annotated[str, typer.Option(help="tool_output, or inference.")] = "tool_output",
    command: Annotated[str | None, typer.Option(help="For tool_output. Stored, and never run.")] = None,
    exit_code: Annotated[int | None, typer.Option(metavar="N", help="For tool_output.")] = None,
    ref: Annotated[str | None, typer.Option(help="For tool_output: evidence/FILE#L1-L3.")] = None,
    captured: OptionalTime = None,
    basis: Annotated[str | None, typer.Option(help="For an inference: why you believe it.")] = None,
    confidence: Confidence = None,
    supersedes: Supersedes = None,
    anchor: Anchors = None,
    id: NewId = None,
    created: OptionalTime = None,
) -> None:
    """Add a claim to an open run."""
    claim = {
        "id": id,
        "subject": subject,
        "predicate": predicate,
        "object": object,
        "produced_by": produced_by,
    }
    source = {"command": command, "exit_code": exit_code, "ref": ref, "captured": captured, "basis": basis}
    more = {"created": created, "confidence": confidence, "supersedes": supersedes, "anchor": anchor}
    run(invocation, writing.claims_append_claim, layouts.written, kind=kind, **claim, **source, **more)


_CLOSE_EXAMPLE = "claims close run --id run_2026-01-31-a --ended 2026-01-31T10:00:00Z --verdict passed"
_close = group(commands, "close", "End a run.", example=_CLOSE_EXAMPLE, panel="Record")


@claims_command(_close, "run", example=_CLOSE_EXAMPLE)
def close_run(
    invocation: Invocation,
    id: Annotated[str, typer.Option(metavar="RUN", help="The id of an open run.")],
    ended: Time,
    verdict: Annotated[str, typer.Option(help=_VERDICT)],
) -> None:
    """Close a run for good."""
    run(invocation, writing.claims_close_run, layouts.written, id=id, ended=ended, verdict=verdict)
