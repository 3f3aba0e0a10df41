"""Find the facts and claims that `start` puts into the brief. Without memory or a claim graph, nothing is loaded."""

import os

from keepcoding.claims.home import find_home
from keepcoding.domain.errors import KeepCodingError
from keepcoding.git.repository import Repository


def relevant_facts(repo: Repository, query: str, limit: int = 5) -> list[str]:
    """Return current facts and claims, with stale ones marked. The search is by keyword, so no model is used.

    Unreadable memory must not stop a phase from starting, so errors are left for `doctor` to report.
    """
    if limit < 1 or not query.strip() or not _may_know_anything(repo):
        return []

    from keepcoding.memory.context import distinct, line
    from keepcoding.memory.inputs import MAX_QUERY_CHARACTERS, SearchQuery
    from keepcoding.memory.settings import MemorySettings
    from keepcoding.workflow.knowledge.search import KnowledgeBase
    from keepcoding.workflow.knowledge.sources import checkpoint_claim_ids

    asked = {"query": query.strip()[:MAX_QUERY_CHARACTERS], "k": 10 * limit, "kinds": ["fact", "claim"]}
    try:
        settings = MemorySettings.from_environment().model_copy(update={"embedder": "none"})
        with KnowledgeBase(repo, settings, read_only=True) as knowledge:
            hits = knowledge.search(SearchQuery.parse(asked, "question")).hits
        # The status already shows what these claims say.
        bookkeeping = checkpoint_claim_ids(repo) if any(hit.kind == "claim" for hit in hits) else set()
    except (KeepCodingError, OSError):
        return []
    lessons = [hit for hit in hits if hit.id not in bookkeeping]
    return [line(hit) for hit in distinct(lessons)[:limit]]


def _may_know_anything(repo: Repository) -> bool:
    has_server = any(name.startswith(("KEEP_CODING_MEMORY_URL", "GRAPHSTORE_NEO4J_")) for name in os.environ)
    has_memory = has_server or any(repo.state_dir.glob("memory*.db"))
    return has_memory or find_home(str(repo.root)).exists(str(repo.root))
