"""Tries mutants in a fixed shuffled order, so that a run that is cut short is a fair sample."""

import argparse
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from scripts.mutation import ledger
from scripts.mutation.ledger import Result, Survey
from scripts.mutation.mutants import Mutant, mutants_of, places_in
from scripts.mutation.trials import Bench

_QUICK_SECONDS = 0.5  # every test that is this quick goes before any that is not


class Hunt:
    """Picks the tests for each mutant, and learns from each kill."""

    def __init__(self, bench: Bench, mutants: Sequence[Mutant], seconds: float) -> None:
        self.seconds = seconds
        self.bench = bench
        self.results = ledger.latest(Result)
        self.sound: dict[str, bool] = {}  # whether a test passes at this HEAD, where that has been seen
        self.covering: dict[str, list[Survey]] = defaultdict(list)  # by line, by function and by file
        self.kills: Counter[tuple[str, str | None]] = Counter()
        self.rarities: dict[tuple[str, str], float] = {}
        self.tests = bench.survey()
        # By function: the tests that were surveyed before it changed, and so may reach any line of it.
        self.outdated: dict[str, list[Survey]] = defaultdict(list)
        current = {place for path in {each.path for each in mutants} for _, place in places_in(path).values()}
        for test in self.tests:
            for function in {_areas(place)[1] for place in set(test.places) - current}:
                self.outdated[function].append(test)
            for area in {area for place in test.places for area in _areas(place)}:
                self.covering[area].append(test)
        for mutant in mutants:
            if mutant.id in self.results:
                self._learn(mutant, self.results[mutant.id])

    def attempt(self, mutant: Mutant) -> Result:
        spared_by = self.results[mutant.id].spared_by if mutant.id in self.results else []
        reimport = not mutant.function or not self.bench.run_on_import.isdisjoint(mutant.places)
        killer = None
        while not killer and (tests := self._choose(mutant, reimport, spared_by)):
            failed = self.bench.first_to_fail(tests, mutant, reimport=reimport)
            self.sound |= {test.id: True for test in tests[:failed]}
            spared_by = [*spared_by, *(test.version for test in tests[:failed])]
            if failed is None:
                break
            if self._is_sound(tests[failed]):
                killer = tests[failed].id
        result = Result(
            mutant.id, "killed" if killer else "survived" if spared_by else "uncovered", killer, spared_by
        )
        self._learn(mutant, result)
        return result

    def _choose(self, mutant: Mutant, reimport: bool, spared_by: Sequence[str]) -> list[Survey]:
        line, function, file = _areas(mutant.places[0])
        areas = [file] if reimport else [line, mutant.places[1], function]
        tests = next(filter(None, (self.covering[area] for area in areas)), [])
        # A model's limits are checked by tests that run none of its lines, and a survey may predate a function.
        named = [test for test in self.tests if _is_namesake(test, mutant)] if reimport or not tests else []
        tests = list(dict.fromkeys([*tests, *self.outdated[function], *named]))

        def promise(test: Survey) -> float:
            kills = sum(weight * self.kills[area, test.id] for weight, area in ((8, line), (2, function)))
            return (
                (1 + kills + 4 * _is_namesake(test, mutant))
                * (1 + 10 * self._rarity(test, file))
                / (test.seconds + 0.02)
            )

        # The cases of one test are much alike, so each further one counts for less.
        cases: Counter[str] = Counter()
        worth = {}
        for test in sorted(tests, key=promise, reverse=True):
            if test.version not in spared_by and self.sound.get(test.id, True):
                cases[name := test.id.partition("[")[0]] += 1
                worth[test] = promise(test) / cases[name]
        chosen, left = [], self.seconds
        for test in sorted(worth, key=lambda test: (test.seconds > _QUICK_SECONDS, -worth[test])):
            if test.seconds <= left:
                chosen.append(test)
                left -= test.seconds
        return chosen

    def _rarity(self, test: Survey, file: str) -> float:
        """A test that reaches what few others do in a file was probably written for that file."""
        if (test.id, file) not in self.rarities:
            rivals = [len(self.covering[place]) for place in test.places if place.startswith(file)]
            self.rarities[test.id, file] = 1 / min(rivals) if rivals else 0
        return self.rarities[test.id, file]

    def _is_sound(self, test: Survey) -> bool:
        if test.id not in self.sound:
            self.sound[test.id] = self.bench.first_to_fail([test]) is None
        return self.sound[test.id]

    def _learn(self, mutant: Mutant, result: Result) -> None:
        self.kills.update((area, result.killer) for area in _areas(mutant.places[0]))


def _areas(place: str) -> tuple[str, str, str]:
    return place, place.rpartition(":")[0], place.partition(":")[0]


def _is_namesake(test: Survey, mutant: Mutant) -> bool:
    return f"/test_{mutant.path.name}::" in test.id


def report(mutants: Sequence[Mutant], *, listing: bool) -> None:
    tries = defaultdict(list)
    for result in ledger.history(Result):
        tries[result.id].append(result.outcome)
    counts = Counter({"made": len(mutants)})
    for mutant in sorted(mutants, key=lambda mutant: (mutant.path, mutant.line)):
        match tries[mutant.id]:
            case []:
                counts["not tried"] += 1
            case ["killed", *_]:
                counts["killed at first"] += 1
            case [*_, "killed"]:
                counts["killed on a retry"] += 1
            case [*_, outcome]:
                counts[outcome] += 1
                if listing:
                    print(outcome, mutant)
    print(", ".join(f"{count} {name}" for name, count in counts.items()))


def main() -> None:
    parser = argparse.ArgumentParser("scripts/mutate", description=__doc__)
    parser.add_argument(
        "paths", nargs="*", type=Path, default=[Path("keepcoding/domain"), Path("keepcoding/gates")]
    )
    parser.add_argument(
        "--tests", nargs="+", default=["tests/domain", "tests/gates"], help="folders or files"
    )
    parser.add_argument("--seconds", type=float, default=6, help="of tests for each mutant, at most")
    parser.add_argument("--minutes", type=float, default=float("inf"), help="stop after this long")
    parser.add_argument(
        "--retry", action="store_true", help="try the survivors, on tests that they have not met"
    )
    parser.add_argument("--report", action="store_true", help="run nothing; list the survivors so far")
    options = parser.parse_args()
    if missing := [str(path) for path in options.paths if path.is_absolute() or not path.exists()]:
        parser.error(f"not a path from the root at HEAD: {', '.join(missing)}")

    files = {file for path in options.paths for file in (path.rglob("*.py") if path.is_dir() else [path])}
    mutants = sorted((mutant for file in files for mutant in mutants_of(file)), key=lambda mutant: mutant.id)
    deadline = time.monotonic() + 60 * options.minutes

    def work(bench: Bench) -> None:
        hunt = Hunt(bench, mutants, options.seconds)
        print(f"{len(hunt.tests)} passing tests, {len(mutants)} mutants")
        for mutant in mutants:
            earlier = hunt.results.get(mutant.id)
            is_due = earlier and not earlier.killer if options.retry else not earlier
            if is_due and time.monotonic() < deadline:
                ledger.record(result := hunt.attempt(mutant))
                if not result.killer:
                    print(result.outcome, mutant)

    if not options.report:
        Bench(work).open(options.tests)
    report(mutants, listing=options.report)


if __name__ == "__main__":
    main()
