"""Keep parallel phases with their repository when that is moved or copied.

The journal and Git both name a worktree by its full path. In a copy, that path leads into the original.
"""

from pathlib import Path

from keepcoding.domain.codes import EventType
from keepcoding.domain.records import PhaseState
from keepcoding.domain.text import storable
from keepcoding.git.repository import Repository
from keepcoding.store.journal import Journal
from keepcoding.workflow.changes import worktrees


def follow_repository(journal: Journal, repo: Repository, project_id: str) -> None:
    if all(worktrees.is_work_tree_of(repo, path) for path in journal.worktrees(project_id)):
        return
    with journal.read(project_id) as records:
        running = records.overview().parallel
    for phase in running:
        recorded_home = Path(phase.worktree or "").parents[2]
        stayed = worktrees.is_work_tree_of(repo, recorded_home)
        relocate(journal, Repository.at(recorded_home) if stayed else repo, phase)


def relocate(journal: Journal, home: Repository, phase: PhaseState) -> None:
    """Make Git and the journal agree that the phase's worktree is in `home`."""
    path = worktrees.path_for(home, phase.project_id, phase.id)
    began = phase.baseline and phase.baseline.head
    if began and (path / ".git").is_file() and not worktrees.is_work_tree_of(home, path):
        worktrees.reconnect(home, path, began)
    if phase.worktree != storable(str(path)):
        with journal.change(phase.project_id) as transaction:
            transaction.phases[phase.id].worktree = str(path)
            transaction.event(EventType.WORKTREE_MOVED, phase.id, path=str(path))
