"""Read episodes."""

from keepcoding.domain.text import one_line
from keepcoding.memory.backend import MemoryTransaction
from keepcoding.memory.facts import MemoryNotFoundError
from keepcoding.memory.results import Episode
from keepcoding.memory.rows import EpisodeRow
from keepcoding.memory.times import to_instant

PENDING = ["extraction", "adjudication"]


def as_episode(row: EpisodeRow) -> Episode:
    fields = {name: getattr(row, name) for name in ("id", "content", "source_type", "thread", "pending")}
    return Episode(**fields, timestamp=to_instant(row.said_at), recorded_at=to_instant(row.known_from))


def find_episode(db: MemoryTransaction, episode_id: str) -> Episode:
    found = db.find(EpisodeRow, id=episode_id.lower())
    if not found:
        raise MemoryNotFoundError(
            "unknown-episode",
            f"There is no episode {one_line(episode_id)}.",
            "`keep-coding memory search WORDS` shows the ids of episodes.",
        )
    return as_episode(found[0])
