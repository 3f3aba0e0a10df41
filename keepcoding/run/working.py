"""Take one started phase to its end: a fresh agent, its report, a checkpoint, and again after a refusal."""

import os
import time
from pathlib import Path
from typing import Any, TypeVar

from keepcoding.agents.launch import AgentTask
from keepcoding.domain.codes import FindingCode
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.overview import WORKING
from keepcoding.domain.records import APPROVED, Attempt, PhaseState, PhaseStatus
from keepcoding.domain.text import one_line
from keepcoding.execution.toolchain import Toolchain
from keepcoding.gates.own_files import code_tree
from keepcoding.git.repository import Repository
from keepcoding.git.snapshots import snapshot
from keepcoding.operations import notes, phases, plans
from keepcoding.operations.catalogue import Operation
from keepcoding.run import access, prompts
from keepcoding.run.report import AgentReport, link_requirements, report_in
from keepcoding.run.schedule import is_held
from keepcoding.run.session import Session
from keepcoding.run.starts import Retries, ask_agent, label

MAX_FREE_TURNS = 3  # starts that neither pass nor cost an attempt
_BROKEN_CRITIC = ("critic-crashed", "critic-nonsense", "critic-timeout")
_NO_CHANGE = "The agent changed nothing."
_EARLIER_EDITS = "The agent before you changed these files, so count those edits as your own: "

_Reply = TypeVar("_Reply", bound=phases.GatesReply)


class NeedsOperatorError(RefusedError):
    """No agent can settle this, but other phases may go on."""


def work_on(session: Session, phase_id: str) -> None:
    free_turns, earlier_error = 0, None
    while _is_open(session, phase := _at_rest(session, phase_id)):
        if free_turns == MAX_FREE_TURNS:
            why = phase.reason or session.notes.get(phase_id, "")
            reason = f"{MAX_FREE_TURNS} starts of the agent did not settle this. {one_line(why, 600)}"
            session.call(phases.block, phase=phase_id, reason=reason)
            return
        error = None
        try:
            error = _turn(session, phase)
        except RefusedError as refusal:  # such as a report that is not valid
            if isinstance(refusal, NeedsOperatorError) or refusal.code == "over-budget":
                raise
            session.say(f"{phase_id}: {one_line(refusal.message, 400)}", "warning")
            session.add_note(phase_id, refusal)
        if error and (
            error.code == earlier_error or error.code == "uncommitted-edits" or error.exit_code > 3
        ):
            raise NeedsOperatorError(
                error.code, f"`{phase_id}` could not be checked. {error.message}", error.hint
            )
        earlier_error = error and error.code
        free_turns += session.phase(phase_id).attempts <= phase.attempts


def _at_rest(session: Session, phase_id: str) -> PhaseState:
    while (phase := session.phase(phase_id)).status is PhaseStatus.VERIFYING:
        session.sleep_until(time.time() + 0.2)
    return phase


def _is_open(session: Session, phase: PhaseState) -> bool:
    return phase.status in WORKING and not is_held(session.overview())


def _turn(session: Session, phase: PhaseState) -> phases.ErrorInfo | None:
    """Return why the gates could not check, if they could not."""
    before = last_attempt(session, phase.id)
    if before and phase.reason == APPROVED:
        return checkpoint_again(session, before).error

    def has_acted() -> bool:
        return not _is_open(session, _at_rest(session, phase.id)) or last_attempt(session, phase.id) != before

    task = _task(session, phase, before)
    files_before = snapshot(Repository.at(task.folder))
    message, ended_well = ask_agent(session, task, has_acted)
    phase = _at_rest(session, phase.id)
    report = report_in(message, task.prompt)
    for title, rationale in (report.decisions or {}).items():
        session.call(notes.decide, title=title, rationale=rationale, phase=phase.id)
    if _is_open(session, phase) and not _asks_or_gives_up(session, phase, report):
        repo, own = Repository.at(task.folder), last_attempt(session, phase.id)
        files = snapshot(repo)
        if edited := [each.path for each in repo.changes(files_before, files)]:
            session.add_note(phase.id, _EARLIER_EDITS + one_line(", ".join(edited), 2000))
        if own and own != before and not (ended_well and _changed_since(repo, files, phase, own)):
            session.say(f"{phase.id}: Its own checkpoint was refused. {phase.reason or ''}", "bad")
            return None
        summary = (report.summary or "").strip() or phase.spec.title or one_line(phase.spec.goal, 72)
        reply = _checkpoint(session, phase.id, summary, report.untested or {})
        if reply.error:
            session.add_note(phase.id, f"{reply.error.message} {reply.error.hint}")
            return reply.error
    if session.phase(phase.id).status is PhaseStatus.COMPLETED and not session.overview().project.finished:
        link_requirements(session, phase.id, report)
    return None


def _task(session: Session, phase: PhaseState, last: Attempt | None) -> AgentTask:
    with session.open() as project:
        brief = str(project.journal.brief()["context"])
        with project.read() as records:
            request, contract = records.project.prompt, records.contract
    found = prompts.refusal_text(last.gates) if last and not last.passed else ""
    refusal = "\n".join(filter(None, [found, session.notes.pop(phase.id, "")]))
    prompt = prompts.work_prompt(request, phase, brief, refusal)
    folder = Path(phase.worktree or session.repo.root)
    allowed = access.for_phase(phase.spec, contract, session.settings)
    return AgentTask(
        "work", prompt, folder, allowed, phase.id, _tools(folder) if session.settings.agent.host else {}
    )


def _tools(folder: Path) -> dict[str, str]:
    """A host may run the plan's commands only as they are written, so they must find what the gates find."""
    tools = Toolchain(Repository.at(folder), folder)
    return tools.variables(os.environ) | tools.redirected_imports(os.environ)


def _asks_or_gives_up(session: Session, phase: PhaseState, report: AgentReport) -> bool:
    if report.blocked:
        session.call(phases.block, phase=phase.id, reason=report.blocked)
    elif report.need_scope:
        reason = " ".join(report.need_scope.values())
        session.call(phases.request, phase=phase.id, scope=list(report.need_scope), reason=reason)
    elif report.question:
        session.call(phases.request, phase=phase.id, question=report.question)
    elif report.amendment:
        session.call(plans.plan_amend, amendment=report.amendment)
        return not (report.summary and _is_open(session, session.phase(phase.id)))
    else:
        return False
    return True


def last_attempt(session: Session, phase_id: str) -> Attempt | None:
    with session.open() as project, project.read() as records:
        return records.latest(Attempt, phase_id=phase_id, dry_run=False)


def _changed_since(repo: Repository, now: str, phase: PhaseState, attempt: Attempt) -> bool:
    """Checking the same work twice would cost a second attempt."""
    edited = repo.changes(phase.baseline.snapshot, now) if phase.baseline else []
    differing = {each.path for each in repo.changes(attempt.code_tree, code_tree(repo, now))}
    return bool(differing & {*attempt.changed_files, *(each.path for each in edited)})


def checkpoint_again(session: Session, attempt: Attempt) -> phases.CheckpointReply:
    untested = next((gate.proof.untested for gate in attempt.gates if gate.proof), {})
    return _checkpoint(session, attempt.phase_id or "", attempt.summary, untested)


def _checkpoint(
    session: Session, name: str, summary: str, untested: dict[str, str]
) -> phases.CheckpointReply:
    reasons = [f"{target}={why}" for target, why in untested.items()]
    reply = run_gates(session, phases.checkpoint, name, phase=name, summary=summary, untested=reasons)
    if reply.passed:
        session.say(f"{name}: Passed as {(reply.commit or '')[:7]}. {one_line(summary, 100)}", "good")
    elif reply.status is not PhaseStatus.AWAITING_APPROVAL:
        why = reply.error.message if reply.error else session.phase(name).reason or ""
        used = f"{reply.attempts} of {reply.max_attempts} attempts used"
        idle = "" if reply.changed_files or reply.error else f"{_NO_CHANGE} "
        session.say(f"{name}: Refused, {used}. {idle}{one_line(why, 400)}", "bad")
    return reply


def run_gates(
    session: Session, operation: Operation[Any, _Reply], name: str, /, **arguments: object
) -> _Reply:
    """A reviewer that gives no verdict is tried again, since a new agent could do nothing about that."""
    retries = Retries(session, name)
    while True:
        session.say(f"{label(name)}The gates are running.", "plain")
        session.begin(name, "running the gates")
        reply = session.call(operation, name, **arguments)
        critic = [
            each for gate in reply.gates if gate.name == "critic" and gate.refuses for each in gate.findings
        ]
        first = next((each for each in critic if each.severity == "error"), None)
        if first is None or first.code == FindingCode.CRITIC_REFUSED:
            return reply
        if first.code not in _BROKEN_CRITIC:
            raise NeedsOperatorError(
                first.code, first.message, "Settle that, then run the same command again."
            )
        retries.wait(f"The review failed. {first.message}", first.message)
