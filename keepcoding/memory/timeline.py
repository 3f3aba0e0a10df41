"""The rule that turns statements into facts. It sees only the set of statements, never their order."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from keepcoding.memory.inputs import digest
from keepcoding.memory.times import FOREVER, UNKNOWN_START, to_micros


class Statement(NamedTuple):
    """What one episode said. With `start == end`, it says only that the fact ended then."""

    subject: str
    predicate: str
    object: str
    start: int
    end: int
    episode_id: str
    said_at: int

    @property
    def triple(self) -> str:
        return digest(self.subject, self.predicate, self.object)


class FactInterval(NamedTuple):
    """An interval of valid time with one object, and the episode that began it."""

    object: str
    start: int
    end: int
    episode_id: str

    def overlaps(self, other: "FactInterval") -> bool:
        """Return whether both are the same fact. One that was stated by its end alone may be empty."""
        shares_time = self.start < other.end and other.start < self.end
        return self.object == other.object and (shares_time or self.end == other.end)


def derive(statements: Iterable[Statement]) -> list[FactInterval]:
    """Build one timeline from statements of which only one object can hold at a time.

    These are all the statements that share a subject and an exclusive relation, or else all those of one triple.
    """
    timeline: list[FactInterval] = []
    empty: dict[tuple[str, int], FactInterval] = {}
    for instant, group in groupby(sorted(statements, key=_precedence), lambda statement: statement.start):
        together = list(group)
        for ending in (statement for statement in together if statement.end == instant):
            if timeline and timeline[-1].object == ending.object:
                _close(timeline, instant)
                continue
            # Nobody said when it began, so it fills the time since the fact before it, if there is any.
            start = min(timeline[-1].end, instant) if timeline else to_micros(UNKNOWN_START)
            interval = FactInterval(ending.object, start, instant, ending.episode_id)
            if start < instant:
                timeline.append(interval)
            else:
                empty.setdefault((ending.object, instant), interval)
        beginning = [statement for statement in together if statement.end > instant]
        for statement in beginning:
            # If conflicting statements start together, the one that was said last wins.
            if statement.object == beginning[-1].object:
                _extend(timeline, statement)
    bounds = {(each.object, bound) for each in timeline for bound in (each.start, each.end)}
    timeline += [interval for place, interval in empty.items() if place not in bounds]
    return sorted(timeline, key=lambda interval: interval.start)


def _precedence(statement: Statement) -> tuple[int, int, str, int, str]:
    return statement.start, statement.said_at, statement.object, statement.end, statement.episode_id


def _extend(timeline: list[FactInterval], statement: Statement) -> None:
    last = timeline[-1] if timeline else None
    if last is None or last.object != statement.object or last.end < statement.start:
        _close(timeline, statement.start)
        timeline.append(FactInterval(statement.object, statement.start, statement.end, statement.episode_id))
    elif last.end == statement.start:
        timeline[-1] = last._replace(end=statement.end)
    else:
        # The fact is restated. An explicit end wins over an open one.
        stated = [end for end in (last.end, statement.end) if end != FOREVER]
        timeline[-1] = last._replace(end=max(stated, default=FOREVER))


def _close(timeline: list[FactInterval], instant: int) -> None:
    if timeline and timeline[-1].end > instant:
        timeline[-1] = timeline[-1]._replace(end=instant)
