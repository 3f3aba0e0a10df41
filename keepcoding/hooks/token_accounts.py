"""Decide which phase pays for a reply. A host may write the reply to its transcript several hooks late.

A hook runs between a reply and the tool that it calls, so the first hook after a reply saw the right phase.
"""

from keepcoding.system.clock import now_ms, timestamp

Account = str | None  # a phase's id, "" between phases, or None during a pause
Mark = tuple[str, Account]  # the time of the last hook that saw this account running

_MAX_MARKS = 8


class AccountHistory:
    def __init__(self, marks: list[Mark]) -> None:
        self.marks = marks

    def note_hook(self, running: Account) -> None:
        """Add a mark for this hook. The first mark never moves, as it shows when recording began."""
        now, marks = now_ms(), self.marks
        if len(marks) > 1 and marks[-1][1] == running:
            marks = marks[:-1]
        self.marks = [*marks, (f"{timestamp(now)[:-1]}.{now % 1000:03}Z", running)][-_MAX_MARKS:]

    def has_hook_after(self, time_made: str) -> bool:
        return bool(self.marks) and time_made[23:] == "Z" and time_made <= self.marks[-1][0]

    def at(self, time_made: str) -> Account:
        """Return the account at a UTC time in milliseconds, or the latest one if that time was not recorded."""
        if self.has_hook_after(time_made) and time_made > self.marks[0][0]:
            return next(account for until, account in self.marks if time_made <= until)
        return self.marks[-1][1]
