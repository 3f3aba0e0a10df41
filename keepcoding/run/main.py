"""A run from top to bottom: take the lock, settle the plan, run the phases, complete, and sum up."""

import shlex
from pathlib import Path

from pydantic import Field

from keepcoding.briefing.run_state import run_lock
from keepcoding.domain.errors import KeepCodingError, OperationalError
from keepcoding.domain.records import ProjectStatus
from keepcoding.domain.status_report import StatusReport
from keepcoding.domain.text import one_line
from keepcoding.git.known_secrets import secrets_of
from keepcoding.operations import reading
from keepcoding.operations.catalogue import Call, Reply
from keepcoding.operations.phases import ErrorInfo
from keepcoding.run.branch import take_up_project
from keepcoding.run.finishing import finish
from keepcoding.run.phases import run_phases
from keepcoding.run.planning import AskUser, settle_plan
from keepcoding.run.session import Session
from keepcoding.system.clock import now_ms
from keepcoding.system.failures import explain
from keepcoding.system.secrets import rules
from keepcoding.workflow.project.notifications import notify

_MAX_FINISHING_STARTS = 3
_KEEP_LOGS_SECONDS = 30 * 86400
_LOCK_SECONDS = 0.5  # the dashboard holds the lock for a moment when it looks


class RunReply(StatusReport, Reply):
    duration_ms: int
    log_directory: str
    pull_request_command: str | None = None
    error: ErrorInfo | None = Field(None, exclude_if=lambda error: error is None)

    @property
    def exit_code(self) -> int:
        return self.error.exit_code if self.error else int(self.status != ProjectStatus.COMPLETED)


def run(session: Session, prompt: str | None, prompt_file: Path | None, ask_user: AskUser | None) -> RunReply:
    lock = run_lock(session.repo.state_dir)
    if not lock.acquire(_LOCK_SECONDS):
        hint = "Wait for it to end, or stop it with Ctrl-C. `keep-coding status` shows how far it is."
        raise OperationalError(
            "run-in-progress", "Another `run` is already at work in this repository.", hint
        )
    try:
        rules.load_in_background()
        session.publish()
        _remove_old_logs(session)
        with secrets_of(session.repo.root):
            project = take_up_project(session.repo, prompt, prompt_file)
        session.project_id = project.id
        session.say(f"The project is {project.id}, on {project.branch.removeprefix('refs/heads/')}.", "plain")
        try:
            with session.working_on(""):
                _drive(session, ask_user)
        except Exception as error:
            stop = explain(error)
            notify(session.repo, "stopped", stop.message)
            if stop.exit_code == KeepCodingError.exit_code or stop.code in ("no-project", "branch-switched"):
                raise
            return _sum_up(session, stop)
        return _sum_up(session, None)
    finally:
        lock.release()


def _remove_old_logs(session: Session) -> None:
    for log in session.folder.glob("*.log"):
        if log.stat().st_mtime < session.started - _KEEP_LOGS_SECONDS:
            log.unlink()


def _drive(session: Session, ask_user: AskUser | None) -> None:
    project = session.overview().project
    if project.status is ProjectStatus.COMPLETED:
        finish(session, may_ask_agent=False)  # it proves HEAD again if the code has changed since
    if project.finished or project.paused:
        return
    settle_plan(session, ask_user)
    for starts in range(_MAX_FINISHING_STARTS + 1):
        session.activities.clear()
        run_phases(session)
        overview = session.overview()
        if overview.project.status is not ProjectStatus.READY_TO_COMPLETE or overview.project.paused:
            return
        finish(session, may_ask_agent=starts < _MAX_FINISHING_STARTS)


def _sum_up(session: Session, stop: KeepCodingError | None) -> RunReply:
    status = reading.status(Call(session.repo.root))
    reply = RunReply(
        **{name: getattr(status, name) for name in StatusReport.model_fields},
        duration_ms=now_ms() - int(session.started * 1000),
        log_directory=str(session.folder),
    )
    reply.tokens += session.unrecorded.tokens
    reply.cost_usd += session.unrecorded.cost_usd
    if stop:
        reply.error = ErrorInfo.of(stop)
        reply.next_step = stop.hint
    elif reply.status == ProjectStatus.COMPLETED:
        remotes = session.repo.text("remote").split()
        push = ["git", "push", "-u", "origin" if "origin" in remotes or not remotes else remotes[0]]
        create = ["gh", "pr", "create", "--title", one_line(reply.goal, 100), "--body-file", "-"]
        pushing = shlex.join([*push, reply.branch or "HEAD"])
        reply.pull_request_command = f"{pushing} && keep-coding pr-description | {shlex.join(create)}"
        reply.next_step = f"Nothing was pushed. To open the pull request: {reply.pull_request_command}"
    elif reply.status != ProjectStatus.ABANDONED:
        reply.next_step = f"{_operators_step(reply)} Then `keep-coding run` goes on."
    return reply


def _operators_step(reply: RunReply) -> str:
    """The journal's next step speaks to an agent, and this reply is read by the operator."""
    if reply.approvals and not reply.paused:
        name = reply.approvals[0].id
        return f"Answer with `keep-coding approve {name}` or `keep-coding reject {name}`."
    if blocked := [each.id for each in reply.phases if each.status == "BLOCKED" and not reply.paused]:
        return f"Settle why `{blocked[0]}` is blocked, and run `keep-coding unblock {blocked[0]}`."
    return reply.next_step
