"""Tell from a host's error whether waiting can help, and for how long."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo

Cause = Literal["login", "limit", "outage", "crash"]

_CAUSES: dict[Cause, str] = {
    "login": r"\b401\b|not logged in|\blog ?in again|run /login|invalid.{0,9}api.?key|api key not valid|no auth"
    r"|authentication (failed|required)|set an auth method|unauthori[sz]ed|credit balance|insufficient_quota",
    "limit": r"\b429\b|(usage|rate|session|weekly).?limit|hit your.{0,20} limit|too many requests|quota"
    r"|exhausted your",
    "outage": r"(error|status|http)\W{0,3}5\d\d\b|^5\d\d\b|overloaded|high demand|stream disconnected"
    r"|connection error|unable to connect|fetch failed|error sending request",
}
_DELAY = re.compile(r"(?:again|retry|resets?) (?:in|after) ((?:[\d.]{1,12} ?[a-z]{1,7}[ ,]{0,2}){1,4})")
_UNIT_SECONDS = {"ms": 0.001, "mil": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_CLOCK = re.compile(
    r"(?:again at|resets?(?: at)?) (?:(?P<month>[A-Z][a-z]{2}) (?P<day>\d\d?)\w{0,2},? (?:\d{4} |at )?)?"
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d))? ?(?P<half>[AaPp][Mm])(?: \((?P<zone>[A-Z][\w/+-]{1,40})\))?"
)
# A time is printed to the minute, so one that has just passed does not mean tomorrow.
_JUST_PASSED = timedelta(minutes=10)


def cause_of(error: str) -> Cause:
    return next((cause for cause, sign in _CAUSES.items() if re.search(sign, error.lower())), "crash")


def reset_time(error: str, now: float) -> float | None:
    """Return when a limit ends, in seconds since the epoch, if the error says so."""
    with suppress(ValueError, LookupError, OSError):  # it was no time after all
        if found := re.search(r"limit reached\|(\d{10})\b", error):
            return float(found[1])
        if found := _DELAY.search(error.lower()):
            parts = re.findall(r"([\d.]+) ?(ms|mil|[smhd])", found[1])
            return now + sum(float(count) * _UNIT_SECONDS[unit] for count, unit in parts)
        if found := _CLOCK.search(error):
            return _next_time(found, now).timestamp()
    return None


def _next_time(found: re.Match[str], now: float) -> datetime:
    zone: tzinfo | None = ZoneInfo(found["zone"]) if found["zone"] else None
    earliest = datetime.fromtimestamp(now, zone) - _JUST_PASSED
    clock = datetime.strptime(f"{found['hour']}:{found['minute'] or 0} {found['half']}", "%I:%M %p")
    moment = earliest.replace(hour=clock.hour, minute=clock.minute, second=0, microsecond=0)
    if not found["month"]:
        return moment if moment >= earliest else moment + timedelta(days=1)
    month = datetime.strptime(found["month"], "%b").month
    return moment.replace(year=earliest.year + (month < earliest.month), month=month, day=int(found["day"]))
