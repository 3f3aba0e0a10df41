"""Commit the tree that passed, together with its proof."""

import os

from keepcoding.domain.receipt import PhaseMark
from keepcoding.domain.records import Attempt, Intent
from keepcoding.gates.candidate import Candidate
from keepcoding.gates.context import GateContext
from keepcoding.git import commits
from keepcoding.git.repository import FILE_MODE, Entry
from keepcoding.git.snapshots import edit_tree
from keepcoding.system.locks import FileLock
from keepcoding.workflow.changes import baselines, landing
from keepcoding.workflow.checkpoint.attempts import CheckpointResult, describe_attempt
from keepcoding.workflow.checkpoint.gate_run import GateRun
from keepcoding.workflow.checkpoint.receipts import write_proof
from keepcoding.workflow.checkpoint.reverification import phases_made_stale
from keepcoding.workflow.knowledge.hints import refresh_stale_claims
from keepcoding.workflow.project.open_project import OpenProject


def commit(project: OpenProject, lease: FileLock, intent: Intent, run: GateRun) -> CheckpointResult:
    context, attempt = run.context, describe_attempt(intent, run)
    home, candidate, changed = context.request.home, context.candidate, attempt.changed_files
    marked = phases_made_stale(project, context)
    rescued = baselines.rescue(
        home, project.id, context.phase.id, candidate.baseline, candidate.vanished, changed
    )
    prepared = _create_commit(project, context, attempt, marked)
    landing.land(home, project.journal, intent, prepared, lease)
    refresh_stale_claims(project, home, candidate.base_tree, changed)
    kept = prepared.worktree if prepared.worktree and os.path.exists(prepared.worktree) else None
    landed_in = prepared.root if prepared.worktree else None
    return CheckpointResult(run.results, intent.phase_id, attempt, marked, rescued, kept, landed_in)


def _create_commit(
    project: OpenProject, context: GateContext, attempt: Attempt, marked: dict[str, PhaseMark]
) -> landing.Landing:
    """Create the commit object, and describe how to land it. No ref moves yet."""
    repo, candidate = context.request.home, context.candidate
    project.report("Committing")
    with project.read() as records:
        proof = write_proof(records, context, attempt, marked)
    blobs = repo.write_blobs(proof.files)
    tree = edit_tree(repo, candidate.tree, {path: Entry(FILE_MODE, oid) for path, oid in blobs.items()})
    attempt.receipt = proof.receipt
    attempt.commit = commits.create_commit(repo, tree, candidate.parent, context.commit_message)
    changed = [change.path for change in (*candidate.changes, *candidate.own_changes)]
    is_parallel = context.request.is_parallel
    return landing.Landing(
        root=str(repo.root),
        branch=candidate.branch,
        parent=candidate.parent,
        commit=attempt.commit,
        own_files=list(proof.files),
        incoming=[path for path in changed if is_parallel and path not in proof.files],
        worktree=str(candidate.repo.root) if is_parallel else None,
        worktree_saved=_safe_to_delete(candidate) if is_parallel else None,
        private_files=[path for path in candidate.draft_files if candidate.baseline.was_ignored(path)],
        attempt=attempt,
    )


def _safe_to_delete(candidate: Candidate) -> str:
    """Return the worktree's snapshot without the edits that no commit has. Our copies of settings may go."""
    baseline = candidate.baseline
    copied = set(baseline.left_out) - set(baseline.edited_by_user)
    unsaved = [
        each
        for each in candidate.left_out
        if not (each.path in copied and candidate.earlier.get(each.path) == each.new)
    ]
    return edit_tree(candidate.repo, candidate.snapshot, {each.path: each.old for each in unsaved})
