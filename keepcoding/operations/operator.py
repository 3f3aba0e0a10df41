"""The operator's decisions, which the user gives on the command line or in the chat."""

from typing import Annotated

from pydantic import AfterValidator, Field

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.model import Model
from keepcoding.domain.plan import Explanation, Text, not_a_placeholder
from keepcoding.domain.records import COMPLETION, Approval, Project, ProjectStatus, Waiver
from keepcoding.operations.catalogue import Call, Caller, NoInput, Reply, operation
from keepcoding.operations.phases import PhaseReply
from keepcoding.operations.project_access import project_of

Note = Annotated[str, Field(max_length=20_000), AfterValidator(not_a_placeholder)]


class ApprovalInput(Model):
    target: Text | None = Field(
        None, description="A phase id or a request's id; by default the one that waits."
    )
    note: Note = ""


class AnsweredApproval(Model):
    id: str
    phase: str | None
    kind: str
    status: str
    prompt: str
    note: str


class AnswerReply(Reply):
    answered: list[AnsweredApproval]
    commit: str | None = Field(None, description="The commit of a change that was approved.")


class WaiveInput(Model):
    phase: Text | None = None
    reason: Explanation
    findings: list[Text] = Field([], description="Fingerprints; by default every finding that can be waived.")


class WaiveReply(Reply):
    waivers: list[Waiver]


class UnblockInput(Model):
    phase: Text | None = Field(None, description="By default the one that is blocked.")


class LeaveOutInput(Model):
    paths: list[Text] = Field(min_length=1, max_length=1000, description="Files, folders or globs.")


class LeaveOutReply(PhaseReply):
    left_out: list[str]


class AbandonInput(Model):
    reason: Note = ""


class ProjectStateReply(Reply):
    project_id: str
    status: ProjectStatus
    paused: bool


def _answer(call: Call, request: ApprovalInput, approved: bool) -> AnswerReply:
    from keepcoding.workflow.checkpoint.approved_work import land_approved
    from keepcoding.workflow.phases import operator_actions

    with project_of(call) as project:
        approvals = operator_actions.answer(project, request.target, approved, request.note)
        tree = next((each for each in approvals if approved and each.kind == "tree"), None)
        commit = land_approved(project, tree) if tree else None
        return AnswerReply(
            answered=list(map(_answered, approvals)), commit=commit, next_step=project.next_step()
        )


def _answered(approval: Approval) -> AnsweredApproval:
    return AnsweredApproval(
        id=approval.id,
        phase=approval.phase_id,
        kind=approval.kind,
        status=approval.status,
        prompt=approval.prompt,
        note=approval.note,
    )


def _state_reply(project: Project, next_step: str) -> ProjectStateReply:
    return ProjectStateReply(
        project_id=project.id, status=project.status, paused=project.paused, next_step=next_step
    )


@operation(caller=Caller.OPERATOR)
def approve(call: Call, request: ApprovalInput) -> AnswerReply:
    """Approve a change, which commits it; or a request or a held plan. The note answers a question."""
    return _answer(call, request, approved=True)


@operation(caller=Caller.OPERATOR)
def reject(call: Call, request: ApprovalInput) -> AnswerReply:
    """Reject a change, a request or a held plan. A note sends the agent back; without one, a change blocks."""
    return _answer(call, request, approved=False)


@operation(caller=Caller.OPERATOR)
def waive(call: Call, request: WaiveInput) -> WaiveReply:
    """Accept what the latest attempt was refused for, for that content only."""
    from keepcoding.workflow.phases import operator_actions

    with project_of(call) as project:
        waivers = operator_actions.waive(project, request.phase, request.reason, request.findings)
        with project.read() as records:
            phase = records.phases.get(waivers[0].phase_id)
    if phase is None:
        step = "Run `keep-coding complete` again."
    elif phase.blocked:
        step = f"Run `keep-coding unblock {phase.id}`."
    else:
        step = f'Run `keep-coding checkpoint {phase.id} -m "SUMMARY"`.'
    return WaiveReply(waivers=waivers, next_step=step)


@operation(caller=Caller.OPERATOR)
def unblock(call: Call, request: UnblockInput) -> PhaseReply:
    """Resume a blocked phase with a fresh set of attempts."""
    from keepcoding.workflow.phases import operator_actions

    with project_of(call) as project:
        phase = operator_actions.unblock(project, request.phase)
        return PhaseReply(phase=phase.id, status=phase.status, next_step=project.next_step())


@operation(caller=Caller.OPERATOR)
def leave_out(call: Call, request: LeaveOutInput) -> LeaveOutReply:
    """Say that your edits of these paths are not the phase's. They are then neither judged nor committed."""
    from keepcoding.workflow.phases.start import path_from_root
    from keepcoding.workflow.project import user_work

    with project_of(call) as project:
        patterns = [path_from_root(project.repo, call.directory.resolve(), path) for path in request.paths]
        phase, paths = user_work.leave_out(project, patterns)
        return LeaveOutReply(
            phase=phase.id, status=phase.status, left_out=paths, next_step=project.next_step()
        )


@operation(caller=Caller.OPERATOR)
def pause(call: Call, request: NoInput) -> ProjectStateReply:
    """Switch the hooks off and stop the clock until `unpause`. What you edit meanwhile stays yours."""
    from keepcoding.workflow.project.user_work import set_paused

    with project_of(call) as project:
        return _state_reply(set_paused(project, True), project.next_step())


@operation(caller=Caller.OPERATOR)
def unpause(call: Call, request: NoInput) -> ProjectStateReply:
    """Resume a paused project."""
    from keepcoding.workflow.project.user_work import set_paused

    with project_of(call) as project:
        return _state_reply(set_paused(project, False), project.next_step())


@operation(caller=Caller.OPERATOR)
def abandon(call: Call, request: AbandonInput) -> ProjectStateReply:
    """End the project unfinished. Its files, commits and history all stay."""
    from keepcoding.workflow.phases import operator_actions

    with project_of(call) as project:
        abandoned, rescued = operator_actions.abandon(project, request.reason)
        saved = "".join(
            f" Your edits from before `start` had been changed; they are saved as {ref}" for ref in rescued
        )
        return _state_reply(abandoned, project.next_step() + saved)


def require_a_person(call: Call) -> None:
    """Refuse an answer that comes through a hook or a server that an agent started itself."""
    with project_of(call) as project:
        if project.journal.is_used_from_an_agents_shell():
            message = "The answer came from an agent's own shell, and only the user may give it."
            raise RefusedError("operator-only", message, "Ask the user.")


def pending_requests(call: Call) -> dict[str, str]:
    """Return the question of each request that waits for an answer, by its id."""
    with project_of(call) as project, project.read() as records:
        return {approval.id: approval.prompt for approval in records.all(Approval, status="pending")}


def could_be_a_target(call: Call, word: str) -> bool:
    """Return whether a word names a phase or looks like a request's id, and so does not begin a note."""
    with project_of(call) as project, project.read() as records:
        return word.lower() in (*records.phases, COMPLETION) or word.lower().startswith("ask-")


def pending_prompts(call: Call, target: str | None) -> list[str]:
    """Return the questions that an answer would apply to, to show before asking for confirmation."""
    from keepcoding.workflow.phases import operator_actions

    with project_of(call) as project, project.read() as records:
        return [approval.prompt for approval in operator_actions.pending_for(records, target)]


def waivable_findings(call: Call, phase: str | None) -> list[str]:
    from keepcoding.workflow.phases import operator_actions

    with project_of(call) as project, project.read() as records:
        return [
            f"{each.fingerprint}  {each.message}"
            for each in operator_actions.waivable(
                records, (phase or operator_actions.only_refused_phase(records)).strip().lower()
            )
        ]
