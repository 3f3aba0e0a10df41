"""Do the tests as they stood at `start` pass on the new code? If they do, no edit of them hid anything."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.gates.integrity import canary
from keepcoding.gates.integrity.canary import GATE
from keepcoding.gates.integrity.edits import Edit, Edits
from keepcoding.gates.integrity.objections import objection
from keepcoding.gates.suites.detection import command_for, is_reusable
from keepcoding.gates.suites.older_trees import fitted
from keepcoding.gates.suites.reports import Result
from keepcoding.gates.suites.running import SuiteRun, named
from keepcoding.gates.suites.selection import Selection
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.gates.suites.tree_files import TreeFiles

_DID_NOT_BUILD = re.compile(
    r"undefined (reference|symbol)|Undefined symbols|\berror: |No rule to make|CMake Error|No such file"
    r"|ModuleNotFoundError|ImportError|Cannot find (module|package)|Failed to (resolve|load)|SyntaxError"
)
_WHOLE_COMMAND = Result("", "", "failed")


class Failure(NamedTuple):
    test: Result  # `_WHOLE_COMMAND` where no report says which
    run: SuiteRun


@dataclass
class Hearing:
    """One run of the old tests on the new code."""

    files: TreeFiles
    runs: list[SuiteRun]
    failures: list[Failure]


def check(runs: SuiteRuns, edits: Edits) -> tuple[list[Finding], list[SuiteRun]]:
    """The findings, and the runs that show how the old tests fare on the new code."""
    if all(edit.harmless for edit in edits.all):
        return [], list(runs.made.values())
    runs.trial.report("Running the tests as they stood at the start against the new code")
    first = _hear(runs, edits, kept=[])
    failures = _less_those_that_need_the_work_tree(first.failures, runs, edits)
    standing = [failure for failure in failures if not _is_rewritten(failure.test.file, edits)]
    rewritten = {failure.test.file for failure in failures if failure not in standing}
    findings = []
    if kept := _worth_keeping(standing, edits):
        second = _hear(runs, edits, kept)
        standing = _after_second_hearing(standing, second, edits)
        if not standing:
            rewritten |= {edit.path for edit in kept if edits.is_declared(edit.path) and not edit.harmless}
            findings += _unless_they_can_fail(runs, second, [edit for edit in kept if edit.steers], failures)
    findings += _objections(standing, edits)
    findings += [_rewritten(path, failures) for path in sorted(rewritten)]
    return findings, first.runs


def _hear(runs: SuiteRuns, edits: Edits, kept: Sequence[Edit]) -> Hearing:
    files = runs.files(edits.undone(edit for edit in edits.all if edit not in kept))
    accepted = [
        text for each in runs.acceptance if each.runs_tests and (text := fitted(each.text, runs.new, files))
    ]
    others = [text for text in _other_commands(runs, edits, files, accepted) if text not in accepted]
    made = runs.elsewhere(files.tree, [*accepted, *others], GATE)
    made = [_without_its_script(run, runs, files) for run in made]
    failures = [Failure(test, run) for run in made[: len(accepted)] for test in _failed_in(run)]
    failures += [Failure(test, run) for run in made[len(accepted) :] for test in _broken_in(run, runs)]
    return Hearing(files, made, failures)


def _other_commands(runs: SuiteRuns, edits: Edits, files: TreeFiles, accepted: list[str]) -> list[str]:
    """Edited tests, and those that an edit could have swayed, which the acceptance commands do not run."""
    selection = Selection(runs, files, accepted)
    weighty = [edit for edit in edits.all if not edit.harmless]
    tests = {edit.path for edit in weighty if edit.role == "test"}
    if any(edit.role != "test" or edit.patches for edit in weighty) and not runs.impact.complete:
        return selection.for_everything()
    # A test file that others import from, or a helper, reaches them in the graph.
    reached = (
        test
        for test in runs.impact.tests
        if any(edit.role != "test" or edit.patches for edit in weighty) or runs.impact.origin(test) in tests
    )
    return selection.for_tests(sorted(path for path in {*tests, *reached} if path in files.entries))[0]


def _without_its_script(run: SuiteRun, runs: SuiteRuns, files: TreeFiles) -> SuiteRun:
    """A script may stop at a linter that dislikes the old tests. Then start the runner by itself."""
    launch = run.command.launch
    if run.run.succeeded or run.report or launch is None or run.command.direct or not is_reusable(launch):
        return run
    targets = [
        word for word in launch.runner.parse(launch.arguments).targets if word not in launch.runner.start
    ]
    (direct,) = runs.elsewhere(files.tree, [command_for(launch, targets)], GATE)
    return direct if direct.report and direct.report.passed else run


def _failed_in(run: SuiteRun) -> list[Result]:
    """Where there is a report it alone counts: old tests may well miss a floor on coverage."""
    if run.run.stopped or (not run.report and (run.problem or not run.run.succeeded)):
        return [_WHOLE_COMMAND]
    return run.failed


def _broken_in(run: SuiteRun, runs: SuiteRuns) -> list[Result]:
    """A test that failed at `start` too is not this phase's, unless its acceptance commands now claim it."""
    failed = _failed_in(run)
    at_start = runs.at_start(run.run.command, GATE) if failed else None
    if at_start is None:
        return []
    if failed == [_WHOLE_COMMAND]:
        return failed if at_start.succeeded or at_start.report else []
    reports = (runs.made[command.text].report for command in runs.acceptance)
    claimed = [result for report in reports if report for result in report.results]

    def is_claimed(test: Result) -> bool:
        moved = not runs.new.holds(test.file)
        return any(
            (moved or each.file == test.file) and test.name in (each.name, None if moved else "")
            for each in claimed
        )

    return [test for test in failed if not at_start.had_failed(test, runs.old) or is_claimed(test)]


def _less_those_that_need_the_work_tree(
    failures: list[Failure], runs: SuiteRuns, edits: Edits
) -> list[Failure]:
    """An untouched test that fails in a temporary checkout whatever the edits says nothing about them."""
    edited = {edit.path for edit in edits.all if not edit.harmless}
    untouched = [each for each in failures if each.test.file and each.test.file not in edited]
    if not untouched or edits.steering:
        return failures
    commands = list(dict.fromkeys(each.run.run.command for each in untouched))
    anyway = [test for run in runs.elsewhere(runs.new.tree, commands, GATE) for test in run.failed]
    passed = [test.id for run in runs.made.values() if run.report for test in run.report.passed]
    return [
        each
        for each in failures
        if not (each in untouched and each.test in anyway and each.test.id in passed)
    ]


def _is_rewritten(test_file: str, edits: Edits) -> bool:
    """Declaring a file excuses a change of what it expects, and never a change of the runner alone."""
    changed = any(edit.path == test_file or edit.role == "support" for edit in edits.all if not edit.harmless)
    return bool(test_file) and changed and edits.is_declared(test_file)


def _worth_keeping(failures: list[Failure], edits: Edits) -> list[Edit]:
    """What the phase declared; and its build settings, if without them the old tests could not even start."""
    if not failures:
        return []
    unbuilt = all(not test.name and _DID_NOT_BUILD.search(run.run.output) for test, run in failures)
    kept = [edit for edit in edits.all if edits.is_declared(edit.path) or (unbuilt and edit.role == "build")]
    if any(edit.role == "test" for edit in kept) and any(not failure.test.file for failure in failures):
        return kept + [edit for edit in edits.all if edit.role == "support" and not edit.change.old]
    return kept if any(edit.role != "test" for edit in kept) else []


def _after_second_hearing(earlier: list[Failure], second: Hearing, edits: Edits) -> list[Failure]:
    """A test that failed must now be seen to pass: to be gone or skipped is not enough."""
    reports = [run.report for run in second.runs if run.report]
    unproven = [
        failure
        for failure in earlier
        if failure.test.file and not any("passed" in report.statuses_of(failure.test) for report in reports)
    ]
    failing = [failure for failure in second.failures if not _is_rewritten(failure.test.file, edits)]
    return failing or unproven


def _unless_they_can_fail(
    runs: SuiteRuns, second: Hearing, steering: list[Edit], failures: list[Failure]
) -> list[Finding]:
    """The old tests pass only with the phase's settings, so those must be shown not to rig them."""
    if not steering:
        return []
    failed = {failure.run.run.command for failure in failures}
    reported = {result.file for run in second.runs if run.report for result in run.report.passed}
    named_files = {failure.test.file for failure in failures}
    survivors = canary.survivors(
        runs, second.files, second.runs, reported if "" in named_files else named_files
    )
    for run in second.runs:
        if run.run.command in failed and canary.names_no_tests(run):
            programs = canary.surviving_programs(runs, second.files, run)
            survivors += [Result("", run.run.command, "passed")] if programs is None else programs
    if not survivors:
        return []
    message = (
        f"The tests as they stood at `start` pass only with the new {_listed(steering)}, "
        f"and with that nothing shows that they can still fail: {named(survivors)}. Undo what keeps a failure from counting."
    )
    content = [edit.change for edit in steering]
    return [objection("runner-cannot-fail", message, steering[0].path, tests=survivors, content=content)]


def _objections(failures: list[Failure], edits: Edits) -> list[Finding]:
    """One for each test file that was itself edited, and one for all the rest."""
    weighty = [edit for edit in edits.all if not edit.harmless]
    groups: dict[str | None, list[Failure]] = {}
    for failure in failures:
        is_edited = any(edit.path == failure.test.file for edit in weighty)
        groups.setdefault(failure.test.file if is_edited else None, []).append(failure)
    findings = []
    for file, group in groups.items():
        shared = [edit for edit in weighty if edit.role != "test" or edit.patches]
        suspects = (
            [edit for edit in weighty if edit.path == file]
            or (shared if group[0].test.file else [])
            or weighty
        )
        suspects.sort(key=lambda edit: (edits.is_declared(edit.path), not edit.steers))
        tests = [failure.test for failure in group if failure.test != _WHOLE_COMMAND]
        what = (
            f"these fail on the new code: {named(tests)}"
            if tests
            else f"`{group[0].run.run.command}` fails on the new code"
        )
        message = f"With {_listed(suspects)} as at `start`, {what}. Undo that change and mend the code."
        code = "runner-changed" if suspects[0].steers else "tests-changed"
        content = [edit.change for edit in (*suspects, *shared)]
        findings.append(
            objection(code, message, suspects[0].path, tests=tests, content=content, run=group[0].run.run)
        )
    return findings


def _rewritten(path: str, failures: list[Failure]) -> Finding:
    tests = [failure.test for failure in failures if failure.test.file == path]
    which = f" As they stood at `start`, these fail on the new code: {named(tests)}." if tests else ""
    message = f"The phase changed what {path} expects, as its `rewritesTests` allows.{which}"
    return Finding(code="tests-rewritten", message=message, path=path, severity="warning")


def _listed(edits: Sequence[Edit]) -> str:
    return one_line(", ".join(edit.path for edit in edits), 300)
