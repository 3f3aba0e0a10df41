"""Complete a project: one last run of its checks on the final tree, committed as evidence."""

from dataclasses import replace

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.plan import DEFAULT_TIMEOUT_MS, Phase
from keepcoding.domain.records import (
    COMPLETION,
    Approval,
    Assumption,
    Attempt,
    PhaseState,
    PhaseStatus,
    PlanVersion,
    Waiver,
)
from keepcoding.domain.text import printable
from keepcoding.gates.context import CheckpointRequest, PhaseHistory
from keepcoding.store.records import Records
from keepcoding.system.secrets.evidence_text import committable
from keepcoding.workflow.changes.baselines import take_baseline
from keepcoding.workflow.changes.outside_phases import committed_outside_phases, edited_since, passed_work
from keepcoding.workflow.checkpoint.attempts import CheckpointResult
from keepcoding.workflow.checkpoint.main import run_checkpoint
from keepcoding.workflow.checkpoint.request import commit_message
from keepcoding.workflow.checkpoint.requirements import requirements_to_complete, tree_before_project
from keepcoding.workflow.project.lost_checkpoints import mark_lost_checkpoints
from keepcoding.workflow.project.open_project import OpenProject
from keepcoding.workflow.project.select_phase import require_running


def complete(project: OpenProject) -> CheckpointResult:
    with project.lease() as lease:
        return run_checkpoint(project, lease, _load_request(project))


def _load_request(project: OpenProject) -> CheckpointRequest:
    repo = project.repo
    with project.read() as records:
        require_running(records)
    mark_lost_checkpoints(project)
    baseline = take_baseline(repo)
    with project.read() as records:
        _require_every_phase_passed(records)
        _require_no_phase_proposed(records)
        spec, history, passed = _stand_in(records), _history(records), passed_work(records)
        requirements, before = requirements_to_complete(records, repo), tree_before_project(records, repo)
        contract, drafts = records.contract, records.project.draft_files
    history = replace(
        history,
        late_commits=committed_outside_phases(repo, baseline, passed),
        late_edits=edited_since(repo, baseline, passed) - set(drafts),
        tree_before_project=before,
        requirements=requirements,
    )
    summary = printable(committable(contract.goal, repo.root))
    message = commit_message(project.id, spec.id, summary)
    return CheckpointRequest(contract, spec, summary, history, baseline, repo, repo, message, drafts)


def _require_every_phase_passed(records: Records) -> None:
    if unsettled := [phase for phase in records.phases.values() if not phase.settled]:
        listed = ", ".join(f"`{phase.id}` is {phase.status}" for phase in unsettled[:10])
        more = f", and {len(unsettled) - 10} more" if len(unsettled) > 10 else ""
        raise RefusedError("phases-open", f"The project is not done: {listed}{more}.", records.next_step())


def _require_no_phase_proposed(records: Records) -> None:
    """Other held amendments lapse: the phases that they would replace or ease have passed as they were."""
    present = {phase.id for phase in _completed(records)}
    for held in records.all(Approval, kind="plan", status="pending"):
        proposed = {phase.id for phase in PlanVersion.model_validate(held.detail).plan.phases}
        if proposed > present:
            message = f"The project is not done: {held.id} would add `{min(proposed - present)}` to the plan."
            raise RefusedError("amendment-held", message, records.next_step())


def _completed(records: Records) -> list[PhaseState]:
    return [phase for phase in records.phases.values() if phase.status is PhaseStatus.COMPLETED]


def _phase_commands(records: Records) -> list[str]:
    live = _completed(records)
    return list(dict.fromkeys(command for phase in live for command in phase.spec.acceptance_commands))


def _stand_in(records: Records) -> Phase:
    """Return a phase that stands for the whole project.

    A full suite that an amendment added runs as well as the phases' commands, and not in their place.
    """
    contract = records.contract
    first_plan = records.all(PlanVersion, limit=1)[0].plan
    suite_is_enough = contract.full_suite and first_plan.contract.full_suite
    commands = contract.full_suite + ([] if suite_is_enough else _phase_commands(records))
    timeouts = [phase.spec.timeout_under(contract) for phase in records.phases.values()]
    return Phase.model_construct(
        id=COMPLETION,
        title="The whole project",
        goal=contract.goal,
        allowed_scope=[],
        acceptance_commands=list(dict.fromkeys(commands)),
        timeout_ms=max(contract.timeout_ms or DEFAULT_TIMEOUT_MS, *timeouts),
    )


def _history(records: Records) -> PhaseHistory:
    previous, live = records.latest(Attempt, phase_id=None), _completed(records)
    return PhaseHistory(
        completing=True,
        approved_scopes=[
            each for phase in live if phase.spec.requires_approval for each in phase.spec.allowed_scope
        ],
        phase_commands=_phase_commands(records),
        waived=frozenset(waiver.fingerprint for waiver in records.all(Waiver)),
        assumptions=records.all(Assumption),
        earlier_runs=previous.runs if previous else (),
    )
