"""The playbook: what earlier projects learned."""

from pydantic import Field

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.model import Model
from keepcoding.domain.plan import Text
from keepcoding.domain.playbook import Lesson
from keepcoding.domain.text import one_line
from keepcoding.operations.catalogue import Call, Reply, operation
from keepcoding.operations.project_access import project_of


class SuggestInput(Model):
    query: Text | None = Field(None, description="The work to be done; by default the project's goal.")
    limit: int = Field(8, ge=1, le=100, description="At most this many.")


class SuggestReply(Reply):
    enabled: bool = Field(description="False in a project whose contract has not opted in.")
    suggestions: list[Lesson]


class RememberInput(Model):
    phase: str | None = Field(None, description="By default the one in progress, or the last that passed.")


class TemplateReply(Reply):
    lesson: Lesson


class ForgetInput(Model):
    id: Text = Field(description="The entry.")


@operation(read_only=True)
def playbook_suggest(call: Call, request: SuggestInput) -> SuggestReply:
    """Find phase templates, failures and anti-patterns from earlier projects, best first."""
    from keepcoding.workflow.knowledge import playbook, playbook_file

    if not playbook.is_enabled(call.directory):
        return SuggestReply(enabled=False, suggestions=[], next_step=playbook.HOW_TO_OPT_IN)
    return SuggestReply(
        enabled=True, suggestions=playbook_file.search(request.query or _goal(call), request.limit)
    )


def _goal(call: Call) -> str:
    with project_of(call) as project, project.read() as records:
        return records.project.contract.goal if records.project.contract else records.project.prompt[:2000]


@operation()
def playbook_remember(call: Call, request: RememberInput) -> TemplateReply:
    """Keep a phase as a template for later projects. Phases that pass are kept without asking."""
    from keepcoding.workflow.knowledge import playbook

    with project_of(call) as project:
        return TemplateReply(lesson=playbook.remember(project, request.phase), next_step=project.next_step())


@operation()
def playbook_forget(call: Call, request: ForgetInput) -> Reply:
    """Remove one entry from the playbook."""
    from keepcoding.workflow.knowledge import playbook_file

    if not playbook_file.forget(request.id.lower()):
        message = f"The playbook has no entry `{one_line(request.id)}`."
        raise RefusedError("unknown-entry", message, "`keep-coding playbook suggest WORDS` shows the ids.")
    return Reply()
