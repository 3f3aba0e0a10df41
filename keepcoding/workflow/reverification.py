"""Which completed phases can no longer be taken on trust."""

import posixpath

from keepcoding.domain.command_line import parse_command
from keepcoding.domain.file_kinds import is_prose
from keepcoding.domain.receipt import PhaseMark
from keepcoding.domain.records import PhaseState, PhaseStatus
from keepcoding.domain.text import one_line
from keepcoding.gates.interface import Trial
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.workflow.choosing import current_phase
from keepcoding.workflow.projects import OpenProject
from keepcoding.workflow.receipts import receipts_in


def phases_made_stale(project: OpenProject, trial: Trial) -> dict[str, PhaseMark]:
    """Only a change marks anything, so two phases that are re-verified without edits cannot mark each other."""
    candidate = trial.candidate
    with project.read() as records:
        completed = [each for each in records.phases.values() if each.status is PhaseStatus.COMPLETED]
        owned = records.files_by_phase()
    if not (completed and candidate.changes):
        return {}

    impact = SuiteRuns.of(trial).impact
    reached = [*impact.files, *impact.tests]
    marked = {}
    for phase in completed:
        watched = owned.get(phase.id, set()) | _named_by_commands(phase)
        if phase.spec.verification_kind == "code":
            watched = {path for path in watched if not is_prose(path)}
        if changed := next((path for path in candidate.changed_files if path in watched), None):
            reason = f"`{trial.phase.id}` changed {changed}."
        elif dependant := next((path for path in reached if path in watched), None):
            reason = f"`{trial.phase.id}` changed what it depends on: {impact.why(dependant) or dependant}."
        else:
            continue
        marked[phase.id] = PhaseMark(status=PhaseStatus.REVERIFY_REQUIRED, reason=one_line(reason, 500))
    return marked


def _named_by_commands(phase: PhaseState) -> set[str]:
    words = (word for command in phase.spec.acceptance_commands for word in parse_command(command).argv)
    return {posixpath.normpath(word.partition("::")[0]) for word in words}


def lost_checkpoints(project: OpenProject) -> list[str]:
    """Completed phases whose receipt a reset or a revert has taken off the branch."""
    with project.read() as records:
        completed = {each.id for each in records.phases.values() if each.status is PhaseStatus.COMPLETED}
        latest = records.latest_passed_attempts() if completed else {}
        in_a_worktree = (current := current_phase(records, project.repo)) and current.worktree
    if in_a_worktree or not latest:
        return []
    repo = project.repo
    present = {receipt.id for receipt in receipts_in(repo, repo.tree_of(repo.head()), project.id)}
    return [
        phase_id for phase_id, attempt in latest.items() if phase_id in completed and attempt not in present
    ]


def mark_lost_checkpoints(project: OpenProject) -> None:
    """The work may have been redone by hand, so such a phase is re-verified, which needs no edit."""
    if lost := lost_checkpoints(project):
        with project.change() as transaction:
            for phase in (transaction.phases[phase_id] for phase_id in lost):
                phase.status, phase.attempts = PhaseStatus.REVERIFY_REQUIRED, 0
                phase.reason = "Its checkpoint is no longer on this branch."
                transaction.event("reverification_required", phase.id, reason=phase.reason)
