"""One search over all that a repository knows: memory, claims, decisions, assumptions and failures."""

from collections.abc import Iterable
from typing import Self

from keepcoding.domain.errors import KeepCodingError
from keepcoding.git.repository import Repository
from keepcoding.memory.inputs import SearchQuery
from keepcoding.memory.records import ExternalRecord
from keepcoding.memory.results import Hit, SearchResults
from keepcoding.memory.settings import MemorySettings
from keepcoding.memory.store import MemoryStore
from keepcoding.memory.vector_index import Report, no_progress
from keepcoding.workflow.knowledge import promotion, sources


class KnowledgeBase:
    """Safe to share between threads, and to keep open: it sees each later write, pull and checkout."""

    def __init__(
        self,
        repo: Repository,
        settings: MemorySettings | None = None,
        *,
        read_only: bool = False,
        report: Report = no_progress,
    ) -> None:
        self.repo = repo
        settings = settings or MemorySettings.from_environment()
        self.memory = MemoryStore(
            repo.state_dir, settings, read_only=read_only, report=report, work_tree=repo.root
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.memory.close()

    def records(self) -> tuple[list[ExternalRecord], list[str]]:
        """Return the records that are stored outside memory, and a note for each source that could not be read."""
        records: list[ExternalRecord] = []
        notes = []
        for name, read in (
            ("Claims", sources.claims),
            ("Decisions, assumptions and failures", sources.journal),
        ):
            try:
                records += read(self.repo)
            except KeepCodingError as error:
                notes.append(f"{name} were left out. {error.message} {error.hint}")
        return records, notes

    def search(self, question: SearchQuery) -> SearchResults:
        records, notes = self.records()
        found = self.memory.search(question, records)
        found.notes += notes
        if not (question.at or question.known_at):  # staleness is about the code and the facts of today
            self._mark_stale_claims(hit for hit in found.hits if hit.kind == "claim")
        return found

    def _mark_stale_claims(self, hits: Iterable[Hit]) -> None:
        if not (by_id := {hit.id: hit for hit in hits}):
            return
        described = sources.describe_claims(self.repo, by_id)
        outdated = promotion.outdated_claims(self.memory, described)
        for claim in described:
            by_id[claim["id"]].stale = claim["stale"] or claim["id"] in outdated
