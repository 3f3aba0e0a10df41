"""Read the project's state. `briefing/fast_path.py` answers the simple forms of these from the same tables."""

from typing import Any

from pydantic import ConfigDict, Field

from keepcoding.domain.model import Model
from keepcoding.domain.plan import Count
from keepcoding.domain.status_report import StatusReport
from keepcoding.git.repository import Repository
from keepcoding.operations.catalogue import Call, NoInput, Reply, operation
from keepcoding.operations.project_access import project_of
from keepcoding.system.clock import timestamp


def _absent(value: object) -> bool:
    return value is None or value == ""


class StatusReply(StatusReport, Reply):
    text: str = Field("", exclude=True)


class PollInput(Model):
    sequence: Count = Field(description="The sequence of the last reply that you read.")


class BriefReply(Reply):
    """The brief ends with the next step itself."""

    next_step: str = Field("", exclude_if=_absent)
    unchanged: bool
    sequence: int
    context: str | None = Field(None, exclude_if=_absent)
    changed_sections: list[str] | None = Field(None, exclude_if=_absent)
    estimated_tokens: int | None = Field(None, exclude_if=_absent)


class LogInput(Model):
    since: Count = Field(0, description="Only events after this sequence.")
    limit: Count = Field(1000, description="How many of the latest events to list; 0 for all.")
    type: str | None = Field(None, description="Only events of this type, such as decision_recorded.")
    phase: str | None = Field(None, description="Only this phase's events.")
    all_projects: bool = Field(False, description="Include earlier projects and other branches.")


class LoggedEvent(Model):
    """Each type of event has keys of its own besides these."""

    model_config = ConfigDict(extra="allow")

    sequence: int
    type: str
    at: str
    project: str
    phase: str | None


class EventLogReply(Reply):
    events: list[LoggedEvent]
    truncated: bool


@operation(read_only=True)
def status(call: Call, request: NoInput) -> StatusReply:
    """Show the status of the project and of each phase, and what waits for the operator."""
    from keepcoding.workflow.project.status import project_status

    report, text = project_status(Repository.at(call.directory))
    return StatusReply(**dict(report), text=text)


@operation(read_only=True)
def context(call: Call, request: NoInput) -> BriefReply:
    """Return the brief, which has all that an agent with no memory needs to resume the work."""
    with project_of(call) as project:
        return BriefReply.model_validate(project.journal.brief())


@operation(read_only=True)
def poll(call: Call, request: PollInput) -> BriefReply:
    """Return only the sections of the brief that changed after a sequence."""
    with project_of(call) as project:
        return BriefReply.model_validate(project.journal.brief(request.sequence))


@operation(read_only=True)
def log(call: Call, request: LogInput) -> EventLogReply:
    """List the journal's events, oldest first."""
    from keepcoding.store.journal import open_journal

    with open_journal(Repository.at(call.directory).location) as journal:
        view = journal.bound_project() if request.all_projects else journal.require_project()
        ids = (
            tuple(each.id for each in journal.projects())
            if request.all_projects or not view
            else (view.project_id,)
        )
        filters: dict[str, Any] = {"project_id": ids, "type": request.type, "phase_id": request.phase}
        with journal.read("") as records:
            wanted = {name: value for name, value in filters.items() if value is not None}
            events = records.events(
                since=request.since, limit=request.limit + 1 if request.limit else None, **wanted
            )
    logged = [
        LoggedEvent(
            sequence=each.sequence,
            type=each.type,
            at=timestamp(each.at_ms),
            project=each.project_id,
            phase=each.phase_id,
            **each.data,
        )
        for each in events[-request.limit :]
    ]
    return EventLogReply(
        events=logged, truncated=len(logged) < len(events), next_step=view.next_step if view else ""
    )
