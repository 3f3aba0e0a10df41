"""Knock functions out one at a time, and see whether the tests notice."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from keepcoding.ecosystems.functions import Insertions, Knockout, with_insertions
from keepcoding.ecosystems.reports import Result
from keepcoding.gates.proof.bench import Bench
from keepcoding.gates.proof.change import ChangedFunction
from keepcoding.gates.suites.running import SuiteRun

# Each limit is at least this long, and grows with the suite: to all of its time, and to half of it.
MIN_SECONDS_FOR_NEW_FUNCTIONS = 60
MIN_SECONDS_FOR_OLD_FUNCTIONS = 10
_MIN_HANG_MS = 10_000
_HANG_FACTOR = 5

Seen = Literal["noticed", "unnoticed", "not-tried"]


class KnockoutResult(NamedTuple):
    seen: Seen
    effect: str = ""  # that of the knock-out which no test noticed


class Knocker:
    """The commands are tried in their order. The `slow` ones run only where the verdict depends on them."""

    def __init__(
        self,
        bench: Bench,
        commands: Sequence[str],
        slow: Collection[str] = (),
        counts: Callable[[Result], bool] | None = None,
    ) -> None:
        self._bench = bench
        self._commands = list(dict.fromkeys(commands))
        self._quick = [text for text in self._commands if text not in slow]
        self._counts = counts  # if given, only the failure of such a test counts
        self._runs: dict[tuple[object, ...], SuiteRun] = {}
        self._known: list[ChangedFunction] = []

    def try_all(
        self, functions: Sequence[ChangedFunction], suite_seconds: float, *, needs_one: bool
    ) -> dict[str, KnockoutResult]:
        """Try the new functions first. The time limits apply once one function is noticed."""
        self._known = sorted(functions, key=lambda each: not each.is_new)
        results = [KnockoutResult("not-tried")] * len(functions)
        has_slow = self._quick != self._commands
        if has_slow:
            for index in self._in_time(range(len(functions)), results, suite_seconds):
                if (result := self.try_one(self._known[index], self._quick)).seen == "noticed":
                    results[index] = result

        def matters(index: int) -> bool:
            is_needed = self._known[index].is_new or (needs_one and not _any_noticed(results))
            return results[index].seen != "noticed" and (is_needed or not has_slow)

        left = list(filter(matters, range(len(functions))))
        if len(left) > 2 and self._notices_none_of([self._known[index] for index in left]):
            for index in left:
                results[index] = KnockoutResult("unnoticed", self._known[index].function.knockouts[0].effect)
        else:
            for index in self._in_time(filter(matters, left), results, suite_seconds):
                results[index] = self.try_one(self._known[index])
        by_id: dict[str, KnockoutResult] = {}
        for each, result in zip(self._known, results, strict=True):
            if each.id not in by_id or by_id[each.id].seen != "unnoticed":  # Overloads share an id.
                by_id[each.id] = result
        return by_id

    def try_one(self, changed: ChangedFunction, commands: Sequence[str] | None = None) -> KnockoutResult:
        function, result = changed.function, KnockoutResult("not-tried")
        commands = self._commands if commands is None else commands
        for knockout in function.knockouts:
            seen = self._try(changed, knockout, commands)
            if seen == "unnoticed":
                return KnockoutResult(seen, knockout.effect)
            result = KnockoutResult(seen) if seen == "noticed" else result
        if result.seen == "not-tried" and function.crash:
            return KnockoutResult(self._try(changed, function.crash, commands), function.crash.effect)
        return result

    def _in_time(
        self, indexes: Iterable[int], results: list[KnockoutResult], suite_seconds: float
    ) -> Iterator[int]:
        """Yield each function's index, unless the time for its sort is up."""
        limits = {
            True: max(MIN_SECONDS_FOR_NEW_FUNCTIONS, suite_seconds),
            False: max(MIN_SECONDS_FOR_OLD_FUNCTIONS, suite_seconds / 2),
        }
        started = time.monotonic()
        for index in indexes:
            limit = limits[self._known[index].is_new] * (1 if _any_noticed(results) else 10)
            if time.monotonic() - started <= limit:
                yield index

    def _try(self, changed: ChangedFunction, knockout: Knockout, commands: Sequence[str]) -> Seen:
        seen: Seen = "not-tried" if commands else "unnoticed"
        for text in filter(self._is_usable, commands):
            run = self._run([(changed.path, knockout.active)], text)
            if self._names_a_failure(run, text):
                return "noticed"
            if not self._is_broken(run, text):
                seen = "unnoticed"
            elif self._does_compile(changed.path, knockout, text):
                return "noticed"
            else:
                return "not-tried"
        return seen

    def _notices_none_of(self, functions: Sequence[ChangedFunction]) -> bool:
        """Where no test reaches the change at all, one run shows that for every function."""
        edits = [(each.path, each.function.knockouts[0].active) for each in functions]
        fails = (self._fails(edits, text) if self._is_usable(text) else True for text in self._commands)
        return not any(fails)

    def _fails(self, edits: Sequence[tuple[str, Insertions]], text: str) -> bool:
        run = self._run(edits, text)
        return self._names_a_failure(run, text) or self._is_broken(run, text)

    def _does_compile(self, path: str, knockout: Knockout, text: str) -> bool:
        """Run the same edit under a false condition. All such edits are tried together first, as most compile."""
        everything = [(each.path, one.inert) for each in self._known for one in each.function.knockouts]
        own = (path, knockout.inert)
        return any(own in edits and not self._fails(edits, text) for edits in (everything, [own]))

    def _is_usable(self, text: str) -> bool:
        control = self._bench.control(text)
        return bool(control.report.passed) if control.report else control.run.succeeded

    def _names_a_failure(self, run: SuiteRun, text: str) -> bool:
        """Return whether a test failed by name that passes without the knock-out."""
        passed = self._bench.control(text).report
        return passed is not None and any(
            test.name and not test.remark and passed.statuses_of(test) == {"passed"}
            for test in run.failed
            if self._counts is None or self._counts(test)
        )

    def _is_broken(self, run: SuiteRun, text: str) -> bool:
        """Return whether a run hung, crashed or failed without naming a test. A missed coverage floor is not that."""
        control = self._bench.control(text)
        if run.run.stopped:
            return True
        if control.report is None or run.report is None or not run.report.results:
            return not run.run.succeeded or (control.report is not None and run.report is None)
        unnamed = (test for test in run.failed if not test.name or test.remark)
        broke_a_file = self._counts is None and any(
            "passed" in control.report.statuses_of(test) for test in unnamed
        )
        return broke_a_file or (
            run.command.has_unreported_tests and control.run.succeeded and not run.run.succeeded
        )

    def _run(self, edits: Sequence[tuple[str, Insertions]], text: str) -> SuiteRun:
        """Run a command with these edits, unless that has been done already."""
        if (key := (text, *edits)) in self._runs:
            return self._runs[key]
        by_path: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for path, insertions in edits:
            by_path[path] += insertions
        files = {
            path: with_insertions(self._bench.runs.new.text(path), each) for path, each in by_path.items()
        }
        control = self._bench.control(text)
        # Stopping at the first failure would hide the rest behind one that was there before, or that does not count.
        stops_early = control.run.succeeded and self._counts is None
        timeout_ms = max(_MIN_HANG_MS, _HANG_FACTOR * control.run.duration_ms)
        self._runs[key] = self._bench.run_with_files(files, text, timeout_ms, stops_early)
        return self._runs[key]


def _any_noticed(results: list[KnockoutResult]) -> bool:
    return any(result.seen == "noticed" for result in results)
