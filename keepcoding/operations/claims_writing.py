"""Add to the claim graph. The rules live in `claims/`, so that the fast path can use them too."""

from typing import Literal

from pydantic import Field

from keepcoding.claims import commands
from keepcoding.domain.model import Model
from keepcoding.domain.plan import DEFAULT_TIMEOUT_MS
from keepcoding.domain.text import storable
from keepcoding.operations.catalogue import Call, Reply, operation
from keepcoding.operations.claims import ClaimsFinding, DescribedClaim

_TIME = "UTC, such as 2026-01-31T09:30:00Z."
_VERDICT = "passed, failed, inconclusive or aborted."
_ANCHORS = "PATH or PATH::Symbol; the claim is stale once that code changes."


class _ClaimOptions(Model):
    confidence: float | None = Field(None, description="From 0 to 1; below 1 for an inference.")
    supersedes: str | None = Field(None, description="The id of the active claim that this one corrects.")
    anchor: list[str] = Field([], description=_ANCHORS)


class AppendClaimInput(_ClaimOptions):
    subject: str = Field(description="The id of an entity.")
    predicate: str = Field(description="A slug, such as has_status.")
    object: str = Field(description="What is claimed.")
    produced_by: str = Field(description="The id of an open run.")
    kind: str = Field("tool_output", description="tool_output, or inference.")
    id: str | None = Field(None, description="Random by default.")
    created: str | None = Field(None, description=_TIME)
    command: str | None = Field(None, description="For tool_output: what was run. It is never run again.")
    exit_code: int | None = Field(None, description="For tool_output.")
    ref: str | None = Field(
        None,
        description="For tool_output: evidence/FILE#L1-L3, in .keep-coding/ unless the graph is at the root.",
    )
    captured: str | None = Field(None, description=f"For tool_output. {_TIME}")
    basis: str | None = Field(None, description="For an inference: why you believe it.")


class AppendRunInput(Model):
    started: str = Field(description=_TIME)
    tool: str = Field(description="Who or what does the work.")
    id: str | None = Field(None, description="Random by default.")
    task: str | None = Field(None, description="What the run is for.")
    evidence: list[str] = Field([], description="Files under evidence/.")
    claims_written: list[str] = Field([], description="Claims that already name this run.")
    ended: str | None = Field(None, description=f"With verdict, for a closed run. {_TIME}")
    verdict: str | None = Field(None, description=_VERDICT)


class AppendEntityInput(Model):
    id: str = Field(description="A slug. An entity that exists gains the aliases and source documents.")
    type: str | None = Field(None, description="A slug, such as test or module.")
    aliases: list[str] = Field([], description="Other names to query it by.")
    source_docs: list[str] = Field([], description="References such as evidence/FILE#L1-L3.")
    first_seen: str | None = Field(None, description=_TIME)


class CloseInput(Model):
    id: str = Field(description="The id of an open run.")
    ended: str = Field(description=_TIME)
    verdict: str = Field(description=_VERDICT)


class CaptureInput(_ClaimOptions):
    command: str = Field(description="Runs at the repository's root, without a shell.")
    subject: str | None = Field(None, description="An entity's id, an alias or a new name.")
    type: str | None = Field(None, description="The type of a new entity.")
    predicate: str | None = Field(None, description="A slug; has_result by default.")
    object: str | None = Field(None, description="What the output shows; by default, whether it passed.")
    match: str | None = Field(None, description="Cite only from the first to the last line with this text.")
    task: str | None = Field(None, description="Why the command was run.")
    timeout_ms: int = Field(DEFAULT_TIMEOUT_MS, gt=0, description="When to stop the command.")


class InferInput(_ClaimOptions):
    subject: str = Field(description="An entity's id, an alias or a new name.")
    type: str | None = Field(None, description="The type of a new entity.")
    predicate: str = Field(description="A slug, such as likely_cause.")
    object: str = Field(description="What you conclude.")
    basis: str = Field(description="Why, naming the claims that it rests on.")


class AnchorInput(Model):
    claim: str = Field(description="The id of a claim that is true of the code as it is now.")
    anchor: list[str] = Field(min_length=1, description=_ANCHORS)


class WriteReply(Reply):
    action: Literal["appended", "closed", "anchored"]
    kind: Literal["claim", "run", "entity"]
    id: str


class NewClaimReply(Reply):
    id: str
    claim: DescribedClaim
    warnings: list[ClaimsFinding]


@operation()
def claims_append_claim(call: Call, request: AppendClaimInput) -> WriteReply:
    """Add a claim to an open run. `capture` and `infer` do all the steps at once."""
    return WriteReply.model_validate(commands.append_claim(str(call.directory), **dict(request)))


@operation()
def claims_append_run(call: Call, request: AppendRunInput) -> WriteReply:
    """Add a run for claims to name as their producer. It is open unless it has an end and a verdict."""
    return WriteReply.model_validate(commands.append_run(str(call.directory), **dict(request)))


@operation()
def claims_append_entity(call: Call, request: AppendEntityInput) -> WriteReply:
    """Append an entity, which claims can then be about."""
    return WriteReply.model_validate(commands.append_entity(str(call.directory), **dict(request)))


@operation()
def claims_close_run(call: Call, request: CloseInput) -> WriteReply:
    """Close a run permanently."""
    return WriteReply.model_validate(commands.close_run(str(call.directory), **dict(request)))


@operation()
def claims_anchor(call: Call, request: AnchorInput) -> WriteReply:
    """Tie an existing claim to code, so that it goes stale when that code changes."""
    return WriteReply.model_validate(
        commands.anchor_claim(str(call.directory), request.claim, request.anchor)
    )


@operation()
def claims_capture(call: Call, request: CaptureInput) -> NewClaimReply:
    """Run a command, and record what it showed as a claim with its output as evidence."""
    from keepcoding.claims.capture import Capture
    from keepcoding.execution.standalone import run_outside_phase
    from keepcoding.system.secrets.evidence_text import clean_output
    from keepcoding.system.secrets.private_data import anonymize

    directory = str(call.directory)
    repo = commands.repository(directory)
    root = str(repo.root)
    capture = Capture(
        command=anonymize(clean_output(storable(request.command).encode(), root), root),
        subject=request.subject,
        entity_type=request.type,
        predicate=request.predicate,
        text=request.object,
        task=request.task,
        confidence=request.confidence,
        supersedes=request.supersedes,
        match=request.match,
    )
    capture.validate(root)
    commands.anchors_for(directory, request.anchor)
    run = run_outside_phase(
        repo,
        request.command,
        "capture",
        allowed_commands=call.allowed_commands,
        report=call.report,
        timeout_ms=request.timeout_ms,
    )
    anchors = commands.anchors_for(directory, request.anchor, request.supersedes)
    claim = capture.store(root, run.model_copy(update={"output": anonymize(run.output, root)}), anchors)
    return NewClaimReply.model_validate(commands.claimed(directory, claim["id"]))


@operation()
def claims_infer(call: Call, request: InferInput) -> NewClaimReply:
    """Record a conclusion that no command showed, with the reasoning behind it."""
    from keepcoding.claims.append import append_inference

    directory = str(call.directory)
    claim = append_inference(
        str(commands.repository(directory).root),
        subject=request.subject,
        entity_type=request.type,
        predicate=request.predicate,
        text=request.object,
        basis=request.basis,
        tool="keep-coding claims infer",
        confidence=request.confidence,
        supersedes=request.supersedes,
        anchors=commands.anchors_for(directory, request.anchor, request.supersedes),
    )
    return NewClaimReply.model_validate(commands.claimed(directory, claim["id"]))
