"""Find a test, or else a command, that fails on the old code and passes on the new."""

from collections.abc import Sequence
from typing import NamedTuple

from keepcoding.ecosystems.reports import Result
from keepcoding.gates.proof.bench import Bench
from keepcoding.gates.suites.running import SuiteRun


class RedToGreen(NamedTuple):
    command: str
    tests: list[Result]  # empty where only the exit code tells


class Search:
    """Tries commands on one old tree. A result counts only if it is the same every time."""

    def __init__(self, bench: Bench, old_tree: str, repeats: int = 2) -> None:
        self.flaky: list[str] = []  # commands that failed on the old code only now and then
        self.unusable: list[SuiteRun] = []  # runs that fail in the checkout on the new code too
        self.old_runs: dict[str, SuiteRun] = {}
        self._bench, self._old_tree, self._repeats = bench, old_tree, repeats

    def first(self, commands: Sequence[str]) -> RedToGreen | None:
        return next(filter(None, map(self.of, dict.fromkeys(commands))), None)

    def of(self, text: str) -> RedToGreen | None:
        known = self._bench.runs.pass_in_checkout(self._old_tree, text)
        old = self.old_runs[text] = known or self._bench.run(self._old_tree, text)
        if old.run.succeeded and not old.failed:
            return None
        # A file that does not load, or a build that fails, does so every time.
        loads = any(test.name for test in old.failed) or old.command.runner is None
        olds = [
            old,
            *(self._bench.run(self._old_tree, text) for _ in range(self._repeats - 1 if loads else 0)),
        ]
        news = [self._bench.control(text)]
        if not (found := _difference(text, olds[:1], news)):
            self.unusable += [] if news[0].run.succeeded or news[0].report else news
            return None
        news += (
            self._bench.run(self._bench.runs.new.tree, text) for _ in range(self._repeats - 2 if loads else 0)
        )
        if not (found := _difference(text, olds, news)):
            self.flaky.append(text)
            return None
        self._bench.runs.context.keep_red_to_green(old.run, news[0].run)
        return found._replace(tests=self._without_bystanders(found.tests, old))

    def _without_bystanders(self, tests: list[Result], old: SuiteRun) -> list[Result]:
        """A new test that does not load on the old code takes the old ones down with it, and those prove nothing."""
        named, files = {test.id for test in old.failed}, {test.file for test in tests if test.file}
        old_names = {file: self._bench.runs.tests_at_start(file) for file in files}
        own = [
            test for test in tests if test.own_name not in old_names.get(test.file, ()) or test.id in named
        ]
        return own or tests


def _difference(text: str, olds: list[SuiteRun], news: list[SuiteRun]) -> RedToGreen | None:
    report = news[0].report
    if report is None:
        differs = all(run.run.succeeded for run in news) and not any(run.run.succeeded for run in olds)
        return RedToGreen(text, []) if differs and not news[0].problem else None
    tests = [
        test
        for test in report.passed
        if all(_fails_in(run, test) for run in olds)
        and all(run.report and run.report.statuses_of(test) == {"passed"} for run in news)
    ]
    return RedToGreen(text, tests) if tests else None


def _fails_in(run: SuiteRun, test: Result) -> bool:
    """A test also fails where it could not be built or loaded, and so has no result of its own."""
    if run.report is None or not run.report.results:
        return not run.run.succeeded
    statuses = run.report.statuses_of(test)
    return statuses == {"failed"} or (
        not statuses and any(not each.name for each in run.failed) and not run.report.passed
    )
