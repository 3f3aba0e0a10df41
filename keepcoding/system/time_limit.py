"""Interrupt this process's own code after a time. The fast path imports this, so it avoids the slow `signal`."""

import _signal  # type: ignore[import-not-found]


class OutOfTimeError(Exception):
    pass


class TimeLimit:
    """Raise OutOfTimeError inside the block when time is up. On Windows or off the main thread there is no limit."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._previous: object = None

    def __enter__(self) -> "TimeLimit":
        try:
            self._previous = _signal.signal(_signal.SIGALRM, self._expire)
        except (AttributeError, ValueError):
            pass
        self.restart(self._seconds)
        return self

    def __exit__(self, *_: object) -> None:
        self.restart(0)
        if self._previous is not None:
            _signal.signal(_signal.SIGALRM, self._previous)

    def restart(self, seconds: float) -> None:
        self._seconds = seconds
        if self._previous is not None:
            _signal.setitimer(_signal.ITIMER_REAL, seconds)

    def _expire(self, *_: object) -> None:
        raise OutOfTimeError(f"no answer within {self._seconds:g} s")
