"""Complete a project: one last run of its checks on the final tree, committed as evidence."""

import re
from dataclasses import replace

from keepcoding.domain import globs
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.paths import is_prose
from keepcoding.domain.plan import DEFAULT_TIMEOUT_MS, Phase
from keepcoding.domain.receipt import Receipt
from keepcoding.domain.records import (
    COMPLETION,
    Approval,
    Assumption,
    Attempt,
    Baseline,
    PhaseState,
    PhaseStatus,
    PlanVersion,
    ProjectStatus,
    Waiver,
)
from keepcoding.gates.context import CheckpointRequest, PhaseHistory
from keepcoding.gates.own_files import code_tree
from keepcoding.gates.team_rules import read_rules
from keepcoding.git.commits import require_no_merge
from keepcoding.git.repository import Repository
from keepcoding.store.records import Records
from keepcoding.workflow.changes.baselines import take_baseline
from keepcoding.workflow.changes.outside_phases import committed_outside_phases, edited_since, passed_work
from keepcoding.workflow.checkpoint.attempts import CheckpointResult
from keepcoding.workflow.checkpoint.main import run_checkpoint
from keepcoding.workflow.checkpoint.receipts import receipts_in
from keepcoding.workflow.checkpoint.request import approved_files, commit_message, runs_already_seen
from keepcoding.workflow.checkpoint.requirements import requirements_to_complete, tree_before_project
from keepcoding.workflow.plans.planning import held_plan
from keepcoding.workflow.project.lost_checkpoints import mark_lost_checkpoints
from keepcoding.workflow.project.open_project import OpenProject
from keepcoding.workflow.project.rewritten_commits import follow_rewritten_commits
from keepcoding.workflow.project.select_phase import require_running
from keepcoding.workflow.project.team_rules import recorded_rules

_CONVENTIONAL = re.compile(r"(feat|fix|chore|docs|refactor|test|perf|build|ci|style)(\(.+\))?!?: ")


def complete(project: OpenProject) -> CheckpointResult:
    """Complete the project, or prove HEAD again if its code has changed since, as after a rebase."""
    with project.lease() as lease:
        return _still_complete(project) or run_checkpoint(project, lease, _load_request(project))


def _still_complete(project: OpenProject) -> CheckpointResult | None:
    """Return the earlier result if it still describes HEAD. Otherwise reopen a project that was complete."""
    repo = project.repo
    follow_rewritten_commits(project, repo)
    with project.read() as records:
        last, commit = records.latest(Attempt, passed=True, dry_run=False), records.project.commit
        if last is None or records.project.status is not ProjectStatus.COMPLETED:
            return None
    require_no_merge(repo)
    tree = repo.tree_of(repo.head())
    has_receipt = any(each.id == last.id for each in receipts_in(repo, tree, project.id))
    if has_receipt and code_tree(repo, tree) == last.code_tree:
        return CheckpointResult.of_earlier(last, None, commit)
    with project.change(reopen=True):
        return None


def _load_request(project: OpenProject) -> CheckpointRequest:
    repo = project.repo
    with project.read() as records:
        require_running(records)
    mark_lost_checkpoints(project)
    baseline = take_baseline(repo)
    with project.read() as records:
        _require_every_phase_passed(records)
        _require_no_phase_proposed(records)
        requirements, before = requirements_to_complete(records, repo), tree_before_project(records, repo)
        history = replace(
            _history(records, repo, baseline), requirements=requirements, tree_before_project=before
        )
        spec, last_summary = _stand_in(records, history), _last_summary(records)
        contract, drafts = records.contract, records.project.draft_files
    # The team's commit-msg hook may ask for more, and it has accepted the last checkpoint's subject.
    summary = (
        "chore: record the final checks" if _CONVENTIONAL.match(last_summary) else "Record the final checks"
    )
    message, fallback = (commit_message(project.id, spec.id, each) for each in (summary, last_summary))
    return CheckpointRequest(
        contract, spec, summary, history, baseline, repo, repo, message, drafts, fallback_message=fallback
    )


def _last_summary(records: Records) -> str:
    attempts = records.all(
        Attempt, phase_id=tuple(records.phases), passed=True, dry_run=False, newest_first=True, limit=1
    )
    return attempts[0].summary.partition("\n")[0]


def _require_every_phase_passed(records: Records) -> None:
    to_correct = records.overview().to_correct
    if unsettled := [each for each in records.phases.values() if not each.has_passed or each in to_correct]:
        listed = ", ".join(f"`{phase.id}` is {phase.status}" for phase in unsettled[:10])
        more = f", and {len(unsettled) - 10} more" if len(unsettled) > 10 else ""
        raise RefusedError("phases-open", f"The project is not done: {listed}{more}.", records.next_step())


def _require_no_phase_proposed(records: Records) -> None:
    """Other held amendments lapse: the phases that they would replace or ease have passed as they were."""
    held, version = held_plan(records)
    present = {phase.id for phase in _completed(records)}
    if held and version and (proposed := {phase.id for phase in version.plan.phases}) > present:
        message = f"The project is not done: {held.id} would add `{min(proposed - present)}` to the plan."
        raise RefusedError("amendment-held", message, records.next_step())


def _completed(records: Records) -> list[PhaseState]:
    return [phase for phase in records.phases.values() if phase.status is not PhaseStatus.SUPERSEDED]


def _phase_commands(records: Records) -> list[str]:
    live = _completed(records)
    return list(dict.fromkeys(command for phase in live for command in phase.spec.acceptance_commands))


def _stand_in(records: Records, history: PhaseHistory) -> Phase:
    """Return a phase that stands for the whole project.

    A full suite that an amendment added runs as well as the phases' commands, and not in their place.
    """
    contract = records.contract
    first_plan = records.all(PlanVersion, limit=1)[0].plan
    suite_is_enough = contract.full_suite and first_plan.contract.full_suite
    commands = contract.full_suite + ([] if suite_is_enough else _phase_commands(records))
    commands += [command for phase in history.passed_phases for command in phase.acceptance_commands]
    commands += history.rules.checks
    timeouts = [phase.spec.timeout_under(contract) for phase in records.phases.values()]
    return Phase.model_construct(
        id=COMPLETION,
        title="The whole project",
        goal=contract.goal,
        allowed_scope=[],
        acceptance_commands=list(dict.fromkeys(commands)),
        timeout_ms=max(contract.timeout_ms or DEFAULT_TIMEOUT_MS, *timeouts),
    )


def _history(records: Records, repo: Repository, baseline: Baseline) -> PhaseHistory:
    previous, live, passed = records.latest(Attempt, phase_id=None), _completed(records), passed_work(records)
    receipts = [
        Receipt.model_validate(each.receipt) for each in records.all(Attempt, passed=True, dry_run=False)
    ]
    rules = recorded_rules(records) | read_rules(repo, baseline.head)
    late_commits = committed_outside_phases(repo, baseline, passed)
    edited = edited_since(repo, baseline, passed.scopes, passed.last.finished_ms)
    approved_scopes = [
        each for phase in live if phase.spec.requires_approval for each in phase.spec.allowed_scope
    ]
    in_approved_scopes = {each.path for each in late_commits if globs.matches(each.path, approved_scopes)}
    # Every phase is in doubt if the code has changed since the last checkpoint, as after a rebase.
    code_changed = code_tree(repo, repo.tree_of(baseline.head)) != passed.last.code_tree
    return PhaseHistory(
        completing=True,
        request=records.project.prompt,
        passed_phases=[phase.spec for phase in live if code_changed or not phase.settled],
        phase_commands=[*_phase_commands(records), *rules.checks],
        late_commits=late_commits,
        late_edits=frozenset(
            path for path in edited.difference(records.project.draft_files) if not is_prose(path)
        ),
        checkpointed_blobs={
            path: each.blobs.get(path)
            for each in receipts
            if each.format_version > 1
            for path in each.changed_files
        },
        approved_files=approved_files(records) | in_approved_scopes,
        approvals=records.all(Approval, phase_id=None),
        rules=rules,
        waived=frozenset(waiver.fingerprint for waiver in records.all(Waiver)),
        assumptions=records.all(Assumption),
        earlier_runs=runs_already_seen(previous, repo),
    )
