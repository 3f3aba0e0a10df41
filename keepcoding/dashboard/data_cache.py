"""Cache what the pages read for as long as it cannot have changed."""

import os
import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from keepcoding.claims.reading import ClaimReader
from keepcoding.git.repository import Repository
from keepcoding.workflow.knowledge.search import KnowledgeBase
from keepcoding.workflow.knowledge.sources import graph_signature
from keepcoding.workflow.review.concerns import Concern, of_proof
from keepcoding.workflow.verify.verification import inspect

T = TypeVar("T")


class Audit(NamedTuple):
    concerns: Sequence[Concern] = ()
    receipts: int = 0
    is_tested: bool = False  # the audited commit holds the code of the project's last checkpoint
    commits: Mapping[str, str] = {}  # the commit that adds each receipt, by its id


class DataCache:
    """The server's threads share one of these."""

    def __init__(self, repo: Repository, project_id: str | None = None) -> None:
        self.repo = repo
        self.project_id = project_id  # the one to show where an address names none, in place of the branch's
        self._cached: dict[str, tuple[Hashable, Any]] = {}
        self._auditor = ThreadPoolExecutor(1)
        self._starting_audit = threading.Lock()

    def cached(self, name: str, key: Hashable, compute: Callable[[], T]) -> T:
        """Return the cached value for this key, or compute it. Only the latest value of each name is kept."""
        kept = self._cached.get(name)
        if kept is None or kept[0] != key:
            kept = self._cached[name] = (key, compute())
        value: T = kept[1]
        return value

    def graph_version(self) -> int:
        return hash(graph_signature(self.repo))

    def claims(self) -> ClaimReader:
        return self.cached("claims", self.graph_version(), lambda: ClaimReader(str(self.repo.root)))

    def anchored_code_version(self) -> int:
        """Return a value that changes with any file that a claim is anchored to, since the claim may go stale."""
        reader = self.claims()

        def anchored() -> set[str]:
            paths = {anchor["path"] for claim in reader.graph.claims for anchor in reader.anchors(claim)}
            return {os.path.join(self.repo.root, path) for path in paths}

        return hash(tuple(map(_stamp, self.cached("anchored files", reader, anchored))))

    @cached_property
    def knowledge(self) -> KnowledgeBase:
        return KnowledgeBase(self.repo, read_only=True)

    def audit(self, project_id: str, commit: str | None, wait_seconds: float | None) -> Future[Audit]:
        """Return the audit of a project's receipts at a commit. It continues in the background after `wait_seconds`."""

        def run() -> Audit:
            if commit is None:
                return Audit()
            found = inspect(self.repo, commit)
            own = [each for each in found.checkpoints if each.project_id == project_id]
            added = {each.receipt.id: found.added_by.get(each.path) for each in own if each.receipt}
            return Audit(
                list(of_proof(self.repo, commit, found, project_id)),
                len(own),
                found.has_tested(project_id),
                {name: each.commit for name, each in added.items() if each},
            )

        with self._starting_audit:
            audit = self.cached(f"audit of {project_id}", commit, lambda: self._auditor.submit(run))
        wait([audit], wait_seconds)
        return audit


def _stamp(path: str) -> tuple[int, ...]:
    try:
        info = os.lstat(path)
    except (OSError, ValueError):
        return ()
    return info.st_size, info.st_mtime_ns
