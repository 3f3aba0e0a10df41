"""Gather, from the journal, all that the gates need to know about a phase."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from keepcoding.domain.errors import UsageError
from keepcoding.domain.plan import Phase
from keepcoding.domain.records import Approval, Assumption, Attempt, Baseline, PhaseState, PhaseStatus, Waiver
from keepcoding.gates.interface import Candidate, Standing
from keepcoding.store.records import Records
from keepcoding.system.git import Repository
from keepcoding.workflow.baselines import take_baseline
from keepcoding.workflow.candidates import build_candidate
from keepcoding.workflow.choosing import current_phase, phase_to_checkpoint
from keepcoding.workflow.worktrees import home_of


@dataclass(frozen=True)
class Subject:
    """What is being checkpointed: a phase or, with no `state`, the whole project."""

    state: PhaseState | None
    spec: Phase
    summary: str
    standing: Standing
    home: Repository  # the work tree that has the branch checked out
    build: Callable[[], Candidate]


def subject_of(
    records: Records, repo: Repository, phase_id: str, summary: str | None, dry_run: bool
) -> Subject:
    phase, drafts = phase_to_checkpoint(records, repo, phase_id), records.project.draft_files
    described = (
        phase,
        _with_concurrent_checks(records, phase),
        _summary(phase, summary, dry_run),
        _standing(records, phase),
    )
    if phase.worktree and (began := phase.baseline):
        from keepcoding.workflow.parallel import merged_candidate, places_of

        worktree, home = places_of(phase, records.project.branch)
        return Subject(*described, home, lambda: merged_candidate(worktree, home, phase, began))

    here = current_phase(records, repo)
    home = home_of(Path(here.worktree)) if here and here.worktree else repo

    @cache
    def baseline() -> Baseline:
        """Re-verifying needs no `start`: it judges HEAD, and leaves the work tree's edits alone."""
        return phase.baseline or take_baseline(home)

    return Subject(
        *described, home, lambda: build_candidate(home, baseline(), phase.spec.allowed_scope, drafts)
    )


def _summary(phase: PhaseState, summary: str | None, dry_run: bool) -> str:
    if summary and summary.strip():
        return summary.strip()
    if phase.commit or dry_run:
        return f"Re-verify {phase.id}" if phase.commit else "Dry run"
    raise UsageError("no-summary", "A checkpoint needs a summary of what the phase did.", 'Add -m "SUMMARY".')


def _with_concurrent_checks(records: Records, phase: PhaseState) -> Phase:
    """A phase that passed while this one was under way has never met this change, so its commands run too."""
    if phase.baseline is None:
        return phase.spec
    passed = records.passed_since(phase.baseline.taken_ms)
    others = (
        each
        for each in records.phases.values()
        if each.id in passed and each.status is not PhaseStatus.SUPERSEDED
    )
    commands = [
        *phase.spec.acceptance_commands,
        *(command for each in others for command in each.spec.acceptance_commands),
    ]
    return phase.spec.model_copy(update={"acceptance_commands": list(dict.fromkeys(commands))})


def _standing(records: Records, phase: PhaseState) -> Standing:
    overview = records.overview()
    previous = records.latest(Attempt, phase_id=phase.id, dry_run=False)
    return Standing(
        reverifying=phase.commit is not None,
        meters=overview.meters(phase),
        approvals=records.all(Approval, phase_id=phase.id),
        waived=frozenset(waiver.fingerprint for waiver in records.all(Waiver, phase_id=phase.id)),
        assumptions=[each for each in records.all(Assumption) if each.phase_id in (None, phase.id)],
        corrections=[each for each in overview.open_corrections if each.confines(phase.id)],
        earlier_runs=previous.runs if previous else (),
    )
