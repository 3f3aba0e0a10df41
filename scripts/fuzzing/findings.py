"""Run a target on one input, and keep the shortest input for each way in which it fails."""

import hashlib
import signal
import traceback
from pathlib import Path

from scripts.fuzzing.target import CHECKOUT, Target

MAX_SECONDS_AN_INPUT = 10.0  # of the processor's time, so that a busy machine makes no finding


class TooSlowError(BaseException):
    """Not an Exception, which the code under test might catch."""


def _too_slow(*_: object) -> None:
    raise TooSlowError(f"no end within {MAX_SECONDS_AN_INPUT:g} s")


class Findings:
    def __init__(self, target: Target, folder: Path) -> None:
        self.executions = 0
        self._target = target
        self._folder = folder
        self._lengths: dict[str, int] = {}
        signal.signal(signal.SIGVTALRM, _too_slow)

    def attempt(self, data: bytes) -> bool:
        """Whether the target held."""
        self.executions += 1
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, MAX_SECONDS_AN_INPUT)
            try:
                self._target.run(data)
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        except (Exception, TooSlowError) as error:
            self.record(f"{type(error).__name__} at {_place_of(error)}", data, traceback.format_exc(-6))
            return False
        return True

    def record(self, kind: str, data: bytes, details: str) -> None:
        if len(data) < self._lengths.get(kind, len(data) + 1):
            self._lengths[kind] = len(data)
            name = hashlib.sha256(kind.encode()).hexdigest()[:8]
            (self._folder / f"{name}.input").write_bytes(data)
            (self._folder / f"{name}.txt").write_text(f"{kind}\n\n{details}", errors="backslashreplace")


def _place_of(error: BaseException) -> str:
    """The last line of ours that it passed through."""
    ours = (str(CHECKOUT / "keepcoding"), str(Path(__file__).with_name("targets")))
    frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename.startswith(ours)]
    return f"{Path(frames[-1].filename).relative_to(CHECKOUT)}:{frames[-1].lineno}" if frames else "the start"
