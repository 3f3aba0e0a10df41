"""The tree that a checkpoint would commit, and how it relates to the work tree."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from keepcoding.domain import globs
from keepcoding.domain.records import Baseline
from keepcoding.ecosystems.paths import is_source
from keepcoding.git.repository import Change, Entry, Repository

_DRAFT_NAME = re.compile(
    r"(\.keep-coding/)?(plan|amendment|amend)([-_.][\w-]+)?\.(json|toml|ya?ml)", re.IGNORECASE
)


@dataclass(frozen=True)
class Candidate:
    repo: Repository  # the work tree that it was taken from
    baseline: Baseline
    snapshot: str
    branch: str | None  # the full name of the ref that would move; None on a detached HEAD
    parent: str | None
    base_tree: str  # the code as it stood at `start`, with whatever others have committed since
    tree: str
    code_tree: str
    changes: list[Change]  # from `base_tree` to `tree`, without our own files
    own_changes: list[Change]  # hand edits of receipts, plans, claims and evidence
    left_out: list[Change]  # from `tree` to the work tree: edits that stay uncommitted
    earlier: dict[str, Entry | None]  # the user's version of each file that they edited
    vanished: list[str]  # the user's edits that are in neither the work tree nor a commit
    mixed: list[str]  # files in which the user's edit cannot be separated from the phase's
    new_ignored: list[str]  # ignored paths that were not there at `start`; folders end in a slash
    dirty_submodules: list[str]
    draft_files: list[str]  # untracked files that are never committed: plans, and what was ignored at `start`
    overwritten: list[Change]  # versions in the phase's own commits that only history still has
    isolated: bool  # commands must run in a temporary checkout, because the work tree differs from `tree`

    @property
    def changed_files(self) -> list[str]:
        return [change.path for change in self.changes]


def is_draft(change: Change, known: Collection[str], in_scope: bool) -> bool:
    """Return whether a change adds a prompt or plan file. Outside the scope, a likely name is enough."""
    return change.old is None and (
        change.path in known or (not in_scope and bool(_DRAFT_NAME.fullmatch(change.path)))
    )


def is_private(baseline: Baseline, path: str) -> bool:
    """Return whether a file must stay out of Git because it was ignored at `start`.

    That covers all of an ignored folder, which a running program may add to, except for new source files.
    """
    if not baseline.was_ignored(path) or globs.matches(path, baseline.included):
        return False
    listed = next(
        (files for folder, files in baseline.ignored_sources.items() if path.startswith(folder)), None
    )
    return listed is None or path in listed or not is_source(path)
