"""Gather, from the journal, all that the gates need to know about a phase."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from keepcoding.domain.errors import UsageError
from keepcoding.domain.plan import Phase
from keepcoding.domain.records import Approval, Assumption, Attempt, Baseline, PhaseState, PhaseStatus, Waiver
from keepcoding.ecosystems.javascript.packages import lists_node_packages
from keepcoding.execution.node_packages import link_packages
from keepcoding.gates.context import Candidate, PhaseHistory
from keepcoding.git.repository import Repository
from keepcoding.git.snapshots import ignored_paths
from keepcoding.store.records import Records
from keepcoding.workflow.changes.baselines import take_baseline
from keepcoding.workflow.changes.candidates import build_candidate
from keepcoding.workflow.changes.worktrees import home_of
from keepcoding.workflow.project.select_phase import current_phase, phase_to_checkpoint


@dataclass(frozen=True)
class Subject:
    """What is being checkpointed: a phase or, with no `state`, the whole project."""

    state: PhaseState | None
    spec: Phase
    summary: str
    history: PhaseHistory
    home: Repository  # the work tree that has the branch checked out
    build: Callable[[], Candidate]


def subject_of(
    records: Records, repo: Repository, phase_id: str, summary: str | None, dry_run: bool
) -> Subject:
    phase = phase_to_checkpoint(records, repo, phase_id)
    summary = _summary(phase, summary, dry_run)
    home, build = _source_of(records, repo, phase)
    return Subject(
        phase, _with_concurrent_checks(records, phase), summary, _history(records, phase), home, build
    )


def _source_of(
    records: Records, repo: Repository, phase: PhaseState
) -> tuple[Repository, Callable[[], Candidate]]:
    """The work tree that has the branch checked out, and how to make the phase's candidate."""
    if phase.worktree and phase.baseline:
        from keepcoding.workflow.phases.parallel import merged_candidate, places_of

        worktree, home = places_of(phase, records.project.branch)
        _lend_new_packages(home, worktree, phase.baseline)
        return home, partial(merged_candidate, worktree, home, phase, phase.baseline)

    here, drafts = current_phase(records, repo), records.project.draft_files
    home = home_of(Path(here.worktree)) if here and here.worktree else repo

    @cache
    def baseline() -> Baseline:
        """Re-verifying needs no `start`: it judges HEAD, and leaves the work tree's edits alone."""
        return phase.baseline or take_baseline(home)

    return home, lambda: build_candidate(home, baseline(), phase.spec.allowed_scope, drafts)


def _lend_new_packages(home: Repository, worktree: Repository, baseline: Baseline) -> None:
    """The merged tree needs what was installed for the phases that have passed since the worktree was made."""
    arrived = home.changes(home.tree_of(baseline.head), home.tree_of(home.head()))
    if not any(lists_node_packages(change.path) for change in arrived):
        return
    for path in ignored_paths(home):
        folder = worktree.root / path
        if folder.name == "node_modules" and folder.is_dir() and not folder.is_symlink():
            link_packages(home.root / path, folder, home.root, worktree.root)


def _summary(phase: PhaseState, summary: str | None, dry_run: bool) -> str:
    if summary and summary.strip():
        return summary.strip()
    if phase.commit:
        return f"Re-verify {phase.id}"
    if dry_run:
        return "Dry run"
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


def _history(records: Records, phase: PhaseState) -> PhaseHistory:
    overview = records.overview()
    previous = records.latest(Attempt, phase_id=phase.id, dry_run=False)
    return PhaseHistory(
        reverifying=phase.commit is not None,
        meters=overview.meters(phase),
        approvals=records.all(Approval, phase_id=phase.id),
        waived=frozenset(waiver.fingerprint for waiver in records.all(Waiver, phase_id=phase.id)),
        assumptions=[each for each in records.all(Assumption) if each.phase_id in (None, phase.id)],
        corrections=[each for each in overview.open_corrections if each.confines(phase.id)],
        earlier_runs=previous.runs if previous else (),
    )
