"""Which completed phases can no longer be taken on trust."""

from keepcoding.domain.command_line import parse_command
from keepcoding.domain.paths import is_prose
from keepcoding.domain.receipt import PhaseMark
from keepcoding.domain.records import PhaseState, PhaseStatus
from keepcoding.domain.text import one_line
from keepcoding.gates.context import GateContext
from keepcoding.workflow.project.open_project import OpenProject


def phases_made_stale(project: OpenProject, context: GateContext) -> dict[str, PhaseMark]:
    """Only a change marks anything, so two phases that are re-verified without edits cannot mark each other."""
    candidate = context.candidate
    with project.read() as records:
        completed = [each for each in records.phases.values() if each.status is PhaseStatus.COMPLETED]
        owned = records.files_by_phase()
    if not (completed and candidate.changes):
        return {}

    impact = context.test_runs.impact
    reached = [*impact.files, *impact.tests]
    marked = {}
    for phase in completed:
        watched = owned.get(phase.id, set()) | _named_by_commands(phase)
        if phase.spec.verification_kind == "code":
            watched = {path for path in watched if not is_prose(path)}
        if changed := next((path for path in candidate.changed_files if path in watched), None):
            reason = f"`{context.phase.id}` changed {changed}."
        elif dependant := next((path for path in reached if path in watched), None):
            reason = f"`{context.phase.id}` changed what it depends on: {impact.why(dependant) or dependant}."
        else:
            continue
        marked[phase.id] = PhaseMark(status=PhaseStatus.REVERIFY_REQUIRED, reason=one_line(reason, 500))
    return marked


def _named_by_commands(phase: PhaseState) -> set[str]:
    return {path for command in phase.spec.acceptance_commands for path in parse_command(command).paths}
