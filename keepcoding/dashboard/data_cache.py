"""Cache what the pages read for as long as it cannot have changed."""

import threading
from collections.abc import Callable, Hashable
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
    receipts: int
    concerns: list[Concern]


class DataCache:
    """The server's threads share one of these."""

    def __init__(self, repo: Repository) -> None:
        self.repo = repo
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

    @cached_property
    def knowledge(self) -> KnowledgeBase:
        return KnowledgeBase(self.repo, read_only=True)

    def audit(self, project_id: str, wait_seconds: float | None) -> tuple[str | None, Future[Audit]]:
        """Return HEAD and the audit of its receipts, which continues in the background after `wait_seconds`."""
        head = self.repo.head()

        def run() -> Audit:
            if head is None:
                return Audit(0, [])
            found = inspect(self.repo, head)
            receipts = sum(each.project_id == project_id for each in found.checkpoints)
            return Audit(receipts, list(of_proof(self.repo, head, found, project_id)))

        with self._starting_audit:
            audit = self.cached("audit", (project_id, head), lambda: self._auditor.submit(run))
        wait([audit], wait_seconds)
        return head, audit
