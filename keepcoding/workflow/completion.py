"""Complete a project: one last run of its checks on the final tree, committed as evidence."""

import os
from collections.abc import Iterator
from dataclasses import replace

from keepcoding.domain import globs
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.file_kinds import is_prose
from keepcoding.domain.plan import DEFAULT_TIMEOUT_MS, Phase
from keepcoding.domain.records import Assumption, Attempt, Baseline, PhaseStatus, PlanVersion, Waiver
from keepcoding.gates.interface import Candidate, Standing
from keepcoding.store.records import Records
from keepcoding.system.git import Change, Repository
from keepcoding.workflow.arrivals import reflog_mark_of, since_start
from keepcoding.workflow.baselines import take_baseline
from keepcoding.workflow.candidates import build_candidate, split_own
from keepcoding.workflow.checkpoint import Result, pass_or_refuse
from keepcoding.workflow.choosing import require_running
from keepcoding.workflow.projects import OpenProject
from keepcoding.workflow.reverification import mark_lost_checkpoints
from keepcoding.workflow.subjects import Subject

COMPLETION = "complete"


def complete(project: OpenProject) -> Result:
    repo = project.repo
    with project.lease() as lease:
        with project.read() as records:
            require_running(records)
        mark_lost_checkpoints(project)
        with project.read() as records:
            _require_every_phase_passed(records)
            spec, standing = _stand_in(records), _standing(records)
            goal, drafts = records.contract.goal, records.project.draft_files
            first = next(iter(records.all(Attempt, passed=True, dry_run=False, limit=1)), None)
            last = records.latest(Attempt, passed=True, dry_run=False)
            scopes = [pattern for phase in records.phases.values() for pattern in phase.spec.allowed_scope]
        baseline = take_baseline(repo)
        if last is not None:
            late_edits = frozenset(_edited_since(repo, baseline.left_out, scopes, last.finished_ms)) - set(
                drafts
            )
            standing = replace(
                standing, late_commits=_committed_since(repo, baseline, last), late_edits=late_edits
            )
        before_project = repo.resolve(f"{first.commit}^") if first and first.commit else None

        def build() -> Candidate:
            candidate = build_candidate(repo, baseline, spec.allowed_scope, drafts)
            # Tests that were red before the first phase are not this project's doing.
            return replace(candidate, baseline=baseline.model_copy(update={"head": before_project}))

        return pass_or_refuse(project, lease, Subject(None, spec, goal, standing, repo, build), dry_run=False)


def _edited_since(repo: Repository, paths: list[str], scopes: list[str], since_ms: int) -> Iterator[str]:
    """Older edits, and those outside every scope, are the person's own business."""
    for path in paths:
        touched = next(
            each for each in (repo.root / path, *(repo.root / path).parents) if os.path.lexists(each)
        )
        if (
            globs.matches(path, scopes)
            and not is_prose(path)
            and touched.lstat().st_ctime_ns // 1_000_000 > since_ms
        ):
            yield path


def _committed_since(repo: Repository, baseline: Baseline, last: Attempt) -> list[Change]:
    """Only where the reflog can tell this from what a pull brought; `verify` lists both as having no receipt."""
    mark = reflog_mark_of(repo, last.commit) if last.commit and last.commit != baseline.head else None
    if mark is None:
        return []
    history = since_start(
        repo, baseline.model_copy(update={"head": last.commit, "reflog_mark": mark}), baseline.head
    )
    changes, _ = split_own(repo, repo.tree_of(last.commit), repo.tree_of(baseline.head))
    return [change for change in changes if change.path not in history.arrived_paths]


def _require_every_phase_passed(records: Records) -> None:
    if unsettled := [phase for phase in records.phases.values() if not phase.settled]:
        listed = ", ".join(f"`{phase.id}` is {phase.status}" for phase in unsettled[:10])
        more = f", and {len(unsettled) - 10} more" if len(unsettled) > 10 else ""
        raise RefusedError("phases-open", f"The project is not done: {listed}{more}.", records.next_step())


def _phase_commands(records: Records) -> list[str]:
    live = (phase for phase in records.phases.values() if phase.status is PhaseStatus.COMPLETED)
    return list(dict.fromkeys(command for phase in live for command in phase.spec.acceptance_commands))


def _stand_in(records: Records) -> Phase:
    """A full suite that only an amendment brought runs as well as the phases' commands, not in their place."""
    contract = records.contract
    first_plan = records.all(PlanVersion, limit=1)[0].plan
    replaced = contract.full_suite and first_plan.contract.full_suite
    timeouts = [phase.spec.timeout_under(contract) for phase in records.phases.values()]
    return Phase.model_construct(
        id=COMPLETION,
        title="The whole project",
        goal=contract.goal,
        allowed_scope=[],
        acceptance_commands=list(
            dict.fromkeys(contract.full_suite + ([] if replaced else _phase_commands(records)))
        ),
        timeout_ms=max(contract.timeout_ms or DEFAULT_TIMEOUT_MS, *timeouts),
    )


def _standing(records: Records) -> Standing:
    previous = records.latest(Attempt, phase_id=None)
    return Standing(
        completing=True,
        phase_commands=_phase_commands(records),
        waived=frozenset(waiver.fingerprint for waiver in records.all(Waiver)),
        assumptions=records.all(Assumption),
        earlier_runs=previous.runs if previous else (),
    )
