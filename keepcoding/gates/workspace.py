"""The folders that a gate runs commands in, and the files that those commands wrote."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property
from typing import Any, NamedTuple

from keepcoding.claims.home import find_home
from keepcoding.claims.reserved import is_gate_evidence
from keepcoding.domain import globs
from keepcoding.domain.paths import is_host_settings
from keepcoding.domain.verdicts import Finding
from keepcoding.execution.checkouts import Checkout, PrivateHead, temporary_checkout
from keepcoding.execution.ignored_files import IgnoredFiles, survey
from keepcoding.gates.candidate import Candidate, is_draft, is_private
from keepcoding.git.repository import Change, Repository
from keepcoding.git.snapshots import ignored_paths, snapshot
from keepcoding.system.clock import now_ms


class Write(NamedTuple):
    change: Change
    command: str
    in_work_tree: bool  # there, the user may have saved the file while the command ran


class Workspace:
    """A new file counts as written only where a commit could hold it, or where its path is `watched`."""

    def __init__(self, candidate: Candidate, scope: Sequence[str], watched: Collection[str] = ()) -> None:
        self.written: dict[str, Write] = {}
        self.warnings: list[Finding] = []
        self._candidate, self._scope, self._watched = candidate, scope, watched
        self._cleanup = ExitStack()
        self.created_ms = now_ms()

    def close(self) -> None:
        self._cleanup.close()

    @cached_property
    def place(self) -> Repository:
        """Return where the plan's commands run on the candidate: the work tree, or else a temporary checkout."""
        return self.own_checkout if self._candidate.isolated else self._candidate.repo

    @cached_property
    def safe_place(self) -> Repository:
        """Return where a command that the plan does not name may run, away from anything of the user's."""
        candidate = self._candidate
        edits = [change for change in candidate.left_out if change.path not in candidate.draft_files]
        return self.own_checkout if edits or self.ignored_files().data else self.place

    @cached_property
    def own_checkout(self) -> Checkout:
        return self._cleanup.enter_context(self.checkout(self._candidate.tree))

    def ignored_files(self) -> IgnoredFiles:
        """Return the work tree's ignored files as they are now, with those that were ignored at `start`."""
        repo, baseline = self._candidate.repo, self._candidate.baseline
        paths = (
            path for path in (*baseline.ignored, *ignored_paths(repo)) if os.path.lexists(repo.root / path)
        )
        return survey(repo.root, list(paths), baseline.taken_ms)

    def checkout(self, tree: str, head: PrivateHead | None = None) -> AbstractContextManager[Checkout]:
        """Check out a tree, with copies of the ignored files."""
        ignored = self.ignored_files()
        return self._checkout(tree, ignored=[*ignored.needed, *ignored.written], head=head)

    def clean_checkout(self, tree: str, without: Collection[str] = ()) -> AbstractContextManager[Checkout]:
        """Check out a tree, with copies of only those ignored files that were not written since `start`."""
        ignored = self.ignored_files()
        programs = ignored.programs if tree == self._candidate.tree else []
        return self._checkout(tree, ignored.fresh, ignored=[*ignored.needed, *programs], without=without)

    @contextmanager
    def _checkout(self, tree: str, dropped: Sequence[str] = (), **options: Any) -> Iterator[Checkout]:
        edited = [*(change.path for change in self._candidate.left_out), *dropped]
        with temporary_checkout(self._candidate.repo, tree, edited=edited, reuse=True, **options) as checkout:
            self.warnings += [each for each in checkout.warnings if each not in self.warnings]
            yield checkout

    def record_writes(self, command: str, place: Repository | None = None) -> None:
        """Note the files that changed while a command ran on the candidate."""
        candidate, place = self._candidate, place or self.place
        in_work_tree = not isinstance(place, Checkout)
        adjusted = place.adjusted if isinstance(place, Checkout) else ()
        before = candidate.snapshot if in_work_tree else candidate.tree
        after = snapshot(place)
        if isinstance(place, Checkout):
            place.share(candidate.repo, after, before)
        for change in candidate.repo.changes(before, after):
            may_be_committed = change.old or (in_work_tree and self._scope) or change.path in self._watched
            is_adjusted = any(f"{change.path}/".startswith(f"{path}/") for path in adjusted)
            if may_be_committed and not is_adjusted and not self._is_ignorable(change):
                self.written.setdefault(change.path, Write(change, command, in_work_tree))

    def _is_ignorable(self, change: Change) -> bool:
        in_scope = globs.matches(change.path, self._scope)
        drafts = self._candidate.draft_files
        home = find_home(str(self._candidate.repo.root))
        if home.owns(change.path) and not is_gate_evidence(change.path.removeprefix(home.prefix)):
            return True  # claims appended meanwhile stay in the work tree, for the next checkpoint to judge
        return (
            change.path in drafts
            or is_draft(change, (), in_scope)
            or (change.old is None and is_private(self._candidate.baseline, change.path))
            or (is_host_settings(change.path) and not in_scope)
        )
