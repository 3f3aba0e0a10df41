"""The checks that `doctor` runs on the disks, Git, the journal and its projects."""

from collections.abc import Iterator

from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.health import Check
from keepcoding.domain.records import Attempt, Intent, PhaseState, Project
from keepcoding.domain.text import counted
from keepcoding.git import commits
from keepcoding.git.repository import Repository
from keepcoding.store.journal import open_journal
from keepcoding.system import disks
from keepcoding.system.failures import explain
from keepcoding.workflow.checkpoint.receipts import receipts_in
from keepcoding.workflow.doctor import leftovers
from keepcoding.workflow.project.init import has_lost_its_branch
from keepcoding.workflow.project.lost_checkpoints import COMMIT_AGAIN, is_uncommitted, lost_checkpoints
from keepcoding.workflow.project.open_project import OpenProject

MIN_GIT_VERSION = (2, 34)


def checks(repo: Repository) -> list[Check]:
    """Run the checks. The journal comes first, because recovering a checkpoint also removes its leftovers."""
    of_journal = list(_journal(repo))
    return [*_disks(repo), *_git(repo), *of_journal, *leftovers.on_disk(repo)]


def _disks(repo: Repository) -> Iterator[Check]:
    folders = (repo.root, repo.common_dir, repo.state_dir, disks.temp_folder())
    if full := [str(folder) for folder in folders if disks.is_full(folder)]:
        message = f"The disk is full at {', '.join(full)}."
        yield Check.problem("disk", message, disks.FREE_SPACE)
    if disks.is_on_network(repo.state_dir):
        message = f"{repo.state_dir} is on a network file system, where SQLite's locks may not work."
        yield Check.warning(
            "disk", message, "Move that folder to a local disk, and name it in KEEP_CODING_STATE_DIR."
        )
    # Only a warning: an agent's sandbox keeps Git's folder read-only on purpose.
    if read_only := [str(folder) for folder in folders if not disks.is_writable(folder)]:
        yield Check.warning(
            "disk", f"Nothing can be written from here to {', '.join(read_only)}.", disks.PERMISSIONS
        )


def _git(repo: Repository) -> Iterator[Check]:
    version = repo.text("version").removeprefix("git version ")
    if repo.git_version < MIN_GIT_VERSION:
        hint = "Install Git {}.{} or later.".format(*MIN_GIT_VERSION)
        yield Check.problem("git", f"Git {version} is too old.", hint)
    try:
        commits.require_ready_to_commit(repo)
        yield Check.ok("git", f"Git {version} is ready to commit.")
    except KeepCodingError as error:
        yield Check.problem("git", error.message, error.hint)
    if (repo.root / ".keep-coding" / "state.db").exists():
        message = ".keep-coding/state.db belongs to the original Keep Coding. It is never read, changed or committed."
        yield Check.ok("git", message)


def _journal(repo: Repository) -> Iterator[Check]:
    found: list[Check] = []
    open_phases: list[PhaseState] = []
    try:
        with open_journal(repo.location) as journal:
            journal.check_integrity()
            for project in (each for each in journal.projects() if not each.finished):
                opened = OpenProject(repo, journal, project.id)
                found += [*_recovery(opened), *_branch(opened, project)]
                with opened.read() as records:
                    open_phases += [phase for phase in records.phases.values() if phase.baseline]
        yield Check.ok("journal", f"{repo.location.journal_path} is sound.")
    except KeepCodingError as error:
        if error.code != "no-project":
            yield Check.problem("journal", error.message, error.hint)
            return
        yield Check.ok("journal", "There is no project yet.", error.hint)
    yield from found
    yield from leftovers.of_phases(repo, open_phases)


def _recovery(opened: OpenProject) -> Iterator[Check]:
    with opened.read() as records:
        interrupted = records.latest(Intent)
    try:
        opened.follow_repository()
        if interrupted:
            with opened.lease(wait_seconds=0):
                yield Check.ok("checkpoint", "An interrupted checkpoint has been recovered.")
    except (KeepCodingError, OSError) as error:
        cause = explain(error)
        yield Check.warning("checkpoint", cause.message, cause.hint)


def _branch(opened: OpenProject, project: Project) -> Iterator[Check]:
    branch, view = project.branch.removeprefix("refs/heads/"), opened.journal.bound_project()
    if view and view.project_id == project.id:
        for lost in lost_checkpoints(opened):
            message = f"The checkpoint of `{lost.phase_id}` is no longer on {branch}."
            yield Check.warning("project", message, _how_to_bring_back(opened, lost))
        if not view.checkpointing and (unknown := _unknown_checkpoints(opened)):
            message = f"{branch} holds {counted(unknown, 'checkpoint')} that the journal lacks."
            yield Check.warning("project", message, "The operator runs `keep-coding adopt`.")
    elif has_lost_its_branch(opened.repo, project):
        hint = f"Continue or abandon it on another branch, after `keep-coding follow {project.id}`."
        yield Check.warning(
            "project", f"The project {project.id} is on {branch}, which no longer exists.", hint
        )


def _how_to_bring_back(opened: OpenProject, lost: Attempt) -> str:
    if is_uncommitted(opened, lost):
        return COMMIT_AGAIN
    otherwise = "Or else the phase must pass again."
    if commit := opened.repo.resolve(f"{lost.commit}^{{commit}}"):
        return f"Bring it back with `git cherry-pick {commit[:12]}`. {otherwise}"
    return f"Fetch it from another clone. {otherwise}"


def _unknown_checkpoints(opened: OpenProject) -> int:
    """Count the receipts that the journal lacks: a teammate's, or our own if the journal lost data."""
    repo = opened.repo
    receipts = receipts_in(repo, repo.tree_of(repo.head()), opened.id)
    with opened.read() as records:
        return sum(not records.count(Attempt, id=receipt.id) for receipt in receipts)
