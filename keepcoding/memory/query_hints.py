"""Find the speakers and the times that a query is about, which search uses to boost hits."""

import functools
import re
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from keepcoding.memory.terms import index_terms

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
# From the most exact to the least; the first form that occurs in a question is the one that counts.
_DATE_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"\b{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?",
        r"(?P<year>\d{4})年(?P<month>\d{1,2})月(?:(?P<day>\d{1,2})日)?",
        rf"\b{_DAY}(?: of)? {_MONTH}(?:,? ?{_YEAR})?",
        rf"\b{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
        rf"\b{_MONTH},? (?:of )?{_YEAR}",
        rf"\b(?:in|of|during|last|early|late|mid)[ -]{_MONTH}",
        rf"\b(?:in|of|during) {_YEAR}",
    )
]
_SPEAKER = re.compile(r"([^\W\d][\w.' -]{0,39})[:\uff1a]")
_ASKS_WHEN = re.compile(r"\s*(?:when|how long)\b", re.IGNORECASE)
_TIME_WORDS = re.compile(
    r"\b(?:yesterday|today|tomorrow|tonight|ago|last|next|recently|week|weekend|month|year"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:19|20)\d\d)s?\b",
    re.IGNORECASE,
)
# People mention an event when it happens or in the days after, and sometimes just before.
_DAYS_BEFORE, _DAYS_AFTER = 1, 7
_DAY_MICROS = 86_400_000_000


class Period(NamedTuple):
    """A half-open interval, in microseconds."""

    start: int
    end: int


def named_speakers(turns: Iterable[str], terms: Collection[str]) -> set[str]:
    """Return the speakers that the query's terms name, among turns that have the form `Name: words`."""
    speakers = {label[1] for turn in turns if (label := _SPEAKER.match(turn))}
    return {name for name in speakers if any(term in terms for term in _terms_of_name(name))}


def is_about(turn: str, speakers: Iterable[str]) -> bool:
    """Return whether one of them speaks the turn or is spoken of in it. To be greeted by name does not count."""
    return any(
        re.search(rf"^{name}[:\uff1a]|\b{name}(?:['\u2019]s)? [a-z]", turn)
        for name in map(re.escape, speakers)
    )


def asks_when(question: str) -> bool:
    return bool(_ASKS_WHEN.match(question))


def tells_when(text: str) -> bool:
    return bool(_TIME_WORDS.search(text))


_terms_of_name = functools.lru_cache(maxsize=1024)(index_terms)


def periods_in(question: str, years: range) -> list[Period]:
    """Return the periods around the dates in a query. A date with no year may be in any of `years`."""
    for form in _DATE_FORMS:
        periods = [
            period
            for date in map(re.Match.groupdict, form.finditer(question))
            for year in ([int(date["year"])] if date.get("year") else years)
            if (period := _period(year, date.get("month"), date.get("day")))
        ]
        if periods:
            return periods
    return []


def _number_of(month: str) -> int:
    return int(month) if month.isdecimal() else _MONTHS.index(month[:3].casefold()) + 1


def _period(year: int, month: str | None, day: str | None) -> Period | None:
    try:
        start = (
            int(datetime(year, _number_of(month or "1"), int(day or 1), tzinfo=UTC).timestamp()) * 1_000_000
        )
    except ValueError:
        return None
    days = 1 if day else 31 if month else 366
    return Period(start - _DAYS_BEFORE * _DAY_MICROS, start + (days + _DAYS_AFTER) * _DAY_MICROS)
