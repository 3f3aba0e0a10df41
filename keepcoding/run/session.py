"""What the steps of one run share: the project, the limits, and the record of what is under way."""

import json
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from keepcoding.agents.reply import AgentReply
from keepcoding.briefing.run_state import AGENTS_FILE, run_folder
from keepcoding.domain.errors import KeepCodingError, OperationalError, RefusedError
from keepcoding.domain.overview import Overview
from keepcoding.domain.records import PhaseState
from keepcoding.domain.spending import Spent, amount, duration
from keepcoding.gates import reviewer
from keepcoding.git.known_secrets import secrets_of
from keepcoding.git.repository import Repository
from keepcoding.operations.catalogue import Call, Operation, Output
from keepcoding.run.settings import Settings
from keepcoding.system.clock import timestamp
from keepcoding.system.files import write_atomically
from keepcoding.workflow.knowledge.notes import add_usage
from keepcoding.workflow.project.open_project import OpenProject, open_project

Tone = Literal["plain", "good", "bad", "warning", "faint"]
_RESUME = "Run the same command again to go on."


@dataclass
class Activity:
    step: str
    log: str
    detail: str = ""
    started_at: str = field(default_factory=timestamp)
    started: float = field(default_factory=time.time)


class Session:
    def __init__(self, repo: Repository, settings: Settings, say: Callable[[str, Tone], None]) -> None:
        self.repo, self.settings, self.say = repo, settings, say
        self.folder = Path(run_folder(repo.state_dir))
        self.project_id = ""
        self.started = time.time()  # the wall clock, which also counts while the machine sleeps
        self.activities: dict[str, Activity] = {}  # by phase, with "" for the whole project
        self.latest: Overview | None = None  # for the display
        self.notes: dict[str, str] = {}  # for the next prompt, by phase: what the journal does not hold
        self.announced: set[str] = set()
        self.unrecorded = Spent(0, 0, 0)  # what was reported after the project had finished
        self.cancelled = threading.Event()
        self.one_at_a_time = threading.RLock()  # held for whatever takes the project's lease
        self._publishing = threading.Lock()

    @contextmanager
    def open(self) -> Iterator[OpenProject]:
        with open_project(self.repo.root) as project:
            if project.id != self.project_id:
                message = "Another branch was checked out while the run was at work."
                raise RefusedError("branch-switched", message, f"Switch back. {_RESUME}")
            yield project

    def overview(self) -> Overview:
        with self.open() as project, project.read() as records:
            self.latest = overview = records.overview()
        return overview

    def phase(self, phase_id: str) -> PhaseState:
        with self.open() as project, project.read() as records:
            return records.phase(phase_id)

    def call(self, operation: Operation[Any, Output], name: str = "", /, **arguments: object) -> Output:
        """Perform an operation for a phase, after any checkpoint that an agent or the user is running."""

        def show(message: str) -> None:
            if activity := self.activities.get(name):
                activity.detail = message

        while True:
            try:
                with self.one_at_a_time, self.open():
                    return operation(Call(self.repo.root, show, self.cancelled), **arguments)
            except OperationalError as error:
                if error.code != "checkpoint-running":
                    raise
            self.sleep_until(time.time() + 0.5)

    @contextmanager
    def working_on(self, name: str) -> Iterator[None]:
        """Set up a thread: mask the user's secrets, and charge the reviewer's usage to this phase."""
        token = reviewer.on_spending.set(lambda reply: self.charge(name, reply))
        try:
            with secrets_of(self.repo.root):
                yield
        finally:
            reviewer.on_spending.reset(token)
            self.activities.pop(name, None)
            with suppress(OSError):  # so as not to hide why the work ended
                self.publish()

    def begin(self, name: str, step: str, log: str = "") -> Activity:
        earlier = self.activities.get(name)
        self.activities[name] = activity = Activity(step, log or (earlier.log if earlier else ""))
        self.publish()
        return activity

    def publish(self) -> None:
        with self._publishing:
            agents = [
                {"phase": name, "step": each.step, "startedAt": each.started_at, "log": each.log}
                for name, each in self.activities.copy().items()
            ]
            state = {"pid": os.getpid(), "startedAt": timestamp(int(self.started * 1000)), "agents": agents}
            if self.settings.review:  # here the gates find it, whoever runs the checkpoint
                state["reviewers"] = {str(self.repo.root): asdict(self.settings.agent)}
            write_atomically(self.folder / AGENTS_FILE, json.dumps(state).encode(), mode=0o600)

    def charge(self, name: str, reply: AgentReply) -> None:
        more = Spent(reply.tokens or 0, reply.cost_usd or 0, 0)
        if any(more):
            try:
                with self.open() as project:
                    add_usage(project, name or None, not name, more)
            except RefusedError:
                before = self.unrecorded
                self.unrecorded = Spent(before.tokens + more.tokens, before.cost_usd + more.cost_usd, 0)

    def check(self) -> None:
        """Raise if the agents must end now."""
        if self.cancelled.is_set():
            raise OperationalError("cancelled", "The run was stopped.", _RESUME)
        limit = self.settings.max_seconds
        if limit and time.time() - self.started > limit:
            raise RefusedError(
                "over-budget", f"The run reached --max-time, {duration(limit * 1000)}.", _RESUME
            )

    def dollars_left(self) -> float | None:
        """Raise if no further agent may start."""
        self.check()
        spent, settings = self.overview().spent(), self.settings
        for option, unit, used, limit in (
            ("--max-cost-usd", "cost", spent.cost_usd, settings.max_cost_usd),
            ("--max-tokens", "tokens", spent.tokens, settings.max_tokens),
        ):
            if limit and used >= limit:
                message = f"The project has used {amount(unit, used)}, and {option} is {amount(unit, limit)}."
                raise RefusedError("over-budget", message, f"To go on, run it again with a higher {option}.")
        return settings.max_cost_usd and settings.max_cost_usd - spent.cost_usd

    def sleep_until(self, moment: float) -> None:
        while (left := moment - time.time()) > 0:
            self.cancelled.wait(min(left, 1))
            self.check()

    def add_note(self, name: str, note: str | KeepCodingError) -> None:
        text = note if isinstance(note, str) else f"{note.message} {note.hint}"
        self.notes[name] = f"{self.notes.get(name, '')}\n{text}".strip()
