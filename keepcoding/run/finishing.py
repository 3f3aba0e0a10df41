"""Complete the project. If that is refused, an agent links the requirements or names the work that is left."""

from keepcoding.agents.launch import AgentTask
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.records import ProjectStatus
from keepcoding.domain.text import one_line
from keepcoding.operations import phases, plans, project, reading
from keepcoding.run import access, prompts
from keepcoding.run.report import AgentReport, link_requirements, report_in
from keepcoding.run.session import Session
from keepcoding.run.starts import ask_agent
from keepcoding.run.working import NeedsOperatorError, run_gates


def finish(session: Session, may_ask_agent: bool) -> None:
    """Return when the project is complete, waits for the operator, or has been given what it lacked."""
    try:
        reply = run_gates(session, project.complete, "")
        if reply.passed or reply.status is ProjectStatus.AWAITING_APPROVAL:
            return
        if reply.error:
            raise NeedsOperatorError(reply.error.code, reply.error.message, reply.error.hint)
        refusal = RefusedError("completion-refused", prompts.refusal_text(reply.gates), reply.next_step)
    except RefusedError as error:
        if error.code == "phases-open" and may_ask_agent:  # it found that a checkpoint has left the branch
            return
        if error.code != "requirements-open":
            raise
        refusal = error
    session.say(f"`complete` refused. {one_line(refusal.message.removeprefix('- '), 400)}", "warning")
    if not may_ask_agent:
        raise refusal

    overview, status = session.overview(), session.call(reading.status)
    why = f"{refusal.message}\n{session.notes.pop('', '')}".strip()
    live = [each for each in overview.phases if each.commit]
    prompt = prompts.finish_prompt(overview.project.prompt, live, status.requirements, why)
    message, _ = ask_agent(
        session,
        AgentTask("finish", prompt, session.repo.root, access.read_only()),
        has_acted=lambda: session.overview().project.requirements != overview.project.requirements,
    )
    try:
        report = report_in(message, prompt)
        _act_on(session, report, refusal)
    except RefusedError as error:
        session.add_note("", error)
        return
    if said := report.blocked or report.question:
        raise RefusedError(
            refusal.code, f"{refusal.message} The agent says: {one_line(said, 600)}", refusal.hint
        )


def _act_on(session: Session, report: AgentReport, refusal: RefusedError) -> None:
    link_requirements(session, "", report)
    if report.amendment:
        session.call(plans.plan_amend, amendment=report.amendment)
    elif report.reopen:
        reopened = session.call(phases.start, phase=report.reopen, reopen=True).phase
        session.add_note(reopened, f"`complete` refused, so this phase was reopened.\n{refusal.message}")
        session.add_note(reopened, report.summary or "")
