"""Add to the search index: one document for each passage of an episode, and one for each triple."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from keepcoding.memory.backend import Bound, MemoryTransaction
from keepcoding.memory.results import Episode
from keepcoding.memory.rows import DocumentRow, EpisodeHeader
from keepcoding.memory.terms import index_terms
from keepcoding.memory.times import FOREVER, to_micros

# About as much as a small embedding model reads.
PASSAGE_CHARACTERS = 1000

_MAX_PAUSE_MICROS = 3600 * 1_000_000
# Turns are numbered so that those of different conversations are never adjacent.
TURNS_PER_CONVERSATION = 2**24
_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"\n|[.!?]\s|[\u3002\uff01\uff1f]", r"\s", r"\W")]


class IndexSize(NamedTuple):
    """Documents are only appended and their ids start at 1, so the last id is also their count."""

    last: int
    total_length: int


def index_size(db: MemoryTransaction, known: int = FOREVER) -> IndexSize:
    rows = db.find(DocumentRow, known_from=Bound("<=", known), order="-known_from -id", limit=1)
    return IndexSize(rows[0].id, rows[0].length_so_far) if rows else IndexSize(0, 0)


def passages(text: str, max_length: int = PASSAGE_CHARACTERS) -> Iterator[str]:
    """Split a text. Each cut is at the best break in the passage's second half: a paragraph, sentence or word."""
    start = 0
    while start < len(text):
        end = start + max_length
        if end < len(text):
            breaks = (
                [found.end() for found in each.finditer(text, end - max_length // 2, end)] for each in _BREAKS
            )
            end = next(filter(None, breaks), [end])[-1]
        if passage := text[start:end].strip():
            yield passage
        start = end


def add_episode(db: MemoryTransaction, episode: Episode, stamp: int) -> None:
    thread = (episode.thread or "") if episode.source_type == "CONVERSATION" else None
    for passage in passages(episode.content):
        turn = None if thread is None else _next_turn(db, thread, to_micros(episode.timestamp))
        _add(db, "episode", episode.id, passage, stamp, thread, turn)


def has_triple(db: MemoryTransaction, triple: str) -> bool:
    return bool(db.find(DocumentRow, ref=triple))


def add_triple(db: MemoryTransaction, triple: str, sentence: str, stamp: int) -> None:
    """Index a triple. It holds in at most one interval at a time, so all its intervals share one document."""
    _add(db, "fact", triple, sentence, stamp)


def _next_turn(db: MemoryTransaction, thread: str, said_at: int) -> int:
    for previous in db.find(DocumentRow, thread=thread, order="-id", limit=1):
        [episode] = db.find(EpisodeHeader, id=previous.ref)
        if previous.turn is not None and abs(said_at - episode.said_at) <= _MAX_PAUSE_MICROS:
            return previous.turn + 1
    return (index_size(db).last + 1) * TURNS_PER_CONVERSATION


def _add(
    db: MemoryTransaction,
    kind: str,
    ref: str,
    text: str,
    stamp: int,
    thread: str | None = None,
    turn: int | None = None,
) -> None:
    before = index_size(db)
    row = DocumentRow(before.last + 1, kind, ref, text, thread, turn, before.total_length + len(text), stamp)
    db.add_document(row, index_terms(text))
