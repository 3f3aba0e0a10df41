"""Decide which phase pays for a reply. A host may write the reply to its transcript several hooks late.

A hook runs between a reply and the tool that it calls, so the first hook after a reply saw the right phase.
"""

from keepcoding.system.clock import now_ms, timestamp

Account = str | None  # a phase's id, "" between phases, or None during a pause
Mark = tuple[str, Account]  # the time of the last hook that saw this account running

_MAX_MARKS = 8


class AccountHistory:
    def __init__(self, running: Account, earlier: list[Mark]) -> None:
        self._running = running
        self._earlier = earlier

    @property
    def marks(self) -> list[Mark]:
        """Return the marks, with one for this hook. The first mark never moves, as it shows when recording began."""
        now, marks = now_ms(), self._earlier
        if len(marks) > 1 and marks[-1][1] == self._running:
            marks = marks[:-1]
        return [*marks, (f"{timestamp(now)[:-1]}.{now % 1000:03}Z", self._running)][-_MAX_MARKS:]

    def at(self, time_made: str) -> Account:
        """Return the account at a UTC time in milliseconds, or the running one if that time was not recorded."""
        if self._earlier and time_made[23:] == "Z" and time_made > self._earlier[0][0]:
            for until, account in self._earlier:
                if time_made <= until:
                    return account
        return self._running
