"""Read episodes."""

from keepcoding.domain.text import one_line
from keepcoding.memory.backend import MemoryTransaction
from keepcoding.memory.facts import MemoryNotFoundError
from keepcoding.memory.results import Episode
from keepcoding.memory.times import to_instant


def read_episodes(db: MemoryTransaction, condition: str, /, **values: object) -> list[Episode]:
    rows = db.rows(
        "SELECT id, content, source_type, said_at, thread, pending, known_from"
        f" FROM episodes WHERE {condition}",
        **values,
    )
    return [
        Episode(
            id=episode_id,
            content=content,
            source_type=source_type,
            timestamp=to_instant(said_at),
            thread=thread,
            pending=pending,
            recorded_at=to_instant(known_from),
        )
        for episode_id, content, source_type, said_at, thread, pending, known_from in rows
    ]


def find_episode(db: MemoryTransaction, episode_id: str) -> Episode:
    found = read_episodes(db, "id = :id", id=episode_id.lower())
    if not found:
        raise MemoryNotFoundError(
            "unknown-episode",
            f"There is no episode {one_line(episode_id)}.",
            "`keep-coding memory search WORDS` shows the ids of episodes.",
        )
    return found[0]
