"""Let a model find contradictions that no exclusive relation covers, such as `likes` and `dislikes`."""

from collections.abc import Callable, Iterator, Sequence

from keepcoding.memory.backend import Backend, MemoryTransaction
from keepcoding.memory.facts import FactRow, describe, fact_rows
from keepcoding.memory.ledger import exclusive_relations
from keepcoding.memory.results import Episode
from keepcoding.memory.timeline import Statement
from keepcoding.memory.times import FOREVER, to_micros

_MAX_OVERLAPPING_FACTS = 20

Judge = Callable[[str, Sequence[str]], list[int]]


def endings(backend: Backend, episode: Episode, judge: Judge) -> Iterator[Statement]:
    """Yield, for each contradiction, a statement that the earlier fact ended when the later one began."""
    with backend.reading() as db:
        cases = [(new, _sentence(db, new), _overlapping_facts(db, new)) for new in _facts_stated(db, episode)]
    for new, sentence, overlapping in cases:
        for index in judge(sentence, [text for _, text in overlapping]) if overlapping else []:
            earlier, later = sorted((new, overlapping[index][0]), key=lambda fact: fact.start)
            triple = earlier.subject, earlier.predicate, earlier.object
            yield Statement(*triple, later.start, later.start, episode.id, to_micros(episode.timestamp))


def _facts_stated(db: MemoryTransaction, episode: Episode) -> list[FactRow]:
    rows = fact_rows(
        db,
        "triple IN (SELECT triple FROM statements WHERE episode_id = :id) AND episode_id = :id"
        f" AND known_to = {FOREVER} ORDER BY id",
        id=episode.id,
    )
    exclusive = exclusive_relations(db)
    return [row for row in rows if row.predicate not in exclusive]


def _overlapping_facts(db: MemoryTransaction, new: FactRow) -> list[tuple[FactRow, str]]:
    """Return the subject's facts that overlap the new one in time, most likely conflicts first."""
    rows = fact_rows(
        db,
        f"subject = :subject AND known_to = {FOREVER} AND triple != :triple AND NOT (predicate IN :exclusive)"
        " AND valid_from != :start AND valid_from < :end AND valid_to > :start"
        f" ORDER BY object = :object DESC, predicate = :predicate DESC, valid_from DESC LIMIT {_MAX_OVERLAPPING_FACTS}",
        **new._asdict(),
        exclusive=sorted(exclusive_relations(db)),
    )
    return [(row, _sentence(db, row)) for row in rows]


def _sentence(db: MemoryTransaction, row: FactRow) -> str:
    return describe(db, [row])[0].sentence
