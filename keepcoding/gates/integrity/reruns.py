"""Run the tests as they stood at `start` on the new code, and decide which failures count."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from keepcoding.domain.command_line import parse_command
from keepcoding.ecosystems.purposes import Purpose
from keepcoding.ecosystems.registry import ECOSYSTEMS, ecosystem_of
from keepcoding.ecosystems.reports import UNEXPECTED_PASS, Result
from keepcoding.gates.integrity import GATE
from keepcoding.gates.integrity.edits import Edit, Edits
from keepcoding.gates.suites.running import SuiteRun
from keepcoding.gates.suites.selection import Selection
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.git.tree import Tree

WHOLE_COMMAND = Result("", "", "failed")  # It stands for the tests when no report names them.


class FailedTest(NamedTuple):
    test: Result
    run: SuiteRun


class Rerun(NamedTuple):
    files: Tree
    runs: list[SuiteRun]
    failures: list[FailedTest]


def rerun(runs: SuiteRuns, edits: Edits, kept: Sequence[Edit] = ()) -> Rerun:
    """Run the tests with every edit undone, except those in `kept`.

    The tests of the acceptance commands must pass. Any other test must pass if it did at `start`.
    """
    files = runs.files(edits.tree_without(edit for edit in edits.all if edit not in kept))
    accepted = _acceptance_commands(runs, files)
    others = _other_commands(runs, edits, files, accepted)
    made = [
        _without_its_script(run, runs, files) for run in runs.in_checkout(files.tree, accepted + others, GATE)
    ]
    failures = [FailedTest(test, run) for run in made[: len(accepted)] for test in failed_in(run)]
    # `check` lets a branch keep the failing tests of its base. No edit has hidden those.
    planned = runs.context.phase.acceptance_commands
    still_failing = {test.id for text, run in runs.finished.items() if text in planned for test in run.failed}
    failures = [failure for failure in failures if failure.test.id not in still_failing]
    passed = {test.id for run in made[: len(accepted)] if run.report for test in run.report.passed}
    failures += [
        FailedTest(test, run) for run in made[len(accepted) :] for test in _broken_in(run, runs, passed)
    ]
    return Rerun(files, made, _without_checkout_failures(failures, runs, edits))


def _acceptance_commands(runs: SuiteRuns, files: Tree) -> list[str]:
    """Return the commands to rerun, except those that run only new test programs."""
    unbuilt = (parse_command(text) for text in runs.preparation if not runs.adapt_command(text, files))
    left_out = {path for line in unbuilt for path in line.paths}
    # A build may run tests as well, so it is the check where the phase has no other.
    checks = [each for each in runs.acceptance if each.may_run_tests]
    commands = (each.text for each in checks or runs.acceptance if checks or each.purpose is Purpose.PREPARES)
    wanted = (text for text in commands if parse_command(text).paths[0] not in left_out)
    return [command for text in wanted if (command := runs.adapt_command(text, files))]


def _other_commands(runs: SuiteRuns, edits: Edits, files: Tree, accepted: list[str]) -> list[str]:
    """Return commands for the tests that were edited or that an edit could affect, unless `accepted` runs them."""
    selection = Selection(runs, files, accepted)
    edited = [edit.path for edit in edits.affecting_old_tests if edit.role == "test"]
    documented = [edit.path for edit in edits.affecting_old_tests if edit.role == "examples"]
    if edits.affecting_other_files and not runs.impact.complete:
        commands = selection.for_everything()
        return commands + selection.for_doctests(None, besides=commands)
    reached = selection.left_out(runs.impact.tests)
    if not edits.affecting_other_files:  # Only a test that imports an edited one can be affected.
        stems = [PurePosixPath(path).stem for path in edited]
        stems += [
            each.source.example_library for each in ECOSYSTEMS if documented and each.source.example_library
        ]
        reached = [path for path, text in files.texts(reached).items() if any(stem in text for stem in stems)]
    edited += [path for path in documented if ecosystem_of(path).source.has_inline_tests]
    commands, _ = selection.for_tests(sorted(path for path in {*edited, *reached} if path in files.entries))
    return commands + (selection.for_doctests(documented, besides=commands) if documented else [])


def _without_its_script(run: SuiteRun, runs: SuiteRuns, files: Tree) -> SuiteRun:
    """A script may stop at a linter that rejects the old tests. Then start the runner by itself."""
    launch = run.command.launch
    if run.run.succeeded or run.report or launch is None or run.command.direct or not launch.is_reusable:
        return run
    if run.command.has_unreported_tests:  # One of its other tests may be what failed.
        return run
    (direct,) = runs.in_checkout(files.tree, [launch.command_for(launch.targets)], GATE)
    return direct if direct.report and direct.report.passed else run


def failed_in(run: SuiteRun) -> list[Result]:
    """Return the failed tests. The report overrides the exit code, since old tests may miss a coverage threshold."""
    exit_code_counts = not run.report or (run.command.has_unreported_tests and not run.failed)
    if run.run.stopped or run.problem or (exit_code_counts and not run.run.succeeded):
        return [WHOLE_COMMAND]
    return [test for test in run.failed if test.remark != UNEXPECTED_PASS]


def _broken_in(run: SuiteRun, runs: SuiteRuns, passed: set[str]) -> list[Result]:
    """Return the new failures. A test that failed at `start` too counts only if an acceptance command now runs it."""
    failed = failed_in(run)
    at_start = runs.at_start(run.run.command, GATE) if failed else None
    if at_start is None:
        return []
    if failed == [WHOLE_COMMAND]:
        return failed if at_start.succeeded or at_start.report else []
    reports = [report for command in runs.acceptance if (report := runs.finished[command.text].report)]
    names = {result.name for report in reports for result in report.results}

    def is_accepted(test: Result) -> bool:
        was_moved = not runs.new.holds(test.file) and test.name in names
        return was_moved or any(report.statuses_of(test) for report in reports)

    # A command that we guessed may lack the plan's settings. Then the plan's own has the last word on a test.
    passed = passed - {test.id for test in at_start.report.passed} if at_start.report else passed
    failed = [test for test in failed if test.id not in passed]
    return [test for test in failed if not at_start.had_failed(test, runs.old) or is_accepted(test)]


def _without_checkout_failures(failures: list[FailedTest], runs: SuiteRuns, edits: Edits) -> list[FailedTest]:
    """Drop the unedited tests that fail in any temporary checkout, with or without the edits."""
    edited = {"", *(edit.path for edit in edits.affecting_old_tests)}
    commands = {run.run.command for test, run in failures if test.file not in edited}
    if not commands or edits.affecting_other_files:
        return failures
    anyway = {
        test.id for run in runs.in_checkout(runs.new.tree, sorted(commands), GATE) for test in run.failed
    }
    anyway &= {test.id for test in runs.combined_report().passed}
    return [failure for failure in failures if failure.test.file in edited or failure.test.id not in anyway]
