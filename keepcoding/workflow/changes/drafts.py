"""Remember the prompts, plans and amendments that lie in the work tree, since they are no phase's work."""

from pathlib import Path

from keepcoding.ecosystems.paths import is_source
from keepcoding.git.repository import Repository
from keepcoding.store.transaction import Transaction


def draft_path(repo: Repository, file: Path | None) -> str | None:
    """Return the path from the root of a file that we read, if it lies in the work tree."""
    if file is None or is_source(file.name) or not file.resolve().is_relative_to(repo.root):
        return None
    return file.resolve().relative_to(repo.root).as_posix()


def remember_draft(transaction: Transaction, path: str | None) -> None:
    if path and path not in transaction.project.draft_files:
        transaction.project.draft_files.append(path)
