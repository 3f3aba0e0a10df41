"""Find the commands that the operator has approved, for a server that has no fixed list of commands."""

from contextlib import suppress
from pathlib import Path

from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.plan import Plan
from keepcoding.domain.policy import ApprovedCommands
from keepcoding.domain.records import Approval, PlanVersion
from keepcoding.workflow.project.open_project import OpenProject, open_project


def approved_commands(directory: Path) -> ApprovedCommands:
    """Return the commands of every plan that was approved in the project. With no readable project, there are none."""
    with suppress(KeepCodingError), open_project(directory) as project, project.read() as records:
        approvals = records.all(Approval, kind="plan", status="approved")
        plans = (PlanVersion.model_validate(approval.detail).plan for approval in approvals)
        return ApprovedCommands(command for plan in plans for command in _commands(plan))
    return ApprovedCommands()


def commands_question(project: OpenProject, plan: Plan) -> list[str]:
    """Return the lines that ask the operator to approve the plan's new commands, if the server needs that."""
    if not isinstance(project.allowed_commands, ApprovedCommands):
        return []
    new = [f"  {command}" for command in _commands(plan) if command not in project.allowed_commands]
    return ["Approve the plan, and let the HTTP server run these commands?", *new] if new else []


def _commands(plan: Plan) -> list[str]:
    return list(filter(None, [*plan.commands, plan.contract.command_template]))
