"""Land a passed checkpoint in four steps: record the intent, move the branch, update the files, and finish.

Each step can be repeated. After a crash the branch decides: moved means roll forward, not moved means roll back.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from keepcoding.claims import checkpoint_records
from keepcoding.claims.home import FILES, NESTED
from keepcoding.domain import transitions
from keepcoding.domain.codes import EventType
from keepcoding.domain.errors import KeepCodingError, OperationalError
from keepcoding.domain.model import Model
from keepcoding.domain.paths import OWN_FOLDER
from keepcoding.domain.receipt import Receipt
from keepcoding.domain.records import Assumption, Attempt, Correction, Intent, PhaseStatus, ProjectStatus
from keepcoding.domain.verdicts import with_results_of
from keepcoding.git import commits
from keepcoding.git.repository import Entry, Repository
from keepcoding.git.snapshots import snapshot
from keepcoding.git.work_files import remove_torn_drafts, write_files
from keepcoding.store.journal import Journal
from keepcoding.store.transaction import Transaction
from keepcoding.system import disks, locations
from keepcoding.system.failures import explain
from keepcoding.system.files import remove_partial_writes, write_atomically
from keepcoding.system.locks import FileLock
from keepcoding.workflow.changes.baselines import unpin
from keepcoding.workflow.changes.drafts import remember_draft
from keepcoding.workflow.changes.pulled_commits import REFLOG_PREFIX
from keepcoding.workflow.changes.worktrees import remove_if_saved


class Landing(Model):
    """All that is needed to commit a tree that passed. It is stored while the operator decides, and for recovery."""

    root: str  # the work tree that has the branch checked out
    branch: str | None
    parent: str | None
    tree: str = ""  # without the proof
    message: str = ""
    base_commit: str | None = None
    base_code_tree: str = ""
    commands: list[checkpoint_records.PassedCommand] = []
    reverified: list[str] = []
    commit: str = ""  # this and `own_files` are set once the proof is written
    own_files: list[str] = []
    incoming: list[str] = []  # code that this work tree does not have yet, from a parallel phase
    worktree: str | None = None  # that phase's, which goes if it holds nothing but the tree `worktree_saved`
    worktree_saved: str | None = None
    private_files: list[str] = []  # files that were ignored at `start`, and whose rule the phase dropped
    attempt: Attempt


def land(repo: Repository, journal: Journal, intent: Intent, landing: Landing, lease: FileLock) -> None:
    _require_writable(repo, landing)
    with journal.change(intent.project_id) as transaction:
        intent.landing = landing.as_json()
        transaction.put(intent)
    with ExitStack() as index_lock:
        index_lock.enter_context(commits.holding_index(repo, _token(intent)))
        move_branch(repo, landing, lease)
        with _already_committed(landing):
            sync(repo, landing)
            index_lock.close()
            finish(repo, journal, intent, landing)


def recover(repo: Repository, journal: Journal, intent: Intent) -> None:
    if intent.landing is None:
        roll_back(journal, intent)
        return
    landing = Landing.model_validate(intent.landing)
    home = _work_tree_of(landing, repo)
    commits.drop_our_index_lock(home, _token(intent))
    # The branch may have been renamed, or another cut from it, while the index was still behind.
    checked_out = _has_landed(home, landing, "HEAD")
    if not (checked_out or (landing.branch and _has_landed(home, landing, landing.branch))):
        roll_back(journal, intent)
        return
    with _already_committed(landing):
        if checked_out:
            with commits.holding_index(home, _token(intent)):
                _sweep(home, landing)
                sync(home, landing)
        finish(home, journal, intent, landing)


def move_branch(repo: Repository, landing: Landing, lease: FileLock) -> None:
    """Compare and swap the named branch. Git shares our lease, so no recovery can begin while it runs."""
    ref = landing.branch or "HEAD"
    if not _is_checked_out(repo, landing) or repo.resolve(ref) != landing.parent:
        raise OperationalError(
            "branch-moved",
            "The branch moved or was switched while the gates ran. Nothing was committed.",
            "Try again.",
        )
    reason = f"{REFLOG_PREFIX} {landing.attempt.phase_id or 'complete'}"
    held = [] if lease.descriptor is None else [lease.descriptor]
    repo.run(
        "update-ref", "--create-reflog", "-m", reason, ref, landing.commit, landing.parent or "", holding=held
    )


def sync(repo: Repository, landing: Landing) -> None:
    """Bring the index and our own files up to the commit, for the committed paths only."""
    committed = {
        change.path: change.new for change in repo.changes(repo.tree_of(landing.parent), landing.commit)
    }
    # Recovery may come after other commits.
    for later in repo.changes(landing.commit, repo.head() or landing.commit):
        committed.pop(later.path, None)
    own = {path: entry.oid for path in landing.own_files if (entry := committed.get(path))}
    contents = repo.blobs(own.values())
    checkpoint_records.sync(str(repo.root), {path: contents[oid] for path, oid in own.items()})
    for path, oid in own.items():
        if path.startswith(OWN_FOLDER) and not NESTED.owns(path):
            write_atomically(repo.root / path, contents[oid])
    if landing.incoming:
        _bring_in(repo, landing, {path: committed[path] for path in landing.incoming if path in committed})
    commits.update_index(repo, committed)


def finish(repo: Repository, journal: Journal, intent: Intent, landing: Landing) -> None:
    attempt = landing.attempt
    if attempt.phase_id:
        unpin(repo, intent.project_id, attempt.phase_id)
    if attempt.phase_id and landing.worktree_saved:
        with journal.read(intent.project_id) as records:
            phase = records.phases[attempt.phase_id]
        if phase.worktree:  # and not the landing's, since the repository may have moved
            remove_if_saved(repo, Path(phase.worktree), landing.worktree_saved, phase.baseline)
    with journal.change(intent.project_id) as transaction:
        transaction.remove(Intent, id=intent.id)
        for path in landing.private_files:
            remember_draft(transaction, path)
        record_passed(transaction, attempt, Receipt.model_validate(attempt.receipt))


def record_passed(transaction: Transaction, attempt: Attempt, receipt: Receipt) -> None:
    transaction.reopen()  # an adopted project may go on after a completion
    transaction.put(attempt)
    record_outcomes(transaction, attempt, receipt.assumptions, receipt.corrections)
    project = transaction.project
    project.requirements = with_results_of(
        attempt.gates, transaction.contract.done_when, project.requirements
    )
    for phase in filter(None, map(transaction.phases.get, receipt.reverified)):
        if phase.status is PhaseStatus.REVERIFY_REQUIRED:
            transitions.reverify(phase)
        transaction.event(EventType.REVERIFICATION_PASSED, phase.id, attempt=attempt.id)
    facts = {
        "attempt": attempt.id,
        "commit": attempt.commit,
        "codeTree": attempt.code_tree,
        "summary": attempt.summary,
    }
    if attempt.phase_id is None:
        project.status = ProjectStatus.COMPLETED
        project.commit, project.finished_ms = attempt.commit, attempt.finished_ms
        transaction.withdraw_approvals()
        transaction.event(EventType.PROJECT_COMPLETED, **facts)
        return

    phase = transaction.phases[attempt.phase_id]
    transitions.complete(phase, attempt)
    transaction.own_files(phase.id, attempt.changed_files)
    transaction.withdraw_approvals(phase_id=phase.id)
    transaction.event(EventType.CHECKPOINT_PASSED, phase.id, **facts)
    for phase_id, mark in receipt.marked.items():
        stale = transaction.phases[phase_id]
        if stale.status is PhaseStatus.COMPLETED:
            transitions.require_reverification(stale, mark.reason)
            transaction.event(EventType.REVERIFICATION_REQUIRED, phase_id, reason=mark.reason)


def record_outcomes(
    transaction: Transaction, attempt: Attempt, assumptions: list[Assumption], corrections: list[Correction]
) -> None:
    transaction.put(*assumptions, *corrections)
    for each in corrections:
        if each.closed_ms == attempt.finished_ms:
            transaction.event(
                EventType.CORRECTION_CLOSED,
                each.phase_id,
                id=each.id,
                assumption=each.assumption_id,
                outcome=each.status,
            )


def roll_back(journal: Journal, intent: Intent) -> None:
    """Nothing was committed, so the phase stands as it did, and no attempt is counted."""
    with journal.change(intent.project_id) as transaction:
        transaction.remove(Intent, id=intent.id)
        if intent.phase_id and intent.status_before:
            transitions.end_checkpoint(transaction.phases[intent.phase_id], intent.status_before)
        transaction.event(EventType.CHECKPOINT_INTERRUPTED, intent.phase_id, attempt=intent.id)


def _require_writable(repo: Repository, landing: Landing) -> None:
    """Check this first. After the branch has moved, a failed write would leave the work tree behind its commit."""
    folders = {(repo.root / path).parent for path in (*landing.own_files, *landing.incoming)}
    for folder in sorted(folders):
        if not disks.is_writable(folder):
            message = f"{disks.nearest_folder(folder)} cannot be written. Nothing was committed."
            raise OperationalError("system-error", message, disks.PERMISSIONS)


@contextmanager
def _already_committed(landing: Landing) -> Iterator[None]:
    """Say in any error from here on that the checkpoint was not lost."""
    try:
        yield
    except (KeepCodingError, OSError) as error:
        cause = explain(error)
        outcome = f"The checkpoint is committed as {landing.commit[:12]}, and the next command finishes it."
        raise OperationalError(cause.code, f"{cause.message} {outcome}", cause.hint) from error


def _has_landed(repo: Repository, landing: Landing, ref: str) -> bool:
    """Return whether a ref has the commit, or has its receipt after an amend or a rebase."""
    receipt = Receipt.model_validate(landing.attempt.receipt).path
    return repo.is_ancestor(landing.commit, ref) or repo.resolve(f"{ref}:{receipt}") is not None


def _sweep(repo: Repository, landing: Landing) -> None:
    """Delete half-written files. The claim graph's three files have other writers, which clear their own."""
    only_ours = (path for path in landing.own_files if not path.endswith(tuple(FILES.values())))
    for path in (repo.git_dir / "index", *(repo.root / path for path in only_ours)):
        remove_partial_writes(path)
    remove_torn_drafts(repo)


def _bring_in(repo: Repository, landing: Landing, entries: dict[str, Entry | None]) -> None:
    """A file that the user edited in the meantime keeps their edit, and shows as modified."""
    edited = {change.path for change in repo.changes(repo.tree_of(landing.parent), snapshot(repo))}
    write_files(repo, {path: entry for path, entry in entries.items() if path not in edited})


def _work_tree_of(landing: Landing, here: Repository) -> Repository:
    """The repository may have been moved, or copied, since."""
    recorded = locations.find(landing.root)
    if recorded and Path(recorded.common_dir) == here.common_dir and recorded.root == landing.root:
        return Repository(recorded)
    return here


def _is_checked_out(repo: Repository, landing: Landing) -> bool:
    return repo.location.branch() == (landing.branch or locations.DETACHED)


def _token(intent: Intent) -> str:
    return f"keep-coding-{intent.id}"
