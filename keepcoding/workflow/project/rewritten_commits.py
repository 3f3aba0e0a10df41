"""Keep the journal's commit ids current after a rebase, an amend or a squash."""

from contextlib import suppress

from keepcoding.briefing.status import history_mark, history_mark_path
from keepcoding.domain.codes import EventType
from keepcoding.domain.errors import OperationalError
from keepcoding.domain.records import Attempt, PhaseState, Project
from keepcoding.git.repository import Repository
from keepcoding.store.records import Records
from keepcoding.system.files import write_atomically
from keepcoding.workflow.checkpoint.receipts import receipts_in
from keepcoding.workflow.project.open_project import OpenProject


def follow_rewritten_commits(project: OpenProject, repo: Repository) -> None:
    """Point each phase whose commit has left the branch at the commit that now adds its receipt."""
    with project.read() as records:
        commits = {each.commit for each in _owners(records).values() if each.commit}
        latest = records.latest_passed_attempts()
        if completion := records.latest(Attempt, phase_id=None, passed=True):
            latest[""] = completion.id
    head = repo.head()
    if not (head and commits and (gone := commits - _on_branch(repo, head, commits))):
        return
    from keepcoding.workflow.verify.history import adding_commits  # slow to import, and seldom needed

    added_by = adding_commits(repo, head)
    receipts = [each for each in receipts_in(repo, head, project.id) if each.path in added_by]
    now = {each.id: added_by[each.path].commit for each in receipts}
    with suppress(OperationalError), project.journal.change(project.id) as transaction:  # it may be read-only
        moved = {}
        for key, owner in _owners(transaction).items():
            if owner.commit in gone and latest.get(key) in now:
                moved[owner.commit] = now[latest[key]]
                owner.commit = now[latest[key]]
        if moved:
            transaction.event(EventType.COMMITS_REWRITTEN, commits=moved)


def note_history_seen(project: OpenProject, repo: Repository) -> None:
    """Let `status` answer from the journal alone until HEAD moves again."""
    with suppress(OSError):
        write_atomically(history_mark_path(repo.location, project.id), history_mark(repo.location))


def _owners(records: Records) -> dict[str, Project | PhaseState]:
    """Return the records that name a commit: the project, under an empty key, and each phase."""
    return {"": records.project, **records.phases}


def _on_branch(repo: Repository, head: str, commits: set[str]) -> set[str]:
    existing = repo.sizes(commits).keys()
    asked = "".join(f"{each}\n" for each in (*existing, f"^{head}")).encode()
    return existing - set(repo.text("rev-list", "--stdin", stdin=asked).split())
