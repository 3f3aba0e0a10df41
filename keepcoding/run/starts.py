"""Get one answer from the agent, through crashes, outages and usage limits."""

import time
from collections.abc import Callable
from dataclasses import replace

from keepcoding.agents.failures import Cause, cause_of, reset_time
from keepcoding.agents.launch import AgentTask, run_agent
from keepcoding.domain.errors import OperationalError, PrerequisiteError
from keepcoding.domain.spending import duration
from keepcoding.domain.text import one_line
from keepcoding.run.session import Session
from keepcoding.system.clock import now_ms

# The seconds before each retry. A limit that names no end is waited out for about twelve hours.
BACK_OFF: dict[Cause, tuple[float, ...]] = {
    "login": (),
    "crash": (1, 3, 9),
    "outage": (5, 15, 45, 120, 300, 900),
    "limit": (5, 15, 45, 120, 300, *[900] * 48),
}
_STEPS = {"plan": "writing the plan", "work": "working", "finish": "finishing"}
_CUT_SHORT = "An earlier start was cut short. What it changed is still there, so look before you edit."


class Retries:
    def __init__(self, session: Session, name: str) -> None:
        self._session, self._name = session, name
        self._waits = {cause: iter(seconds) for cause, seconds in BACK_OFF.items()}

    def wait(self, problem: str, error: str, resets_at: float | None = None) -> None:
        """Wait until it is worth trying again, or raise if it is not."""
        session, now = self._session, time.time()
        cause = "limit" if resets_at else cause_of(error)
        if cause == "login":
            host = session.settings.agent.host
            how = f"Log in with `{host.log_in}`" if host else "Log it in"
            hint = f"{how}, or check its key and its account. Then run the same command again."
            raise PrerequisiteError("not-logged-in", problem, hint)
        if (seconds := next(self._waits[cause], None)) is None:
            hint = f"Its output is in {session.folder}. Fix the cause, then run the same command again."
            raise OperationalError("agent-failed", f"{problem} Retrying did not help.", hint)
        if cause == "limit":
            seconds = max(seconds, (resets_at or reset_time(error, now) or now) + 1 - now)
        session.say(f"{label(self._name)}{problem} Trying again in {duration(seconds * 1000)}.", "warning")
        until = time.strftime("%a %H:%M:%S", time.localtime(now + min(seconds, 1e8)))
        session.begin(self._name, f"waiting until {until}").detail = problem
        session.sleep_until(now + seconds)


def label(name: str) -> str:
    return f"{name}: " if name else ""


def ask_agent(session: Session, task: AgentTask, has_acted: Callable[[], bool]) -> tuple[str, bool]:
    """Return the agent's last message, and whether it ended well.

    An agent that `has_acted` on the project is not retried: its exit code may be that of a refused checkpoint.
    """
    agent, name = session.settings.agent, task.phase
    retries, prompt = Retries(session, name), task.prompt
    _announce_access(session, task)
    while True:
        access = replace(task.access, max_cost_usd=session.dollars_left())
        log = f"{now_ms()}-{name or 'project'}-{task.step}.log"
        session.say(f"{label(name)}{agent.title} is {_STEPS[task.step]}.", "plain")
        session.begin(name, _STEPS[task.step], log)

        def watch(line: str) -> None:
            session.activities[name].detail = line
            session.check()

        run = run_agent(
            agent,
            replace(task, prompt=prompt, access=access),
            session.folder / log,
            idle_seconds=session.settings.idle_seconds,
            watch=watch,
            spent=lambda reply: session.charge(name, reply),
        )
        if not run.ending or has_acted():
            return run.reply.message, not run.ending
        session.dollars_left()  # the host may have stopped at the budget that it was given
        retries.wait(run.describe(agent), run.error, run.reply.resets_at)
        prompt = f"{task.prompt}\n{_CUT_SHORT}\n"


def _announce_access(session: Session, task: AgentTask) -> None:
    agent = session.settings.agent
    commands = agent.command(task.access).commands
    may = "edit its work tree" if task.access.edits else "read the repository"
    if agent.host is None:
        text = "The agent is your own command, and runs with your permissions."
    elif commands is None:
        text = f"{agent.title} may {may}, and run commands inside its own sandbox."
    else:
        text = f"{agent.title} may {may}, and run: {one_line(', '.join(commands), 2000)}."
    if text not in session.announced:
        session.announced.add(text)
        session.say(text, "faint")
