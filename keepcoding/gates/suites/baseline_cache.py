"""Cache the results of commands on the code at `start`, so that each runs only once for a phase."""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from keepcoding.ecosystems.reports import NOT_BUILT, Report, Result
from keepcoding.gates.context import fingerprint
from keepcoding.git.tree import Tree
from keepcoding.system.files import write_atomically

_FORMAT_VERSION = 3  # It is part of the key, so an entry of another version is never read.
_KEPT_SECONDS = 14 * 24 * 3600


class AtStart(NamedTuple):
    """The result of a command on the code at `start`."""

    succeeded: bool
    report: Report | None
    complaints: Sequence[str] = ()  # keys of its failing lines, which stand in for a report

    def had_failed(self, result: Result, files_now: Tree) -> bool:
        """Return whether a test that fails now failed then too, perhaps in a file that has since been renamed."""
        if self.report is None:
            return False
        if self.report.was_not_built(result):
            return result.remark == NOT_BUILT
        if statuses := self.report.statuses_of(result):
            return "failed" in statuses and (bool(result.name) or "passed" not in statuses)
        return any(old.name == result.name and not files_now.holds(old.file) for old in self.report.failed)


class BaselineCache:
    def __init__(self, state_dir: Path, *key: object) -> None:
        self._path = state_dir / "cache" / "baselines" / f"{fingerprint(_FORMAT_VERSION, *key)}.json"

    def load(self) -> AtStart | None:
        """Return the cached result, or None if it is missing or damaged."""
        try:
            succeeded, rows, complaints = json.loads(self._path.read_bytes())
            report = None if rows is None else Report(Result(*row) for row in rows)
            return AtStart(succeeded is True, report, list(complaints))
        except (OSError, ValueError, TypeError):
            return None

    def store(self, at_start: AtStart) -> None:
        rows = at_start.report.results if at_start.report else None
        write_atomically(self._path, json.dumps([at_start.succeeded, rows, at_start.complaints]).encode())
        for entry in self._path.parent.glob("*.json"):
            with suppress(FileNotFoundError):  # A parallel phase may be deleting it too.
                if time.time() - entry.stat().st_mtime > _KEPT_SECONDS:
                    entry.unlink()
