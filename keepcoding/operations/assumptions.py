"""The assumption ledger, and the corrections that wrong assumptions open."""

from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from keepcoding.domain import globs
from keepcoding.domain.model import Model
from keepcoding.domain.plan import Contract, Explanation, Share, Text
from keepcoding.domain.records import Alternative, Assumption, Correction, Expansion, RadiusMember
from keepcoding.operations.catalogue import Call, NoInput, Reply, operation
from keepcoding.operations.project_access import OptionalPhase, project_of

if TYPE_CHECKING:
    from keepcoding.store.records import Records

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4096)]
AssumptionId = Annotated[Name, Field(description="The assumption's id.")]
Links = Annotated[
    list[Name],
    Field(max_length=2000, description="Paths, `PATH::Qualified.name`, or ids of decisions and assumptions."),
]


class AlternativeInput(Model):
    interpretation: Text
    why_rejected: Annotated[str, StringConstraints(strip_whitespace=True, max_length=20_000)] = ""

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        interpretation, _, why = value.partition(" :: ")
        return {"interpretation": interpretation, "why_rejected": why}


class AddInput(Model):
    statement: Text = Field(description="What you take to be true.")
    confidence: Share = Field(
        description="From 0 to 1. Below the contract's threshold, it blocks checkpoints."
    )
    alternatives: list[AlternativeInput] = Field([], max_length=50)
    links: Links = []
    phase: OptionalPhase = None
    whole_project: bool = Field(False, description="It is about the whole project.")

    @model_validator(mode="after")
    def _has_one_owner(self) -> Self:
        if self.phase and self.whole_project:
            raise ValueError("Name a phase or the whole project, not both.")
        return self


class LinkInput(Model):
    id: AssumptionId
    links: Links = Field(min_length=1)


class ConfirmAssumptionInput(Model):
    id: AssumptionId
    evidence: Text = Field(description="What showed it to be right.")


class InvalidateInput(Model):
    id: AssumptionId
    cause: Explanation = Field(description="What showed it to be wrong.")
    max_hops: int = Field(3, ge=0, le=12, description="How far to follow dependants, 0 to 12.")


class ExpandInput(Model):
    id: Name = Field(description="The id of the wrong assumption, or of its correction.")
    links: Links = Field(min_length=1, description="Paths or `PATH::Qualified.name`. A file may be new.")
    reason: Explanation = Field(description="Why the correction needs them.")


class LedgerEntry(Model):
    id: str
    phase: str | None
    statement: str
    confidence: float
    status: Literal["open", "confirmed", "invalidated"]
    doubtful: bool  # it is open, and its confidence is below the threshold
    alternatives: list[Alternative]
    links: list[str]
    resolution: str | None


class AssumptionReply(Reply, LedgerEntry):
    pass


class Radius(Model):
    files: list[str]
    node_ids: list[str]
    decision_ids: list[str]
    assumption_ids: list[str]
    members: list[RadiusMember]
    expansions: list[Expansion]


class CorrectionEntry(Model):
    id: str  # the assumption's id
    correction_id: str
    phase: str | None
    cause: str
    status: Literal["open", "contained", "expanded"]
    radius: Radius
    outside_scope: list[str]  # files in the radius that the phase's scope does not allow
    earlier_edits: list[str]  # earlier edits outside the radius, which may be kept or undone


class InvalidateReply(Reply, CorrectionEntry):
    reopened: str | None
    marked: list[str]


class ExpandReply(Reply, CorrectionEntry):
    added: list[str]


class LedgerReply(Reply):
    threshold: float
    assumptions: list[LedgerEntry]
    corrections: list[CorrectionEntry]


@operation()
def assume_add(call: Call, request: AddInput) -> AssumptionReply:
    """Record a guess that the work rests on, with how sure you are and what rests on it."""
    from keepcoding.workflow.assumptions import ledger

    with project_of(call) as project:
        added = ledger.add(
            project,
            call.directory,
            phase_id=request.phase,
            whole_project=request.whole_project,
            statement=request.statement,
            confidence=request.confidence,
            alternatives=[Alternative(**dict(each)) for each in request.alternatives],
            links=request.links,
        )
        with project.read() as records:
            return _reply(records, added)


@operation()
def assume_link(call: Call, request: LinkInput) -> AssumptionReply:
    """Tie an assumption to more files, symbols, decisions or assumptions."""
    from keepcoding.workflow.assumptions import ledger

    with project_of(call) as project:
        linked = ledger.link(project, call.directory, request.id, request.links)
        with project.read() as records:
            return _reply(records, linked)


@operation()
def assume_confirm(call: Call, request: ConfirmAssumptionInput) -> AssumptionReply:
    """Close an assumption as right. It becomes a claim at the next checkpoint."""
    from keepcoding.workflow.assumptions import ledger

    with project_of(call) as project:
        confirmed = ledger.confirm(project, request.id, request.evidence)
        with project.read() as records:
            return _reply(records, confirmed)


@operation()
def assume_invalidate(call: Call, request: InvalidateInput) -> InvalidateReply:
    """Close an assumption as wrong. Until the next checkpoint, edits are confined to what rested on it."""
    from keepcoding.workflow.assumptions import corrections
    from keepcoding.workflow.knowledge import playbook

    with project_of(call) as project:
        done = corrections.invalidate(project, request.id, request.cause, request.max_hops)
        playbook.learn_from(project)
        with project.read() as records:
            return InvalidateReply(
                **dict(_correction_entry(records, done.correction)),
                reopened=done.reopened,
                marked=done.marked,
                next_step=records.next_step(),
            )


@operation()
def assume_expand(call: Call, request: ExpandInput) -> ExpandReply:
    """Add files to a correction's radius, with the reason. The phase's scope still applies."""
    from keepcoding.workflow.assumptions import corrections

    with project_of(call) as project:
        correction, added = corrections.expand(
            project, call.directory, request.id, request.links, request.reason
        )
        with project.read() as records:
            entry = _correction_entry(records, correction)
            return ExpandReply(**dict(entry), added=added, next_step=records.next_step())


@operation(read_only=True)
def assume_list(call: Call, request: NoInput) -> LedgerReply:
    """List the project's assumptions and corrections, oldest first."""
    with project_of(call) as project, project.read() as records:
        threshold = _threshold(records)
        return LedgerReply(
            threshold=threshold,
            assumptions=[_entry(each, threshold) for each in records.all(Assumption)],
            corrections=[_correction_entry(records, each) for each in records.all(Correction)],
            next_step=records.next_step(),
        )


def _threshold(records: "Records") -> float:
    contract = records.project.contract
    default: float = Contract.model_fields["assumption_confidence_threshold"].default
    return contract.assumption_confidence_threshold if contract else default


def _entry(assumption: Assumption, threshold: float) -> LedgerEntry:
    return LedgerEntry(
        **{name: value for name, value in assumption if name in LedgerEntry.model_fields},
        phase=assumption.phase_id,
        doubtful=assumption.status == "open" and assumption.confidence < threshold,
    )


def _reply(records: "Records", assumption: Assumption) -> AssumptionReply:
    entry = _entry(assumption, _threshold(records))
    how_to_resolve = (
        f'Find out, since no checkpoint passes on it until `keep-coding assume confirm {entry.id} --evidence "WHAT"` '
        f'or `keep-coding assume invalidate {entry.id} --cause "WHY"`.'
    )
    return AssumptionReply(**dict(entry), next_step=how_to_resolve if entry.doubtful else records.next_step())


def _correction_entry(records: "Records", correction: Correction) -> CorrectionEntry:
    names = [member.node_id for member in correction.members]
    names += [name for expansion in correction.expansions for name in expansion.node_ids]
    phase, files = records.phases.get(correction.phase_id or ""), correction.files

    def ids_of(kind: str) -> list[str]:
        return [name.removeprefix(kind) for name in names if name.startswith(kind)]

    return CorrectionEntry(
        id=correction.assumption_id,
        correction_id=correction.id,
        phase=correction.phase_id,
        cause=correction.cause,
        status=correction.status,
        radius=Radius(
            files=files,
            node_ids=names,
            decision_ids=ids_of("decision:"),
            assumption_ids=ids_of("assumption:"),
            members=correction.members,
            expansions=correction.expansions,
        ),
        outside_scope=[path for path in files if phase and not globs.matches(path, phase.spec.allowed_scope)],
        earlier_edits=sorted(correction.earlier_edits),
    )
