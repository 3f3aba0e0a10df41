"""What was done to the code while no phase was in progress, and so before no gate."""

import os
from typing import NamedTuple

from keepcoding.domain import globs
from keepcoding.domain.records import Attempt, Baseline
from keepcoding.execution import ignored_files
from keepcoding.git.repository import Change, Repository
from keepcoding.store.records import Records
from keepcoding.workflow.changes.candidates import split_own
from keepcoding.workflow.changes.pulled_commits import reflog_mark_of, since_start


class PassedWork(NamedTuple):
    first: Attempt
    last: Attempt
    files: set[str]
    scopes: list[str]


def passed_work(records: Records) -> PassedWork:
    """The project must have at least one checkpoint."""
    first, last = (
        records.all(Attempt, passed=True, dry_run=False, limit=1, newest_first=newest)[0]
        for newest in (False, True)
    )
    scopes = [pattern for phase in records.phases.values() for pattern in phase.spec.allowed_scope]
    return PassedWork(first, last, set().union(*records.files_by_phase().values()), scopes)


def edited_since(repo: Repository, now: Baseline, scopes: list[str], since_ms: int) -> frozenset[str]:
    """Return the uncommitted edits. Older ones, and those outside the scopes, are the user's own business."""

    def changed_ms(path: str) -> int:
        there = next(
            each for each in (repo.root / path, *(repo.root / path).parents) if os.path.lexists(each)
        )
        return ignored_files.changed_ms(there)

    ours = (path for path in now.left_out if globs.matches(path, scopes))
    return frozenset(path for path in ours if changed_ms(path) > since_ms)


def committed_outside_phases(repo: Repository, now: Baseline, passed: PassedWork) -> list[Change]:
    """Return all changes since the last checkpoint, and earlier ones to files that no phase changed."""
    between = (each for each in _committed_here(repo, now, passed.first) if each.path not in passed.files)
    return list({each.path: each for each in (*_committed_here(repo, now, passed.last), *between)}.values())


def _committed_here(repo: Repository, now: Baseline, since: Attempt) -> list[Change]:
    """Return nothing unless the reflog can tell local commits from pulled ones. `verify` names both."""
    mark = reflog_mark_of(repo, since.commit) if since.commit and since.commit != now.head else None
    if mark is None:
        return []
    history = since_start(repo, now.model_copy(update={"head": since.commit, "reflog_mark": mark}), now.head)
    changes, _ = split_own(repo, repo.tree_of(since.commit), repo.tree_of(now.head))
    return [change for change in changes if change.path not in history.arrived_paths]
