"""Run every phase that can be run, each on a thread of its own."""

import os
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from keepcoding.domain.errors import KeepCodingError, RefusedError
from keepcoding.domain.overview import WORKING
from keepcoding.operations import phases
from keepcoding.run.schedule import Start, next_starts
from keepcoding.run.session import Session
from keepcoding.run.working import NeedsOperatorError, checkpoint_again, last_attempt, work_on
from keepcoding.workflow.phases.parallel import prepare

_POLL_SECONDS = 2  # to notice a pause, or an answer from the operator
# An agent that keeps reopening or replacing phases would otherwise never let the run end.
_MAX_VISITS = 6
_MAX_AMENDMENTS = 20


def run_phases(session: Session) -> None:
    """Return when nothing more can start. After an error, the agents at work may finish, and then it is raised."""
    running: dict[Future[None], str] = {}
    parked: dict[str, KeepCodingError] = {}
    failure: BaseException | None = None
    visits: Counter[str] = Counter()
    last_version = session.overview().project.plan_version + _MAX_AMENDMENTS
    with ThreadPoolExecutor(session.settings.jobs) as pool:
        try:
            while True:
                overview = session.overview()
                if overview.project.paused or overview.project.status == "ABANDONED":
                    return
                starts = (
                    [] if failure else next_starts(overview, running.values(), parked, session.settings.jobs)
                )
                for start in starts:
                    visits[start.phase.id] += 1
                    if visits[start.phase.id] > _MAX_VISITS or overview.project.plan_version > last_version:
                        message = f"The agents keep reopening or replacing `{start.phase.id}`."
                        raise RefusedError(
                            "no-progress", message, "Read `keep-coding log`, and settle the plan."
                        )
                    running[pool.submit(_run_phase, session, start)] = start.phase.id
                if not running:
                    break
                for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                    name, error = running.pop(future), future.exception()
                    if isinstance(error, NeedsOperatorError):
                        session.say(error.message, "bad")
                        parked[name] = error
                    failure = failure or (None if name in parked else error)
        finally:
            if running:
                session.cancelled.set()
    if failure:
        raise failure
    _refresh_approvals(session, set(visits))
    if parked:
        raise next(iter(parked.values()))


def _run_phase(session: Session, start: Start) -> None:
    phase = start.phase
    with session.working_on(phase.id):
        session.dollars_left()
        session.begin(phase.id, "starting")
        if start.in_worktree and not (phase.worktree and os.path.isdir(phase.worktree)):
            with session.one_at_a_time, session.open() as project:
                for warning in prepare(project, [phase.id], any_ready_phase=True)[1]:
                    session.say(f"Warning: {warning}", "warning")
        elif not start.in_worktree and phase.status not in WORKING:
            session.call(phases.start, phase.id, phase=phase.id)
        work_on(session, phase.id)
        phase = session.phase(phase.id)
        if phase.blocked or phase.status == "AWAITING_APPROVAL":
            session.say(f"{phase.id}: {'Blocked' if phase.blocked else 'Waits for the operator'}.", "warning")


def _refresh_approvals(session: Session, visited: set[str]) -> None:
    """An approval holds for one code tree, so a phase that others have overtaken asks about the new one."""
    for approval in session.overview().pending if visited else ():
        landing = approval.detail.get("landing")
        if approval.phase_id and landing and landing["parent"] != session.repo.head():
            with session.working_on(approval.phase_id):
                if attempt := last_attempt(session, approval.phase_id):
                    checkpoint_again(session, attempt)
