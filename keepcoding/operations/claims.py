"""Read and check the claim graph."""

from typing import Literal

from pydantic import Field

from keepcoding.claims import commands
from keepcoding.domain.model import Model
from keepcoding.operations.catalogue import Call, NoInput, Reply, operation


class ClaimsFinding(Model):
    code: str
    context: str
    message: str


class CodeChange(Model):
    path: str
    symbol: str | None
    change: Literal["changed", "removed"]
    commit: str | None = Field(description="Null while the change is only in the work tree.")


class CitedLine(Model):
    number: int
    text: str


class DescribedClaim(Model):
    id: str
    subject: str
    predicate: str
    object: str
    source: dict[str, str | int]
    evidence_file: str | None = Field(description="The cited file, from the repository's root.")
    produced_by: str
    created: str
    confidence: float | None
    supersedes: str | None
    superseded_by: str | None
    active: bool
    stale: bool
    stale_because: list[CodeChange]
    anchors: list[str]
    contradicts: list[str]
    valid_from: str | None
    valid_to: str | None
    lines: list[CitedLine] | None
    lines_problem: str | None


class ClaimsCheckInput(Model):
    staged: bool = Field(False, description="Check what is about to be committed, not the work tree.")
    since: str | None = Field(None, description="Also look for rewrites in every commit after this one.")


class ClaimCheckReply(Reply):
    passed: bool
    warnings: list[ClaimsFinding]


class ClaimDoctorReply(Reply):
    healthy: bool
    errors: list[ClaimsFinding]
    warnings: list[ClaimsFinding]
    notes: list[ClaimsFinding]
    installation: str
    upgrade: str

    @property
    def exit_code(self) -> int:
        return 0 if self.healthy else 1


class _DetailOptions(Model):
    history: bool = Field(False, description="Include superseded claims.")
    lines: bool = Field(False, description="Include the lines of evidence that each claim cites.")


class QueryInput(_DetailOptions):
    subject: str = Field(description="The exact id or alias of an entity.")


class ClaimSearchInput(_DetailOptions):
    text: str = Field("", description="Words that must all occur in the claim, in any field.")
    limit: int = Field(20, ge=1, description="How many of the newest matches to give.")


class StaleInput(Model):
    limit: int = Field(100, ge=1, description="How many of the newest stale claims to give.")


class ClaimQueryReply(Reply):
    entity: str
    alias: str | None
    claims: list[DescribedClaim]
    warnings: list[ClaimsFinding]


class ClaimListReply(Reply):
    total: int
    claims: list[DescribedClaim]
    warnings: list[ClaimsFinding]


class ListedEntity(Model):
    id: str
    type: str
    aliases: list[str]
    active_claims: int


class EntityListReply(Reply):
    entities: list[ListedEntity]


@operation(read_only=True)
def claims_check(call: Call, request: ClaimsCheckInput) -> ClaimCheckReply:
    """Check the claim graph's schema and links, and that nothing committed was rewritten."""
    return ClaimCheckReply.model_validate(commands.check(str(call.directory), **dict(request)))


@operation(read_only=True)
def claims_doctor(call: Call, request: NoInput) -> ClaimDoctorReply:
    """Check the claim graph and all the evidence that it cites, and say how to upgrade this copy."""
    return ClaimDoctorReply.model_validate(commands.doctor(str(call.directory)))


@operation(read_only=True)
def claims_query(call: Call, request: QueryInput) -> ClaimQueryReply:
    """Show the active claims about an entity, and say which are stale."""
    return ClaimQueryReply.model_validate(commands.query(str(call.directory), **dict(request)))


@operation(read_only=True)
def claims_search(call: Call, request: ClaimSearchInput) -> ClaimListReply:
    """Find claims by their words, or show the newest. Do this before you investigate something."""
    return ClaimListReply.model_validate(commands.search(str(call.directory), **dict(request)))


@operation(read_only=True)
def claims_stale(call: Call, request: StaleInput) -> ClaimListReply:
    """List the active claims whose anchored code has changed, and the commits that changed it."""
    return ClaimListReply.model_validate(commands.stale(str(call.directory), request.limit))


@operation(read_only=True)
def claims_list(call: Call, request: NoInput) -> EntityListReply:
    """List the entities, with their aliases and how many active claims each has."""
    return EntityListReply.model_validate(commands.list_entities(str(call.directory)))
