"""Commit the tree that passed, together with its proof."""

from keepcoding.domain.records import Intent
from keepcoding.gates.git_hooks import run_post_commit
from keepcoding.git import commits
from keepcoding.git.repository import FILE_MODE, Entry, Repository
from keepcoding.git.snapshots import edit_tree
from keepcoding.system.locks import FileLock
from keepcoding.workflow.changes.landing import Landing, land
from keepcoding.workflow.checkpoint.receipts import write_proof
from keepcoding.workflow.knowledge.hints import refresh_stale_claims
from keepcoding.workflow.project.open_project import OpenProject
from keepcoding.workflow.project.rewritten_commits import follow_rewritten_commits, note_history_seen


def commit(project: OpenProject, lease: FileLock, intent: Intent, landing: Landing) -> None:
    """Add the proof to the tree, and land it. The landing gains the commit, and its attempt gains the receipt."""
    attempt, is_here = landing.attempt, landing.root == str(project.repo.root)
    home = project.repo if is_here else Repository.at(landing.root)  # ours has Git's earlier answers
    project.report("Committing")
    with project.read() as records:
        proof = write_proof(records, home, landing)
    blobs = home.write_blobs(proof.files)
    tree = edit_tree(home, landing.tree, {path: Entry(FILE_MODE, oid) for path, oid in blobs.items()})
    attempt.receipt = proof.receipt
    attempt.commit = landing.commit = commits.create_commit(home, tree, landing.parent, landing.message)
    landing.own_files = list(proof.files)
    landing.incoming = [path for path in landing.incoming if path not in proof.files]
    land(home, project.journal, intent, landing, lease)
    refresh_stale_claims(project, home, home.tree_of(landing.parent), attempt.changed_files)
    follow_rewritten_commits(project, home)
    note_history_seen(project, home)
    run_post_commit(home, tree, project.report)
