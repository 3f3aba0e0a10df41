"""Times are ISO 8601 text in inputs and outputs, and whole microseconds since 1970 UTC in the database."""

import re
import time
from datetime import UTC, date, datetime, timedelta
from typing import Annotated, NamedTuple

from pydantic import BeforeValidator

# The end of an interval that has not ended, so that comparisons need no special case.
FOREVER = 2**62
# A transaction time that sees everything: later than every write, but inside the open intervals.
ALL_KNOWN = FOREVER - 1

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
# The start of a fact whose start nobody has stated.
UNKNOWN_START = datetime.min.replace(tzinfo=UTC)
# In a query string, the `+` of an offset arrives as a space.
_LOST_PLUS = re.compile(r"(?<=:\d\d)(\.\d+)? (\d\d:?\d\d)$")


def parse_time(value: object) -> datetime:
    """A time with no zone is UTC, and a date alone is its first instant."""
    try:
        if isinstance(value, date):
            value = value.isoformat()
        if not isinstance(value, str):
            raise ValueError
        moment = datetime.fromisoformat(_LOST_PLUS.sub(r"\1+\2", value.strip().upper()))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ValueError("Use an ISO 8601 time, such as 2026-03-01 or 2026-03-01T09:30:00Z.") from None


Instant = Annotated[datetime, BeforeValidator(parse_time)]


def now() -> int:
    return time.time_ns() // 1000


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def to_instant(micros: int) -> datetime:
    return _EPOCH + micros * _MICROSECOND


def to_end(micros: int) -> datetime | None:
    return None if micros == FOREVER else to_instant(micros)


def brief(moment: datetime) -> str:
    """Format a time for the user: to the minute, or only the date at midnight."""
    return moment.isoformat(" ", "minutes")[:16].removesuffix(" 00:00")


def period(start: datetime, end: datetime | None) -> str:
    """Format a fact's valid time for the user."""
    if end is None:
        return f"since {brief(start)}"
    return f"until {brief(end)}" if start in (UNKNOWN_START, end) else f"{brief(start)} to {brief(end)}"


class Scope(NamedTuple):
    """The valid time and the transaction time of a query."""

    at: int
    known: int
    # Unless a valid time is asked for, an episode is found even when it is dated in the future.
    latest: int

    @classmethod
    def of(cls, at: datetime | None = None, known_at: datetime | None = None) -> "Scope":
        """Build a scope. With only `known_at`, use it as the valid time too, so that the answer never changes."""
        known = to_micros(known_at) if known_at else ALL_KNOWN
        if at:
            return cls(to_micros(at), known, to_micros(at))
        return cls(known if known_at else now(), known, FOREVER)
