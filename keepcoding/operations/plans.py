"""Save, show and amend the plan."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field

from keepcoding.domain.amendments import differences
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.grants import grants
from keepcoding.domain.model import Model
from keepcoding.domain.plan import Amendment, Amount, Contract, Phase, Plan
from keepcoding.domain.plan_rules import plan_warnings
from keepcoding.domain.records import PhaseStatus, PlanVersion, Weakening
from keepcoding.ecosystems.lock_files import manifests_of, missing_locks
from keepcoding.operations.catalogue import Call, Reply, operation
from keepcoding.operations.project_access import project_of

if TYPE_CHECKING:
    from keepcoding.workflow.plans.planning import Proposal
    from keepcoding.workflow.project.open_project import OpenProject

_FILE = Field(None, description="The file that it came from, to keep that out of commits.")


class PlanSaveInput(Model):
    plan: Any = Field(
        description="{contract, phases}, as `plan_schema` describes.", json_schema_extra={"type": "object"}
    )
    file: Path | None = _FILE


class PlanAmendInput(Model):
    amendment: Any = Field(
        description="{reason, baseVersion?, addPhases?, supersedePhaseIds?, contractPatch?, phasePatches?}",
        json_schema_extra={"type": "object"},
    )
    file: Path | None = _FILE


class PlanChangeReply(Reply):
    applied: bool = Field(description="False while it waits for the operator.")
    id: str | None = Field(description="What the operator approves or rejects.")
    version: int
    phases: list[str]
    changes: list[str]
    weakenings: list[Weakening]
    grants: list[str] = Field([], description="What a newly saved plan lets the agent do.")
    warnings: list[str]

    @property
    def exit_code(self) -> int:
        return 0 if self.applied else 1


class PlanShowInput(Model):
    version: Amount | None = Field(None, description="By default the current one.")


class PlanReply(Reply):
    version: int
    contract: Contract
    phases: list[Phase]
    statuses: dict[str, PhaseStatus]
    reason: str
    changes: list[str] = Field(description="From the version before.")
    weakenings: list[Weakening]


class PlanSchemaInput(Model):
    amendment: bool = Field(False, description="The schema of an amendment instead.")


class PlanSchemaReply(Reply):
    json_schema: dict[str, Any]


def _change_reply(project: "OpenProject", proposal: "Proposal") -> PlanChangeReply:
    from keepcoding.workflow.plans.planning import path_warnings, variables_question
    from keepcoding.workflow.project.team_rules import rules_warnings

    version = proposal.version
    warnings = [
        *rules_warnings(project.repo),
        *plan_warnings(version.plan),
        *path_warnings(project, version.plan),
    ]
    with project.read() as records:
        settled = {phase.id for phase in records.phases.values() if phase.settled}
    if phases := [each for each in version.plan.phases if each.id not in settled and manifests_of(each)]:
        warnings += missing_locks(phases, set(project.repo.fields("ls-files", "-z")))
    next_step = project.next_step()
    if question := variables_question(project, version.plan):
        warnings.insert(0, question.message)
        next_step = f"{question.hint} Then: {next_step}"
    return PlanChangeReply(
        applied=proposal.held is None,
        id=proposal.held.id if proposal.held else None,
        version=version.version,
        phases=[phase.id for phase in version.plan.phases],
        changes=proposal.changes,
        weakenings=version.weakenings,
        warnings=warnings[:20],
        next_step=next_step,
    )


@operation()
def plan_save(call: Call, request: PlanSaveInput) -> PlanChangeReply:
    """Validate and store the plan: a contract, and small phases that each have a scope and real checks."""
    from keepcoding.workflow.plans.planning import save_plan
    from keepcoding.workflow.project.team_rules import recorded_rules

    with project_of(call) as project:
        proposal = save_plan(project, request.plan, request.file)
        with project.read() as records:
            granted = grants(proposal.version.plan, recorded_rules(records))
        return _change_reply(project, proposal).model_copy(update={"grants": granted})


@operation()
def plan_amend(call: Call, request: PlanAmendInput) -> PlanChangeReply:
    """Add, supersede or patch phases, or patch the contract. A change that weakens the plan waits for the operator."""
    from keepcoding.workflow.plans.planning import amend_plan

    with project_of(call) as project:
        return _change_reply(project, amend_plan(project, request.amendment, request.file))


@operation(read_only=True)
def plan_show(call: Call, request: PlanShowInput) -> PlanReply:
    """Show the plan in full, or an earlier version of it."""
    from keepcoding.workflow.plans.planning import current_plan

    with project_of(call) as project, project.read() as records:
        current = current_plan(records)
        shown = records.latest(PlanVersion, version=request.version) if request.version else current
        if shown is None:
            message = f"The plan has no version {request.version}."
            raise RefusedError("unknown-version", message, f"Choose one from 1 to {current.version}.")
        before = records.latest(PlanVersion, version=shown.version - 1)
        return PlanReply(
            version=shown.version,
            contract=shown.plan.contract,
            phases=shown.plan.phases,
            statuses={phase.id: phase.status for phase in records.phases.values()},
            reason=shown.reason,
            changes=differences(before.plan, shown.plan) if before else [],
            weakenings=shown.weakenings,
            next_step=records.next_step(),
        )


@operation(read_only=True)
def plan_schema(call: Call, request: PlanSchemaInput) -> PlanSchemaReply:
    """Return the JSON Schema of a plan, or of an amendment."""
    schema = (Amendment if request.amendment else Plan).model_json_schema()
    return PlanSchemaReply(json_schema={"$schema": "https://json-schema.org/draft/2020-12/schema", **schema})
