"""Recognise a `checkpoint` that has nothing left to do, so that a script that still runs it succeeds."""

from keepcoding.domain.receipt import Receipt
from keepcoding.domain.records import Attempt, PhaseStatus
from keepcoding.workflow.changes.baselines import take_baseline
from keepcoding.workflow.changes.outside_phases import edited_since
from keepcoding.workflow.checkpoint.attempts import CheckpointResult
from keepcoding.workflow.project.open_project import OpenProject
from keepcoding.workflow.project.select_phase import current_phase


def already_passed(project: OpenProject, phase_id: str | None) -> CheckpointResult | None:
    """Return a pass if `approve` has committed the phase, or a checkpoint has re-verified it, and nothing changed."""
    repo = project.repo
    with project.read() as records:
        last = records.latest(Attempt, passed=True, dry_run=False)
        if last is None or last.phase_id is None or (not phase_id and current_phase(records, repo)):
            return None
        phase = records.phase(phase_id or last.phase_id)
        if phase.status is not PhaseStatus.COMPLETED:
            return None
        is_own = phase.id == last.phase_id
        attempts = [last] if is_own else records.all(Attempt, passed=True, dry_run=False)
        drafts = records.project.draft_files
    receipts = [Receipt.model_validate(each.receipt) for each in attempts]
    is_done = receipts[0].was_approved if is_own else any(phase.id in each.reverified for each in receipts)
    if not is_done or repo.head() != last.commit:
        return None
    if edited_since(repo, take_baseline(repo), phase.spec.allowed_scope, last.started_ms).difference(drafts):
        return None
    return CheckpointResult.of_earlier(last, phase.id, phase.commit if is_own else None)
