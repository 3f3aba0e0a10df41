"""Prompts, plans and amendments that people leave lying in the work tree are no phase's work."""

import re
from collections.abc import Collection
from pathlib import Path

from keepcoding.ecosystems.paths import is_source
from keepcoding.git.repository import Change, Repository
from keepcoding.store.transaction import Transaction

_DRAFT_NAME = re.compile(
    r"(\.keep-coding/)?(plan|amendment|amend)([-_.][\w-]+)?\.(json|toml|ya?ml)", re.IGNORECASE
)


def draft_path(repo: Repository, file: Path | None) -> str | None:
    """The path from the root of a file that we read, where it lies in the work tree."""
    if file is None or is_source(file.name) or not file.resolve().is_relative_to(repo.root):
        return None
    return file.resolve().relative_to(repo.root).as_posix()


def remember_draft(transaction: Transaction, path: str | None) -> None:
    if path and path not in transaction.project.draft_files:
        transaction.project.draft_files.append(path)


def is_draft(change: Change, known: Collection[str], in_scope: bool) -> bool:
    """Only an untracked file can be one. A likely name is enough where the phase could not commit it anyway."""
    return change.old is None and (
        change.path in known or (not in_scope and bool(_DRAFT_NAME.fullmatch(change.path)))
    )
