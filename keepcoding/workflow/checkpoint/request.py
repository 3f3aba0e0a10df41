"""Gather from the journal all that the gates need to know about a phase."""

import re
from collections.abc import Sequence

from keepcoding.briefing.reader import binding
from keepcoding.briefing.run_state import is_running
from keepcoding.domain.errors import RefusedError, UsageError
from keepcoding.domain.plan import Phase
from keepcoding.domain.records import Approval, Assumption, Attempt, Baseline, PhaseState, PhaseStatus, Waiver
from keepcoding.domain.text import one_line, printable
from keepcoding.domain.verdicts import CommandRun
from keepcoding.ecosystems.javascript.packages import lists_node_packages
from keepcoding.execution.node_packages import link_packages
from keepcoding.gates.context import CheckpointRequest, PhaseHistory
from keepcoding.git.repository import Repository
from keepcoding.git.snapshots import ignored_paths
from keepcoding.store.records import Records
from keepcoding.system.secrets.evidence_text import committable
from keepcoding.workflow.changes import worktrees
from keepcoding.workflow.changes.baselines import take_baseline
from keepcoding.workflow.project.lost_checkpoints import mark_lost_checkpoints
from keepcoding.workflow.project.open_project import OpenProject
from keepcoding.workflow.project.select_phase import current_phase, phase_to_checkpoint
from keepcoding.workflow.project.team_rules import recorded_rules
from keepcoding.workflow.project.user_work import take_in_idle_work

_ENDS_WITH_TRAILERS = re.compile(r"\n(\n[\w-]+: .+)+\Z")


def load_request(
    project: OpenProject, phase: PhaseState, summary: str | None, dry_run: bool
) -> CheckpointRequest:
    """The caller holds the project's lease."""
    if phase.baseline is None:  # re-verifying needs no edit, so the work itself must still be there
        mark_lost_checkpoints(project)
    with project.read() as records:
        phase = phase_to_checkpoint(records, project.repo, phase.id)
    take_in_idle_work(project, phase)
    with project.read() as records:
        phase = records.phase(phase.id)
        summary = printable(committable(_summary(phase, summary, dry_run), project.repo.root))
        repo, home = _work_trees(records, project.repo, phase)
        return CheckpointRequest(
            contract=records.contract,
            phase=_with_concurrent_checks(records, phase),
            summary=summary,
            history=_history(records, phase, repo),
            # Re-verifying needs no `start`: it judges HEAD, and leaves the work tree's edits alone.
            baseline=phase.baseline or take_baseline(home),
            repo=repo,
            home=home,
            commit_message=commit_message(project.id, phase.id, summary),
            draft_files=[] if phase.worktree else records.project.draft_files,
            dry_run=dry_run,
        )


def commit_message(project_id: str, phase_id: str, summary: str) -> str:
    """Return the summary as the message, with the phase and the project added to its trailers."""
    first_line, _, body = summary.partition("\n")
    text = "\n\n".join(filter(None, [one_line(first_line, 300), body.strip()]))
    gap = "\n" if _ENDS_WITH_TRAILERS.search(text) else "\n\n"
    return f"{text}{gap}Keep-Coding-Phase: {phase_id}\nKeep-Coding-Project: {project_id}\n"


def runs_already_seen(previous: Attempt | None, repo: Repository) -> Sequence[CommandRun]:
    """Return the runs whose output need not be repeated. Each agent of `run` is new, and has seen none."""
    return previous.runs if previous and not is_running(repo.state_dir) else ()


def approved_files(records: Records) -> frozenset[str]:
    owned = records.files_by_phase().items()
    needed = {phase.id for phase in records.phases.values() if phase.spec.requires_approval}
    return frozenset(path for phase_id, paths in owned if phase_id in needed for path in paths)


def _work_trees(records: Records, repo: Repository, phase: PhaseState) -> tuple[Repository, Repository]:
    """Return the work tree that holds the phase's edits, and the one that has the branch checked out."""
    if not (phase.worktree and phase.baseline):
        home = worktrees.main_work_tree(repo, current_phase(records, repo))
        return home, home
    worktree = worktrees.require_worktree(phase)
    home, branch = worktrees.home_of(worktree.root), records.project.branch
    if binding(home.location) != branch:
        message = f"{home.root} is no longer on {branch.removeprefix('refs/heads/')}, where this phase lands."
        raise RefusedError("branch-switched", message, "Switch back to that branch there, then try again.")
    _link_new_packages(home, worktree, phase.baseline)
    return worktree, home


def _link_new_packages(home: Repository, worktree: Repository, baseline: Baseline) -> None:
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
        return f"Revise {phase.id}"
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


def _history(records: Records, phase: PhaseState, repo: Repository) -> PhaseHistory:
    overview = records.overview()
    previous = records.latest(Attempt, phase_id=phase.id, dry_run=False)
    return PhaseHistory(
        reverifying=phase.commit is not None,
        request=records.project.prompt,
        requirements=overview.requirements,
        passed_phases=[each.spec for each in overview.having(PhaseStatus.COMPLETED)],
        files_by_phase=records.files_by_phase(),
        approved_files=approved_files(records),
        rules=recorded_rules(records),
        meters=overview.meters(phase),
        approvals=records.all(Approval, phase_id=phase.id),
        waived=frozenset(waiver.fingerprint for waiver in records.all(Waiver, phase_id=phase.id)),
        assumptions=[each for each in records.all(Assumption) if each.phase_id in (None, phase.id)],
        corrections=[each for each in overview.open_corrections if each.confines(phase.id)],
        earlier_runs=runs_already_seen(previous, repo),
    )
