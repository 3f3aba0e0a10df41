"""Say whom a reply is charged to. A host may write it to the transcript several hooks after it was made.

A hook runs between a reply and the tool that it calls, so the first hook after a reply saw how things stood.
"""

from keepcoding.system.clock import now_ms, timestamp

Account = str | None  # a phase; "" for the project, between phases; None in a pause, when nobody pays
Mark = tuple[str, Account]  # the time of the last hook that saw this account running

_REMEMBERED_MARKS = 8


class Accounts:
    def __init__(self, running: Account, earlier: list[Mark]) -> None:
        self._running = running
        self._earlier = earlier

    @property
    def marks(self) -> list[Mark]:
        """With this hook's own. The first is never extended: it says how far back the others hold."""
        now, marks = now_ms(), self._earlier
        if len(marks) > 1 and marks[-1][1] == self._running:
            marks = marks[:-1]
        return [*marks, (f"{timestamp(now)[:-1]}.{now % 1000:03}Z", self._running)][-_REMEMBERED_MARKS:]

    def at(self, moment: str) -> Account:
        """The running account, unless `moment` is a UTC time, to the millisecond, between earlier hooks."""
        if self._earlier and moment[23:] == "Z" and moment > self._earlier[0][0]:
            for until, account in self._earlier:
                if moment <= until:
                    return account
        return self._running
