"""Find the checkpoints that a reset or a revert has taken off the branch, and update their phases."""

from keepcoding.domain import transitions
from keepcoding.domain.codes import EventType
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.receipt import Receipt
from keepcoding.domain.records import Attempt, PhaseStatus
from keepcoding.git.commits import require_no_merge
from keepcoding.workflow.checkpoint.receipts import receipts_in
from keepcoding.workflow.project.open_project import OpenProject
from keepcoding.workflow.project.select_phase import current_phase

COMMIT_AGAIN = (
    "Its files are still in the work tree: commit them again, with those under .keep-coding/. "
    "Or discard them, and the phase is to do again."
)
_NOT_BEGUN = (PhaseStatus.PENDING, PhaseStatus.READY)
_PASSED = (PhaseStatus.COMPLETED, PhaseStatus.REVERIFY_REQUIRED)


def lost_checkpoints(project: OpenProject) -> list[Attempt]:
    """Return the latest checkpoint of each passed phase, where a reset or a revert has taken it off the branch."""
    with project.read() as records:
        passed = {each.id for each in records.phases.values() if each.status in _PASSED and not each.baseline}
        latest = records.latest_passed_attempts() if passed else {}
        in_a_worktree = (current := current_phase(records, project.repo)) and current.worktree
    if in_a_worktree or not latest:
        return []
    present = _receipt_ids(project)
    lost = tuple(
        attempt for phase_id, attempt in latest.items() if phase_id in passed and attempt not in present
    )
    with project.read() as records:
        return records.all(Attempt, id=lost) if lost else []


def is_uncommitted(project: OpenProject, lost: Attempt) -> bool:
    """Return whether its receipt is still in the work tree, as after `git reset --soft`."""
    return (project.repo.root / Receipt.model_validate(lost.receipt).path).exists()


def mark_lost_checkpoints(project: OpenProject) -> None:
    """Reopen each phase whose work went with its checkpoint. If the work may still be there, it is re-verified."""
    _mark_restored(project)
    lost = lost_checkpoints(project)
    if not lost:
        return
    require_no_merge(project.repo)  # half way through a rebase, they are only yet to come
    if uncommitted := next((each for each in lost if is_uncommitted(project, each)), None):
        message = f"The checkpoint of `{uncommitted.phase_id}` is no longer on this branch."
        raise RefusedError("checkpoint-undone", message, COMMIT_AGAIN)
    undone = _phases_undone(project)
    with project.change() as transaction:
        for phase in (transaction.phases[each.phase_id or ""] for each in lost):
            if phase.id in undone:  # re-verifying needs no edit, so it could pass with none of the work
                transitions.undo(phase, "Its work is no longer on this branch.")
                transaction.event(EventType.PHASE_UNDONE, phase.id, reason=phase.reason)
            elif phase.status is PhaseStatus.COMPLETED:
                transitions.require_reverification(phase, "Its checkpoint is no longer on this branch.")
                transaction.event(EventType.REVERIFICATION_REQUIRED, phase.id, reason=phase.reason)


def _mark_restored(project: OpenProject) -> None:
    """The user may bring a checkpoint back after its phase was marked as undone."""
    with project.read() as records:
        waiting = {
            each.id for each in records.phases.values() if each.status in _NOT_BEGUN and not each.baseline
        }
        undone = {
            attempt for phase_id, attempt in records.latest_passed_attempts().items() if phase_id in waiting
        }
    if back := undone and undone & _receipt_ids(project):
        with project.change() as transaction:
            for attempt in transaction.all(Attempt, id=tuple(back)):
                phase = transaction.phases[attempt.phase_id or ""]
                transitions.complete(phase, attempt)
                transitions.require_reverification(phase, "Its checkpoint is back.")
                transaction.event(EventType.REVERIFICATION_REQUIRED, phase.id, reason=phase.reason)


def _phases_undone(project: OpenProject) -> set[str | None]:
    """Return the phases with no checkpoint left on the branch, and whose files are all as they were before."""
    repo, present = project.repo, _receipt_ids(project)
    with project.read() as records:
        checkpoints = records.all(Attempt, passed=True, dry_run=False)
    head_tree = repo.tree_of(repo.head())
    undone = set()
    # For each lost checkpoint so far, the files in which HEAD differs from the code that it started on.
    differences: list[set[str]] = []
    for attempt in (each for each in checkpoints if each.id not in present and each.changed_files):
        if base := repo.resolve(f"{Receipt.model_validate(attempt.receipt).base_code_tree}^{{tree}}"):
            differences.append({change.path for change in repo.changes(base, head_tree)})
            if not set(attempt.changed_files).intersection(*differences):
                undone.add(attempt.phase_id)
    return undone - {each.phase_id for each in checkpoints if each.id in present}


def _receipt_ids(project: OpenProject) -> set[str]:
    repo = project.repo
    return {receipt.id for receipt in receipts_in(repo, repo.tree_of(repo.head()), project.id)}
