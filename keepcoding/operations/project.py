"""Begin a project, move it to a new branch, and complete it."""

from pathlib import Path
from typing import Any

from pydantic import Field

from keepcoding.domain.model import Model
from keepcoding.domain.records import ProjectStatus
from keepcoding.git.repository import Repository
from keepcoding.operations.catalogue import Call, NoInput, Reply, operation
from keepcoding.operations.phases import GatesReply, gates_reply
from keepcoding.operations.project_access import project_of

MAX_PROMPT_CHARACTERS = 1_000_000


class InitInput(Model):
    prompt: str = Field(max_length=MAX_PROMPT_CHARACTERS, description="The user's request, in their words.")
    prompt_file: Path | None = Field(
        None, description="The file that the prompt came from, to keep it out of commits."
    )


class ProjectReply(Reply):
    project_id: str
    branch: str
    status: ProjectStatus


class InitReply(ProjectReply):
    created: bool
    starter_plan: dict[str, Any] | None


class FollowInput(Model):
    project_id: str | None = Field(None, description="Needed only if several projects could follow.")


class CompleteReply(GatesReply):
    status: ProjectStatus


@operation()
def init(call: Call, request: InitInput) -> InitReply:
    """Begin a project on this branch from a request. With one under way, it changes nothing."""
    from keepcoding.workflow.plans.starter_plan import starter_plan
    from keepcoding.workflow.project.init import initialise
    from keepcoding.workflow.project.team_rules import rules_warnings

    repo = Repository.at(call.directory)
    project, created = initialise(repo, request.prompt, request.prompt_file)
    with project_of(call) as opened:
        next_step = " ".join([*rules_warnings(repo), opened.next_step()])
    return InitReply(
        project_id=project.id,
        branch=project.branch.removeprefix("refs/heads/"),
        status=project.status,
        created=created,
        starter_plan=starter_plan(repo, project.prompt) if project.status is ProjectStatus.PLANNING else None,
        next_step=next_step,
    )


@operation()
def follow(call: Call, request: FollowInput) -> ProjectReply:
    """Bring an unfinished project onto this branch, which was created from the project's branch."""
    from keepcoding.workflow.project.init import follow

    project, next_step = follow(Repository.at(call.directory), request.project_id)
    branch = project.branch.removeprefix("refs/heads/")
    return ProjectReply(project_id=project.id, branch=branch, status=project.status, next_step=next_step)


@operation()
def complete(call: Call, request: NoInput) -> CompleteReply:
    """Run the full suite on the final tree and commit that evidence. Run it again after a rebase."""
    from keepcoding.workflow.checkpoint import completion

    with project_of(call) as project:
        result = completion.complete(project)
        with project.read() as records:
            status, next_step = records.project.status, records.next_step()
    if not result.gates.passed and status is not ProjectStatus.AWAITING_APPROVAL:
        next_step = (
            "Fix it inside a phase: `keep-coding start PHASE --reopen`, or add one with `keep-coding plan amend`. "
            'If it cannot be done, say so: `keep-coding block --reason "WHY"`.'
        )
    return gates_reply(CompleteReply, result, next_step, status=status)
