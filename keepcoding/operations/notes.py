"""Record decisions, failed approaches and spending."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from keepcoding.domain.model import Model
from keepcoding.domain.plan import Count, Text
from keepcoding.domain.spending import Spent
from keepcoding.operations.catalogue import Call, Reply, operation
from keepcoding.operations.project_access import OptionalPhase, project_of


class DecideInput(Model):
    title: Text = Field(description="What was decided.")
    rationale: Text = Field(description="Why.")
    alternatives: list[Text] = Field([], max_length=50, description="What was considered and rejected.")
    phase: OptionalPhase = None


class DecideReply(Reply):
    id: str
    phase: str | None


class FailureInput(Model):
    summary: Text = Field(description="The approach, and why it did not work.")
    fingerprint: Text | None = Field(None, description="Failures with the same one are counted together.")
    phase: OptionalPhase = None


class FailureReply(Reply):
    fingerprint: str
    count: int


class UsageInput(Model):
    tokens: Count | None = Field(None, description="Tokens to add.")
    cost_usd: Annotated[float, Field(ge=0, le=1e9)] | None = Field(None, description="Dollars to add.")
    wall_clock_ms: Count | None = Field(None, description="Used only if it exceeds the measured time.")
    phase: OptionalPhase = None
    whole_project: bool = Field(False, description="Charge it to no phase.")

    @model_validator(mode="after")
    def _has_an_amount(self) -> Self:
        if self.tokens is None and self.cost_usd is None and self.wall_clock_ms is None:
            raise ValueError("Give tokens, a cost or a time.")
        return self


class UsageReply(Reply):
    tokens: int
    cost_usd: float
    wall_clock_ms: int
    budgets: list[str]
    over_budget: bool


@operation()
def decide(call: Call, request: DecideInput) -> DecideReply:
    """Record a decision. It stays in the brief, and becomes a claim at the next checkpoint."""
    from keepcoding.workflow.knowledge import notes

    with project_of(call) as project:
        decision = notes.decide(
            project, request.phase, request.title, request.rationale, request.alternatives
        )
        return DecideReply(id=decision.id, phase=decision.phase_id, next_step=project.next_step())


@operation()
def failure(call: Call, request: FailureInput) -> FailureReply:
    """Record an approach that did not work, so that nobody tries it again."""
    from keepcoding.workflow.knowledge import notes
    from keepcoding.workflow.knowledge.playbook import learn_from

    with project_of(call) as project:
        recorded = notes.record_failure(project, request.phase, request.summary, request.fingerprint)
        learn_from(project)
        return FailureReply(
            fingerprint=recorded.fingerprint, count=recorded.count, next_step=project.next_step()
        )


@operation()
def usage(call: Call, request: UsageInput) -> UsageReply:
    """Add to what was spent. The reply has the project's totals."""
    from keepcoding.workflow.knowledge import notes

    more = Spent(request.tokens or 0, request.cost_usd or 0, request.wall_clock_ms or 0)
    with project_of(call) as project:
        total, meters = notes.add_usage(project, request.phase, request.whole_project, more)
        return UsageReply(
            **total._asdict(),
            budgets=[str(meter) for meter in meters],
            over_budget=any(meter.exceeded for meter in meters),
            next_step=project.next_step(),
        )
