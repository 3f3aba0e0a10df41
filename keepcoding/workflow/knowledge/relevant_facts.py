"""What `start` puts into the brief from memory and the claim graph. Where there is neither, nothing is loaded."""

import os
import re

from keepcoding.claims.home import find_home
from keepcoding.domain.errors import KeepCodingError
from keepcoding.git.repository import Repository

# A checkpoint's own claims teach nothing that the status does not show.
_BOOKKEEPING = re.compile(r" on code tree [0-9a-f]{40}")


def relevant_facts(repo: Repository, query: str, limit: int = 5) -> list[str]:
    """Current facts and claims, stale ones marked. By keyword, so that no model is loaded or called.

    Memory that cannot be read must not stop a phase from starting; `doctor` reports it.
    """
    if limit < 1 or not query.strip() or not _may_know_anything(repo):
        return []

    from keepcoding.memory.context import distinct, line
    from keepcoding.memory.inputs import MAX_QUERY_CHARACTERS, Question
    from keepcoding.memory.settings import Settings
    from keepcoding.workflow.knowledge.search import Knowledge

    asked = {"query": query.strip()[:MAX_QUERY_CHARACTERS], "k": 10 * limit, "kinds": ["fact", "claim"]}
    try:
        settings = Settings.from_environment().model_copy(update={"embedder": "none"})
        with Knowledge(repo, settings, read_only=True) as knowledge:
            hits = knowledge.search(Question.parse(asked, "question")).hits
    except (KeepCodingError, OSError):
        return []
    lessons = [hit for hit in hits if not _BOOKKEEPING.search(hit.text)]
    return [line(hit) for hit in distinct(lessons)[:limit]]


def _may_know_anything(repo: Repository) -> bool:
    has_memory = os.environ.get("KEEP_CODING_MEMORY_URL") or any(repo.state_dir.glob("memory*.db"))
    return bool(has_memory) or find_home(str(repo.root)).exists(str(repo.root))
