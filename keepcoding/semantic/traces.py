"""Read the lines that the tracer wrote. assets/tracer/keep_coding_tracer.py describes them."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

IMPORT = "<import>"
Place = tuple[str, int]  # the file and first line of a function


@dataclass
class Traces:
    """Calls are grouped in buckets. A bucket is a test file, a shared fixture, or the name given to a child process."""

    calls: list[tuple[str, list[Place]]] = field(default_factory=list)  # a function, then its callers
    serves: dict[str, set[str]] = field(default_factory=dict)  # bucket -> test files
    expected: dict[str, int] = field(default_factory=dict)
    ran: Counter[str] = field(default_factory=Counter)
    untraced: set[str] = field(default_factory=set)
    _places: dict[str, Place] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> "Traces":
        traces = cls()
        for path in sorted(folder.glob("*.trace")):
            with path.open(encoding="utf-8", errors="surrogateescape", newline="\n") as lines:
                for line in lines:
                    try:
                        traces._add(*line.removesuffix("\n").split("\t"))
                    except (ValueError, TypeError, IndexError):
                        continue  # The process was killed in the middle of this line.
        return traces

    def finished_tests(self) -> list[str]:
        """Return the test files whose tests all ran, with nothing hidden from the tracer."""
        untraced = self.untraced.union(*(self.serves.get(bucket, ()) for bucket in self.untraced))
        return [
            test for test, count in self.expected.items() if self.ran[test] >= count and test not in untraced
        ]

    def masks(self, tests: list[str]) -> dict[str, int]:
        """Map each bucket to the tests that it counts for, as bits in the order of `tests`."""
        own = {test: 1 << position for position, test in enumerate(tests)}
        shared = {
            bucket: sum(own.get(test, 0) for test in {bucket, *served})
            for bucket, served in self.serves.items()
        }
        return own | shared

    def _add(self, kind: str, bucket: str, *rest: str) -> None:
        if kind == "call" and rest:
            self.calls.append((bucket, list(map(self._place, rest))))
        elif kind == "serves":
            self.serves.setdefault(bucket, set()).add(rest[0])
        elif kind == "expect":
            self.expected[bucket] = max(int(rest[0]), self.expected.get(bucket, 0))
        elif kind == "ran":
            self.ran[bucket] += 1
        elif kind == "blind":
            self.untraced.add(bucket)

    def _place(self, text: str) -> Place:
        if text not in self._places:
            path, _, line = text.rpartition(":")
            self._places[text] = (path, int(line))
        return self._places[text]
