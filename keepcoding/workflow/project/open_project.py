"""Open the project of a work tree, first finishing or undoing whatever a crash left behind."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from keepcoding.briefing import reader
from keepcoding.domain.errors import OperationalError
from keepcoding.domain.records import Intent
from keepcoding.git.repository import Repository
from keepcoding.store.journal import Journal, open_journal
from keepcoding.store.records import Records, checkpoint_running
from keepcoding.store.transaction import Transaction
from keepcoding.system.locks import FileLock


@dataclass(frozen=True)
class OpenProject:
    repo: Repository
    journal: Journal
    id: str
    report: Callable[[str], None] = lambda message: None
    allowed_commands: tuple[str, ...] | None = None

    def read(self) -> AbstractContextManager[Records]:
        return self.journal.read(self.id)

    @contextmanager
    def change(self, *, reopen: bool = False) -> Iterator[Transaction]:
        """Open a transaction on a project that is not finished, or reopen one that is complete."""
        with self.journal.change(self.id) as transaction:
            if reopen:
                transaction.reopen()
            transaction.require_unfinished()
            yield transaction

    def next_step(self) -> str:
        with self.read() as records:
            return records.next_step()

    @contextmanager
    def lease(self, wait_seconds: float = 1) -> Iterator[FileLock]:
        """Be the one process that may checkpoint, or rewrite the work tree.

        The kernel ends the lease with its holder, so whoever gets it knows that any intent is a dead one's.
        """
        lock = FileLock(reader.lease_path(self.repo.location, self.id))
        if not lock.acquire(wait_seconds):
            with self.read() as records:
                raise checkpoint_running(records.latest(Intent))
        try:
            self._recover()
            yield lock
        finally:
            lock.release()

    def follow_repository(self) -> None:
        """Repair the paths of the worktrees, if the repository was moved or copied."""
        if self.journal.worktrees(self.id):
            from keepcoding.workflow.project.relocation import follow_repository

            follow_repository(self.journal, self.repo, self.id)

    def _recover(self) -> None:
        self.follow_repository()
        with self.read() as records:
            intents = records.all(Intent)
        if intents:
            from keepcoding.workflow.changes.landing import recover

            for intent in intents:
                recover(self.repo, self.journal, intent)


@contextmanager
def open_project(
    directory: Path,
    report: Callable[[str], None] = lambda message: None,
    allowed_commands: tuple[str, ...] | None = None,
) -> Iterator[OpenProject]:
    repo = Repository.at(directory)
    with open_journal(repo.location) as journal:
        project = OpenProject(repo, journal, journal.require_project().project_id, report, allowed_commands)
        with suppress(OSError, OperationalError):  # reading goes on; whoever takes the lease hears of it
            project.follow_repository()
        # A moved worktree passed for a plain folder of its repository until now.
        project = replace(project, repo=Repository.at(directory))
        recover_if_dead(project)
        try:
            yield project
        finally:
            for event, message in journal.alerts:
                from keepcoding.workflow.project.notifications import notify

                notify(project.repo, event, message)


def recover_if_dead(project: OpenProject) -> None:
    view = project.journal.bound_project()
    if view and view.checkpointing:
        try:
            alive = reader.checkpoint_is_live(project.repo.location, view)
        except OSError:  # read-only here: reading goes on, and a write will say what to do
            return
        if not alive:
            with project.lease(wait_seconds=30):
                pass
