"""Let a model find contradictions that no exclusive relation covers, such as `likes` and `dislikes`."""

from collections.abc import Callable, Iterator, Sequence

from keepcoding.memory.backend import Backend, Bound, MemoryTransaction
from keepcoding.memory.facts import describe
from keepcoding.memory.ledger import exclusive_relations
from keepcoding.memory.results import Episode
from keepcoding.memory.rows import FactRow, StatementRow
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
    triples = [statement.triple for statement in db.find(StatementRow, episode_id=episode.id)]
    rows = db.find(FactRow, triple=triples, episode_id=episode.id, known_to=FOREVER, order="id")
    exclusive = exclusive_relations(db)
    return [row for row in rows if row.predicate not in exclusive]


def _overlapping_facts(db: MemoryTransaction, new: FactRow) -> list[tuple[FactRow, str]]:
    """Return the subject's facts that overlap the new one in time, most likely conflicts first."""
    exclusive = exclusive_relations(db)
    overlapping = db.find(
        FactRow, subject=new.subject, known_to=FOREVER, start=Bound("<", new.end), end=Bound(">", new.start)
    )
    rows = [
        row
        for row in overlapping
        if row.triple != new.triple and row.start != new.start and row.predicate not in exclusive
    ]
    rows.sort(key=lambda row: (row.object != new.object, row.predicate != new.predicate, -row.start, row.id))
    return [(row, _sentence(db, row)) for row in rows[:_MAX_OVERLAPPING_FACTS]]


def _sentence(db: MemoryTransaction, row: FactRow) -> str:
    return describe(db, [row])[0].sentence
