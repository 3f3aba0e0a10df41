"""Remember the prompts, plans and amendments that lie in the work tree, since they are no phase's work."""

import re
from contextlib import suppress
from pathlib import Path

from keepcoding.ecosystems.paths import is_source
from keepcoding.git.drafts import exclude_draft
from keepcoding.git.repository import Repository
from keepcoding.store.transaction import Transaction

# A file in a folder, or a request with another name, may be a document that the user means to commit.
_THROWAWAY = re.compile(r"(\.keep-coding/)?([^/]+\.(json|toml|ya?ml)|prompt\.\w+)", re.IGNORECASE)


def draft_path(repo: Repository, file: Path | None) -> str | None:
    """Return the path from the root of a file that we read, if it lies in the work tree."""
    if file is None or is_source(file.name) or not file.resolve().is_relative_to(repo.root):
        return None
    return file.resolve().relative_to(repo.root).as_posix()


def hide_draft(repo: Repository, file: Path | None) -> None:
    """Keep a throwaway draft out of `git status`, and so out of the user's next `git add -A`."""
    if (path := draft_path(repo, file)) and _THROWAWAY.fullmatch(path):
        with suppress(OSError):  # no checkpoint commits it either way
            exclude_draft(repo, path)


def remember_draft(transaction: Transaction, path: str | None) -> None:
    if path and path not in transaction.project.draft_files:
        transaction.project.draft_files.append(path)
